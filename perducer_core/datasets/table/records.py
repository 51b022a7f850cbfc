"""Rows that may be nested: JSON Lines, a JSON array, or an array somewhere inside one JSON object."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from perducer_core.datasets.table import limits
from perducer_core.datasets.table.headings import ITEM, TITLE_ROWS, Columns, Piece, as_cells
from perducer_core.datasets.table.streams import fault_at

Row = dict[str, Any]

_BATCH_ROWS = 20_000  # a judgement: few enough to hold as Python objects
_FIX = "Write one JSON object on each line, or one array of objects."
_TOO_DEEP = f"this is nested more than {limits.JSON_NESTING} deep, which is the limit. Flatten it."
_VALUE = re.compile(r"[^\s,]")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
# Numbers stay as written, so the ids 1.1 and 1.10 differ. But pandas writes 7.0 for 7, and NaN for no text.
_AS_WRITTEN = json.JSONDecoder(
    parse_int=str, parse_float=lambda text: text.removesuffix(".0"), parse_constant=lambda _: None
)


def is_json(text: str) -> bool:
    """A table's title may begin with a bracket too. JSON under a comment is JSON, and is refused as such."""
    return re.match(r'\s*+((//|#|```).*\n\s*+)?(\{|\[\s*+($|[\]\[{"]))', text) is not None


def json_pieces(text: str, path: Path, columns: Columns) -> Iterator[Piece]:
    rows = json_rows(text, path, _AS_WRITTEN)
    first = list(islice(rows, 2))
    if len(first) == 1:  # Ghost, like most APIs, wraps its rows in one object.

        def fit(array: list[Row]) -> tuple[bool, int]:
            return columns.fit({key for row in array[:TITLE_ROWS] for key in _flat(row)})

        whole = [first[0][1]]
        best = max(_arrays(whole), key=fit)
        if best is not whole and not (fit(whole)[0] and fit(whole)[1]):
            return record_pieces(enumerate(best, 1), path, columns, unit="entry")
    return record_pieces(chain(first, rows), path, columns, unit="line")


def json_rows(text: str, path: Path, decoder: json.JSONDecoder) -> Iterator[tuple[int, Row]]:
    """Each object, with the line on which it starts."""
    array = re.match(r"\s*\[", text)
    line, counted, end = 1, 0, array.end() if array else 0
    text = text.rstrip()
    stop = len(text) - bool(array and text.endswith("]"))
    while value := _VALUE.search(text, end, stop):
        line += text.count("\n", counted, counted := value.start())
        try:
            row, end = decoder.raw_decode(text, counted)
        except (json.JSONDecodeError, RecursionError) as error:
            fault = f"this is not JSON ({error.msg}). {_FIX}" if isinstance(error, ValueError) else _TOO_DEEP
            raise fault_at(path, f"line {line}", fault) from error
        if not isinstance(row, dict):
            raise fault_at(path, f"line {line}", f"this is not an object. {_FIX}")
        if end - counted > 2 * limits.JSON_NESTING and _depth(row) > limits.JSON_NESTING:
            raise fault_at(path, f"line {line}", _TOO_DEEP)
        yield line, row
    if array and (stop == len(text) or end > stop):
        raise fault_at(path, f"line {line}", "the array is never closed. Check that the file is whole.")


def record_pieces(
    rows: Iterable[tuple[int, Row]], path: Path, columns: Columns, *, unit: str
) -> Iterator[Piece]:
    """A key that a row lacks is null. Matching keys to columns is slow, so it is done once a layout."""
    layouts: dict[tuple[str, ...], dict[str, str]] = {}
    rows, first = iter(rows), None
    while batch := list(islice(rows, _BATCH_ROWS)):
        cells: dict[str, list[str | None]] = {}
        for index, (number, row) in enumerate(batch):
            keys, first = tuple(row := _flat(row)), first or number
            if keys not in layouts:
                positions = columns.match(keys, path, f"{unit} {number}")
                layouts[keys] = {name: keys[place] for name, place in positions.items()}
            for name, key in layouts[keys].items():
                if name not in cells:
                    cells[name] = [None] * len(batch)
                try:
                    cells[name][index] = _text(row[key], may_be_list=name in columns.lists)
                except ValueError as error:
                    raise fault_at(path, f"{unit} {number}", f"{key} {error}") from error
        found = {name: key for layout in reversed(layouts.values()) for name, key in layout.items()}
        others = (key for keys, layout in layouts.items() for key in keys if key not in layout.values())
        yield Piece(path, unit, as_cells([x for x, _ in batch], cells), found, list(dict.fromkeys(others)))
    if first:
        columns.require(found, list(dict.fromkeys(chain(*layouts))), path, f"{unit} {first}")


def _flat(row: Row, prefix: str = "") -> Row:
    """Each value under its dotted path. Of a list of objects, the first is `0`, unless they have keys."""
    flat: Row = {}
    for key, value in row.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            are_pairs = all(isinstance(each, dict) and each.keys() == {"key", "value"} for each in value)
            value = {each["key"]: _filled(each["value"]) for each in value} if are_pairs else {0: value[0]}
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _filled(value: Any) -> Any:
    """Google Analytics keeps a value under one of string_value, int_value and so on."""
    options = value.values() if isinstance(value, dict) else [value]
    return next((each for each in options if each is not None), None)


def _text(value: object, *, may_be_list: bool = False) -> str:
    if isinstance(value, str):
        if not value.isascii() and _HALF_A_CHARACTER.search(value):
            raise ValueError("holds half of a Unicode surrogate pair. Remove it.")
        return value
    if isinstance(value, list | dict):
        if not may_be_list:
            raise ValueError("is a list. Make it a string, or map a list of ids as `clicked` or `shown`.")
        return "".join(ITEM + _text(each) for each in value)
    if isinstance(value, float | bool):
        return json.dumps(value).removesuffix(".0").replace("NaN", "")
    return "" if value is None else str(value)


def _arrays(value: Any) -> Iterator[list[Row]]:
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        yield value
        yield from _arrays(value[0]) if len(value) == 1 else ()
    elif isinstance(value, dict):
        yield from chain.from_iterable(map(_arrays, value.values()))


def _depth(row: Row) -> int:
    depth = 0
    level: list[Any] = [row]
    while level:
        inside = (value for each in level for value in (each.values() if isinstance(each, dict) else each))
        depth, level = depth + 1, [value for value in inside if isinstance(value, dict | list)]
    return depth
