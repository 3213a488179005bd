"""Web archives: reading WARC, ARC and CDX, and writing WARC."""
