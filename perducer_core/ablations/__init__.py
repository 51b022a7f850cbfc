"""`perducer ablate`: the ablations as DVC experiments. Only this folder knows about DVC and the project."""
