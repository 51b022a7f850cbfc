"""Judging a run: `metrics` has the measures, and `report` applies them to each system and shows them."""
