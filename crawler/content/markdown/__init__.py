"""How does a stored page read as Markdown? Asked on demand, never during a crawl."""
