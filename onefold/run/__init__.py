"""How does a command change a data folder? The stages, wired together."""
