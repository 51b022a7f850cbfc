"""The user-interaction graph: trajectories, splits, surrogate summaries and augmentation."""
