"""Printing users' own text."""

import json
import unicodedata

import typer


def print_line(text: str) -> None:
    """Control characters become spaces, so that no article can give the terminal orders."""
    typer.echo("".join(" " if unicodedata.category(sign) == "Cc" else sign for sign in text))


def print_json(record: object) -> None:
    typer.echo(json.dumps(record, allow_nan=False))


def note(text: str) -> None:
    typer.echo(f"note: {text}", err=True)
