"""What is a text made of? Words, shingles, fingerprints, phrases and headings."""
