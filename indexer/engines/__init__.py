"""Which library holds the postings? One interface, with tantivy and Whoosh behind it."""
