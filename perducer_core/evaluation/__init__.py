"""Judging a run: `evaluate` applies the `metrics` to every system, and `report` shows the results."""
