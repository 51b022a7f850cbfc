"""How a local model writes for one reader: the loop, sampling and steering."""
