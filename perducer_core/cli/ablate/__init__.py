"""`perducer ablate`: the paper's ablations, as DVC experiments."""
