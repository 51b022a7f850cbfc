"""The `evaluate` stage's tables, and its page."""
