"""Which sections mean what? Their embeddings, and the index that finds the nearest."""
