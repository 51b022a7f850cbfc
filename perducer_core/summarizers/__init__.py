"""Frozen summarizers, their prompts, steering and rollout."""
