"""Has a site changed, or is it down? Doubtful answers wait here until their host is judged."""
