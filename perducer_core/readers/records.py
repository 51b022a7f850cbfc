"""JSON Lines, and a JSON array of objects."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Any

import polars as pl

from perducer_core.readers import limits
from perducer_core.readers.headings import Columns
from perducer_core.readers.pieces import Piece, unread
from perducer_core.readers.streams import fault_at

Numbered = tuple[int, dict[str, Any]]

_BATCH_ROWS = 50_000
_FIX = "Write one JSON object on each line, or one array of objects."
_TOO_DEEP = f"this is nested more than {limits.JSON_NESTING} deep, which is the limit. Flatten it."
_GAP = re.compile(r"[\s,]*")
# Numbers stay as written, so the ids 1.1 and 1.10 differ. But pandas writes 7.0 for 7, and NaN for no text.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: text.removesuffix(".0"), parse_constant=lambda _: None
)


def is_json(text: str) -> bool:
    """A table's title may begin with a bracket too."""
    return re.match(r'\s*(\{|\[\s*($|[\]\[{"]))', text) is not None


def read_json_piece(text: str, path: Path, columns: Columns) -> Piece:
    records = enumerate(_records(text, path))
    tables = [pl.DataFrame(schema={"order": pl.Int64, "number": pl.Int64})]
    seen: dict[str, None] = {}
    others: dict[str, None] = {}
    while batch := list(islice(records, _BATCH_ROWS)):
        # Records with the same keys are handled together, since matching keys to columns is slow.
        groups = defaultdict(list)
        for each in batch:
            groups[tuple(each[1][1])].append(each)
        for keys, group in groups.items():
            order, alike = zip(*group, strict=True)
            positions = columns.match(keys, path, f"line {alike[0][0]}")
            seen |= dict.fromkeys(keys)
            others |= dict.fromkeys(unread(keys, positions))
            cells = {name: _texts(alike, keys[n], path) for name, n in positions.items()}
            tables.append(pl.DataFrame({"order": order, "number": [line for line, _ in alike], **cells}))
    table = pl.concat(tables, how="diagonal").sort("order").drop("order")
    if table.height:
        columns.require(table.columns, list(seen), path, f"line {table['number'][0]}")
    return Piece(path, "line", table, list(others))


def _records(text: str, path: Path) -> Iterator[Numbered]:
    """Each object, with the line on which it starts."""
    array = re.match(r"\s*\[", text)
    line, counted, end = 1, 0, array.end() if array else 0
    text = text.rstrip()
    stop = len(text) - bool(array and text.endswith("]"))
    while (start := _GAP.match(text, end).end()) < stop:  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            record, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise fault_at(path, f"line {line}", f"this is not JSON ({error.msg}). {_FIX}") from error
        except RecursionError as error:
            raise fault_at(path, f"line {line}", _TOO_DEEP) from error
        if not isinstance(record, dict):
            raise fault_at(path, f"line {line}", f"this is not an object. {_FIX}")
        if end - start > 2 * limits.JSON_NESTING and _depth(record) > limits.JSON_NESTING:
            raise fault_at(path, f"line {line}", _TOO_DEEP)
        yield line, record
    if array and (stop == len(text) or end > stop):
        raise fault_at(path, f"line {line}", "the array is never closed. Check that the file is whole.")


def _depth(record: dict[str, Any]) -> int:
    depth, level = 0, [record]
    while level:
        inside = (value for each in level for value in (each.values() if isinstance(each, dict) else each))
        depth, level = depth + 1, [value for value in inside if isinstance(value, dict | list)]
    return depth


def _texts(records: Sequence[Numbered], key: str, path: Path) -> pl.Series:
    values = [record[key] for _, record in records]
    if set(map(type, values)) <= {str, NoneType}:
        with suppress(UnicodeEncodeError):
            return pl.Series(values, dtype=pl.String).fill_null("")
    return pl.Series([_text(record[key], key, path, line) for line, record in records], dtype=pl.String)


def _text(value: object, key: str, path: Path, line: int) -> str:
    if isinstance(value, list | dict):
        raise fault_at(path, f"line {line}", f"{key} is a {type(value).__name__}. Make it a string.")
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    if re.search("[\ud800-\udfff]", text):
        raise fault_at(path, f"line {line}", f"{key} holds half of a Unicode surrogate pair. Remove it.")
    return text
