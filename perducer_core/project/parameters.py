"""Giving a user's params.yaml the keys without which DVC would refuse a newer dvc.yaml."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML, YAMLError

from perducer_core.errors import PerDucerError

_VARIABLE = re.compile(r"\$\{([\w.]+)\}")
_ANY_ENTRY = "*"


def with_needed_keys(path: Path, *, pipeline: bytes, defaults: bytes) -> tuple[bytes, list[str]]:
    """The file's new content, with its values and comments as they were, and the keys that it gained."""
    editor = YAML()
    editor.preserve_quotes, editor.width = True, 10_000
    editor.indent(mapping=2, sequence=4, offset=2)
    content = path.read_bytes()
    try:
        values = editor.load(content)
    except YAMLError as error:
        raise PerDucerError(f"{path} is not valid YAML, so nothing was changed: {error}") from error
    if not isinstance(values, dict):
        raise PerDucerError(f"{path} must hold `key: value` lines, so nothing was changed.")
    released = yaml.safe_load(defaults)
    added = [key for keys in _needed(pipeline) for key in _fill(values, released, keys.split("."), place="")]
    if "systems" in added:  # The presets came with it, and its entries and the docs name them.
        presets = [[table, name] for table in ("summarizers", "measure_models") for name in released[table]]
        added += [key for keys in presets for key in _fill(values, released, keys, place="")]
    if "writing" in added:  # Its default writer came with it.
        added += _fill(values, released, ["summarizers", "flan_t5_large"], place="")
    if not added:
        return content, []
    editor.dump(values, written := io.BytesIO())
    return written.getvalue(), added


def _needed(pipeline: bytes) -> Iterator[str]:
    """The keys that stages track or interpolate. An interpolated part of a key stands for any entry."""
    stages = yaml.safe_load(pipeline)["stages"]
    yield from _VARIABLE.findall(str(stages))
    for stage in stages.values():
        yield from (_VARIABLE.sub(_ANY_ENTRY, key) for key in stage.get("do", stage).get("params", []))


def _fill(values: Any, released: Any, keys: list[str], *, place: str) -> Iterator[str]:
    """Copy one nested key from `released` to `values` where it is missing, and name each copy."""
    if not (keys and isinstance(values, dict) and isinstance(released, Mapping) and released):
        return
    first, *rest = keys
    if first == _ANY_ENTRY:
        # A profile of the user's own takes after the release's first, the default.
        fallback = next(iter(released.values()))
        for name, entry in values.items():
            yield from _fill(entry, released.get(name, fallback), rest, place=f"{place}{name}.")
    elif first in values:
        yield from _fill(values[first], released.get(first), rest, place=f"{place}{first}.")
    elif first in released:
        # A section's last key owns the comments that lead into the next section, so go in at its top.
        values.insert(0 if place else len(values), first, released[first])  # type: ignore[attr-defined]
        yield place + first
