"""Whether two texts are the same: their tokens, their noise, their keys and their comparison."""
