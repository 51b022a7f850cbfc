"""Pasting the history into a frozen model's prompt."""
