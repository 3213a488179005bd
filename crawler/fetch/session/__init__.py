"""How does the crawler get into a site? It signs in, and sends the cookies that a site insists on."""
