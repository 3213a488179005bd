"""What do the bytes of a WARC, ARC or CDX file say?"""
