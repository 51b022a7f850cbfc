"""The file that `perducer score` reads. It comes from anybody's tools, so its contents decide its format."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from perducer_core.errors import PerDucerError

REQUIRED = ("doc_id", "user_id", "body", "reference", "summary")
OPTIONAL = ("title", "generic")

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")

Rows = Iterator[tuple[str, Iterable[tuple[str, object]]]]
"""Each row's place, such as "line 3", and its values by column name."""


def read_score_input(path: Path) -> pl.DataFrame:
    """The file's rows as text: the required columns, `title`, and `generic` if the file has it."""
    rows = {place: _clean(path, place, fields) for place, fields in _rows(path)}
    if not rows:
        raise PerDucerError(f"{path}: it has no rows. Give it one for each article and reader.")
    needed = [*REQUIRED, *(["generic"] if any("generic" in row for row in rows.values()) else [])]
    pairs: dict[tuple[str, str], str] = {}
    articles: dict[str, str] = {}
    for place, row in rows.items():
        _require(path, place, row, needed)
        row.setdefault("title", "")
        doc_id, user_id = row["doc_id"], row["user_id"]
        if (first := pairs.setdefault((doc_id, user_id), place)) != place:
            fault = f"doc_id {doc_id!r} with user_id {user_id!r} repeats {first}. Keep one of them."
            raise _bad(path, place, fault)
        first = articles.setdefault(doc_id, place)
        for name in ("title", "body"):
            if row[name] != rows[first][name]:
                fault = f"doc_id {doc_id!r} has another {name} in {first}. Give each article its own id."
                raise _bad(path, place, fault)
    return pl.DataFrame(list(rows.values()), schema=dict.fromkeys([*needed, "title"], pl.String))


def _bad(path: Path, place: str, fault: str) -> PerDucerError:
    return PerDucerError(f"{path}, {place}: {fault}")


def _name(heading: str) -> str:
    return heading.strip().lower()


def _require(path: Path, place: str, present: Iterable[str], needed: Iterable[str]) -> None:
    if absent := [name for name in needed if name not in present]:
        raise _bad(path, place, f"there is no {', '.join(absent)}. Every row needs {', '.join(needed)}.")


def _clean(path: Path, place: str, fields: Iterable[tuple[str, object]]) -> dict[str, str]:
    """The columns that we know, as text. A null is an empty text."""
    row: dict[str, str] = {}
    for heading, value in fields:
        if (name := _name(heading)) not in REQUIRED + OPTIONAL:
            continue
        if name in row:
            raise _bad(path, place, f"there are two {name} columns. Remove one.")
        if isinstance(value, bool | bytes | list | dict):
            raise _bad(path, place, f"{name} is a {type(value).__name__}. Make it a string.")
        # NaN, the one value unequal to itself, is how pandas writes a missing text.
        text = "" if value is None or value != value else str(value)
        if _HALF_CHARACTER.search(text):
            raise _bad(path, place, f"{name} holds half of a Unicode surrogate pair. Remove it.")
        if name.endswith("_id") and not (text := text.strip()):
            raise _bad(path, place, f"{name} is blank. Fill it in.")
        row[name] = text
    return row


def _rows(path: Path) -> Rows:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise PerDucerError(f"{path}: {error.strerror}. Give a JSON Lines, CSV or Parquet file.") from error
    if data.startswith(b"PAR1"):
        return _parquet_rows(path, data)
    try:
        utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # Excel's "Unicode text".
        text = data.decode("utf-16" if utf_16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        fault = "this is not UTF-8 text. Save it as JSON Lines or CSV in UTF-8, or as Parquet."
        raise _bad(path, f"line {line}", fault) from error
    return _json_rows(path, text) if re.match(r"\s*[{\[]", text) else _delimited_rows(path, text)


def _parquet_rows(path: Path, data: bytes) -> Rows:
    try:
        table = pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise PerDucerError(f"{path}: cannot read this Parquet file ({error}). Write it again.") from error
    for number, row in enumerate(table.iter_rows(named=True), start=1):
        yield f"row {number}", row.items()


def _json_rows(path: Path, text: str) -> Rows:
    fix = "Write one JSON object on each line."
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_int=str, parse_float=str)  # As written: ids 1.1 and 1.10 differ.
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise _bad(path, f"line {number}", f"this is not JSON ({cause}). {fix}") from error
        if not isinstance(row, dict):
            raise _bad(path, f"line {number}", f"this is not an object. {fix}")
        yield f"line {number}", row.items()


def _delimited_rows(path: Path, text: str) -> Rows:
    header: list[str] = []
    for place, fields in _split(path, text):
        if not header:
            header = fields
            _require(path, place, list(map(_name, header)), REQUIRED)
        elif len(fields) == len(header):
            yield place, zip(header, fields, strict=True)
        else:
            fault = f"{len(fields)} fields where the header has {len(header)}"
            raise _bad(path, place, f"{fault}. Complete the row, and quote any text that holds a separator.")


def _split(path: Path, text: str) -> Iterator[tuple[str, list[str]]]:
    """The line on which each row starts, and its fields. Blank lines are not rows."""
    lines = list(io.StringIO(text, newline=""))
    filled = {number: line.rstrip("\r\n") for number, line in enumerate(lines, start=1) if line.strip("\r\n")}
    separator = max(",;\t", key=next(iter(filled.values()), "").count)
    if separator == "\t" and len({line.count("\t") for line in filled.values()}) == 1:
        # Tab-separated files are often unquoted, and then a stray quotation mark must not join two rows.
        for number, line in filled.items():
            yield f"line {number}", [_unquote(field) for field in line.split("\t")]
        return
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    start = 1
    try:
        for fields in reader:
            if fields:
                yield f"line {start}", fields
            start = reader.line_num + 1
    except csv.Error as error:
        fault = f"the row is cut short or wrongly quoted ({error}). Double each quotation mark inside a text."
        raise _bad(path, f"line {start}", fault) from error


def _unquote(field: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(field)) else field
