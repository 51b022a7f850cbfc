"""Frozen summarizers, their prompts and rollout."""
