"""Are two texts the same? Their tokens, their noise, their keys and their comparison."""
