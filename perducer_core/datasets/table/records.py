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

from perducer_core.datasets.table import limits
from perducer_core.datasets.table.delimited import numbered_lines
from perducer_core.datasets.table.headings import Columns
from perducer_core.datasets.table.pieces import Piece, unread
from perducer_core.datasets.table.streams import fault_at

Record = dict[str, Any]

_BATCH_ROWS = 20_000
_FIX = "Write one JSON object on each line, or one array of objects."
_TOO_DEEP = f"this is nested more than {limits.JSON_NESTING} deep, which is the limit. Flatten it."
_VALUE = re.compile(r"[^\s,]")
# Numbers stay as written, so the ids 1.1 and 1.10 differ. But pandas writes 7.0 for 7, and NaN for no text.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: text.removesuffix(".0"), parse_constant=lambda _: None
)


def is_json(text: str) -> bool:
    """A table's title may begin with a bracket too. JSON under a comment is JSON, and is refused as such."""
    return re.match(r'\s*((//|#|```).*\n\s*+)?(\{|\[\s*($|[\]\[{"]))', text) is not None


def read_json_piece(text: str, path: Path, columns: Columns) -> Piece:
    tables = [Piece.empty(path).cells]
    seen: dict[str, None] = {}
    others: dict[str, None] = {}
    for lines, records in _batches(text, path):
        # Records with the same keys are handled together, since matching keys to columns is slow.
        groups = defaultdict(list)
        for n, keys in enumerate(map(tuple, records)):
            groups[keys].append(n)
        parts = []
        for keys, members in groups.items():
            numbers, alike = [lines[n] for n in members], [records[n] for n in members]
            positions = columns.match(keys, path, f"line {numbers[0]}")
            seen |= dict.fromkeys(keys)
            others |= dict.fromkeys(unread(keys, positions))
            cells = {name: _texts(alike, keys[n], path, numbers) for name, n in positions.items()}
            parts.append(pl.DataFrame({"order": members, "number": numbers, **cells}))
        tables.append(pl.concat(parts, how="diagonal").sort("order").drop("order"))
    table = pl.concat(tables, how="diagonal")
    if table.height:
        columns.require(table.columns, list(seen), path, f"line {table['number'][0]}")
    return Piece(path, "line", table, list(others))


def _batches(text: str, path: Path) -> Iterator[tuple[Sequence[int], Sequence[Record]]]:
    """The lines on which some objects start, and the objects."""
    done = 0
    # A log has a small object on each line, and decoding many of those in one call is several times faster.
    for lines in numbered_lines(text).iter_slices(_BATCH_ROWS):
        shallow = lines["text"].str.count_matches(r"[\[{]") <= limits.JSON_NESTING
        if not (shallow & lines["text"].str.contains(r"^\s*\{.*\}\s*$")).all():
            break
        try:
            records = _DECODER.decode(f"[{lines['text'].str.join(',').item()}]")
        except (json.JSONDecodeError, RecursionError):
            break
        if len(records) != lines.height:
            break
        yield lines["number"].to_list(), records
        done += len(records)
    else:
        return
    rest = islice(_records(text, path), done, None)
    while batch := list(islice(rest, _BATCH_ROWS)):
        yield [line for line, _ in batch], [record for _, record in batch]


def _records(text: str, path: Path) -> Iterator[tuple[int, Record]]:
    """Each object, with the line on which it starts."""
    array = re.match(r"\s*\[", text)
    line, counted, end = 1, 0, array.end() if array else 0
    text = text.rstrip()
    stop = len(text) - bool(array and text.endswith("]"))
    while value := _VALUE.search(text, end, stop):
        start = value.start()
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


def _depth(record: Record) -> int:
    depth = 0
    level: list[Any] = [record]
    while level:
        inside = (value for each in level for value in (each.values() if isinstance(each, dict) else each))
        depth, level = depth + 1, [value for value in inside if isinstance(value, dict | list)]
    return depth


def _texts(records: Sequence[Record], key: str, path: Path, lines: Sequence[int]) -> pl.Series:
    values = [record[key] for record in records]
    if set(map(type, values)) <= {str, NoneType}:
        with suppress(UnicodeEncodeError):
            return pl.Series(values, dtype=pl.String).fill_null("")
    return pl.Series([_text(value, key, path, line) for value, line in zip(values, lines, strict=True)])


def _text(value: object, key: str, path: Path, line: int) -> str:
    if isinstance(value, list | dict):
        raise fault_at(path, f"line {line}", f"{key} is a {type(value).__name__}. Make it a string.")
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    if re.search("[\ud800-\udfff]", text):
        raise fault_at(path, f"line {line}", f"{key} holds half of a Unicode surrogate pair. Remove it.")
    return text
