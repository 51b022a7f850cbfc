"""Rows of delimited, JSON Lines and Parquet files, with errors that name the line.

Delimited files are split here and not by polars, which pads a short row with nulls and cannot say on which
line a row began. That costs one step of Python for each row; what is inside a row is left to polars.
"""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, TypeVar

import polars as pl
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from perducer_core.core.errors import PerDucerError

DOCS = "docs/data.md"
_BATCH_ROWS = 5_000
_LONGEST_FIELD = 2**31 - 1  # the csv module stops at 131,072 characters, and PENS has longer bodies
_CSV_FIELD = re.compile(rb'"(?:[^"]++|"")*+"|[^"]*+')


class Record(BaseModel):
    """The part of a nested row that a reader needs. Other keys are ignored, and ids are text."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


R = TypeVar("R", bound=Record)
Id = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def bad_row(path: Path | str, number: int, cause: str) -> PerDucerError:
    unit = "row" if Path(path).suffix.lower() == ".parquet" else "line"
    return PerDucerError(
        f"{path}, {unit} {number}: {cause}. Correct it or download the file again; {DOCS} gives the layout."
    )


def refuse(rows: pl.DataFrame, faulty: pl.Expr, path: Path, *, cause: pl.Expr) -> None:
    """Raise for the first of `rows` that is `faulty`."""
    found = rows.filter(faulty).head(1)
    if found.height:
        raise bad_row(path, *found.select("line", cause=cause).row(0))


def read_delimited(path: Path, columns: Mapping[str, str], *, ids: Sequence[str]) -> pl.DataFrame:
    """All of `delimited_batches` as one table."""
    return pl.concat(delimited_batches(path, columns, ids=ids))


def delimited_batches(
    path: Path, columns: Mapping[str, str], *, ids: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """One or more tables of text from a CSV or TSV file, with the `line` on which each row starts.

    `columns` maps the file's headings to our names. The `ids`, given by heading, are stripped and
    must not be blank.
    """
    rows = _split(path)
    first, header = next(rows, (1, []))
    header = [heading.strip() for heading in header]
    if absent := [heading for heading in columns if heading not in header]:
        raise bad_row(path, first, f"the header lacks the columns {', '.join(absent)}")
    places = {name: header.index(heading) for heading, name in columns.items()}
    while True:
        batch = list(islice(rows, _BATCH_ROWS))
        for line, fields in batch:
            if len(fields) != len(header):
                raise bad_row(path, line, f"{len(fields)} fields where the header has {len(header)}")
        table = pl.DataFrame(
            {name: [fields[place] for _, fields in batch] for name, place in places.items()},
            schema=dict.fromkeys(places, pl.String),
        ).with_columns(
            pl.col(columns[heading] for heading in ids).str.strip_chars(),
            line=pl.Series([line for line, _ in batch], dtype=pl.Int64),
        )
        for heading in ids:
            refuse(table, pl.col(columns[heading]) == "", path, cause=pl.lit(f"{heading} is blank"))
        yield table
        if len(batch) < _BATCH_ROWS:
            return


def read_records(path: Path, model: type[R]) -> Iterator[R]:
    """The validated rows of a Parquet or JSON Lines file."""
    parquet = path.suffix.lower() == ".parquet"
    for number, row in enumerate(_parquet_rows(path) if parquet else _lines(path), start=1):
        try:
            if not isinstance(row, str):
                yield model.model_validate(row)
            elif row.strip():
                yield model.model_validate_json(row.rstrip())
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise bad_row(path, number, f"{key}: {fault['msg']}" if key else fault["msg"]) from error


def bad_parquet(path: Path, error: Exception) -> PerDucerError:
    return PerDucerError(f"{path}: cannot read this Parquet file ({error}). Download it again.")


def _parquet_rows(path: Path) -> Iterator[dict[str, object]]:
    try:
        return pl.read_parquet(path, glob=False).iter_rows(named=True)
    except pl.exceptions.PolarsError as error:
        raise bad_parquet(path, error) from error


def _lines(path: Path) -> Iterator[str]:
    # Decoded one at a time, so that a bad byte has a line number.
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            try:
                yield line.decode("utf-8-sig" if number == 1 else "utf-8")
            except UnicodeDecodeError as error:
                raise bad_row(path, number, "the text is not UTF-8") from error


def _split(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The first line and the fields of each row, the header included. Blank lines are not rows."""
    tabs = path.suffix.lower() == ".tsv"
    if tabs and not _uses_quoting(path):
        for number, line in enumerate(_lines(path), start=1):
            if text := line.rstrip("\r\n"):
                yield number, text.split("\t")
        return
    csv.field_size_limit(_LONGEST_FIELD)
    reader = csv.reader(_lines(path), delimiter="\t" if tabs else ",", strict=True)
    start = 1
    try:
        for fields in reader:
            if fields:
                yield start, fields
            start = reader.line_num + 1
    except csv.Error as error:
        raise bad_row(path, start, f"the row is cut short or wrongly quoted ({error})") from error


def _uses_quoting(path: Path) -> bool:
    """Whether the quotation marks in a TSV file are CSV quoting, or part of the text.

    Both kinds of file exist, and reading one as the other merges rows or doubles every mark. The lines
    vote, since a piece of a quoted row can happen to have as many tabs as a whole one.
    """
    marked, as_text, as_quoting = False, 0, 0
    with path.open("rb") as file:
        tabs = file.readline().count(b"\t")
        file.seek(0)
        for line in file:
            if b'"' not in line:
                continue
            marked = True
            # The last field proves nothing: if quoted, it may go on in the next line.
            fields = line.removeprefix(BOM_UTF8).split(b"\t")[:-1]
            if len(fields) == tabs and not all(map(_CSV_FIELD.fullmatch, fields)):
                as_text += 1
            elif len(fields) != tabs or b'""' in line:
                as_quoting += 1
    return marked and as_quoting >= as_text
