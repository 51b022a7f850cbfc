"""The `perducer` command."""

from perducer_core.cli.commands import app, main

__all__ = ["app", "main"]
