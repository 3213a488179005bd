"""The content manager: what a response says, read in worker processes."""
