"""Which URLs are one page, and which stands for it? Nothing here uses the network."""
