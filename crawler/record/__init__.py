"""What does a response add to the store? Captures, observations, soft 404s and links."""
