"""What is shown for a match? From matching clusters to ranked hits with snippets."""
