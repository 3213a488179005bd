"""How do other programs get the pages? As clean text, in a file or in an index of their own."""
