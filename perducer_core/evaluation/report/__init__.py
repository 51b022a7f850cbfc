"""A run's results as tables, as a page and in words."""
