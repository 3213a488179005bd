"""What does a URL say by its spelling? Keys, parameters, patterns and lists of URLs."""
