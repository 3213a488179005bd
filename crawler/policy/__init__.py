"""The crawl's decisions, as functions of its evidence. Nothing here reads a table or makes a request."""
