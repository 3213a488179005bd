"""Who does a site take us for? Cookies, the gates that they open, and signing in."""
