"""Which page stands for its cluster? Link signals, quality and the representative."""
