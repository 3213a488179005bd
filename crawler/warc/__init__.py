"""How do web archives get in and out? It reads WARC, ARC and CDX files, and writes WARC."""
