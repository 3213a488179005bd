"""Which URLs are one page before they are fetched? URL rules and the trust in them."""
