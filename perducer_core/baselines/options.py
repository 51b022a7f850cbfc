"""A baseline's own parameters: its preset, overridden by its entry in params.yaml."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Entry, Section, Settings, validate

Tokens = Annotated[int, Field(ge=3)]  # the two that frame a text, and some of it
Dropout = Annotated[float, Field(ge=0, lt=1)]

_Options = TypeVar("_Options", bound=Section)
_Entry = TypeVar("_Entry", bound=Entry)


def read_options(model: type[_Options], entry: Entry, preset: Mapping[str, Any] = {}) -> _Options:
    """The entry may set any key of the preset, however deep, and leave its neighbours as they are."""
    return validate(model, _merged(preset, entry.model_extra or {}), Path("params.yaml"), under=entry.key)


def size_of(entry: Entry, settings: Settings) -> str:
    """`quick` or `paper`: which of its two presets a trained baseline starts from."""
    if entry.size != "auto":
        return entry.size
    return "paper" if settings.profile in ("full", "paper") else "quick"


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def named_entry(name: str, table: Mapping[str, _Entry]) -> _Entry:
    if name not in table:
        raise PerDucerError(f"{name!r} is not in params.yaml. Name one of: {', '.join(table)}.")
    return table[name]
