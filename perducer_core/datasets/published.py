"""What the readers of the public data sets share."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

import polars as pl
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.table.cells import read_pieces
from perducer_core.datasets.table.headings import Columns
from perducer_core.datasets.table.records import json_rows
from perducer_core.datasets.table.streams import read_bytes, read_text
from perducer_core.datasets.table.typed import scan_parquet

DOCS = "docs/data.md"
_US_TIME = "%m/%d/%Y %I:%M:%S %p"


class Record(BaseModel):
    """The part of a nested row that a reader needs. Other keys are ignored, and ids are text."""

    model_config = ConfigDict(coerce_numbers_to_str=True)


R = TypeVar("R", bound=Record)
Id = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def bad_row(path: Path, number: int, cause: str) -> PerDucerError:
    unit = "row" if path.suffix.lower() == ".parquet" else "line"
    return PerDucerError(
        f"{path}, {unit} {number}: {cause}. Correct it or download the file again; {DOCS} says from where."
    )


def us_time(text: pl.Expr) -> pl.Expr:
    """A time as PENS and MIND write it, such as 6/7/2019 9:19:53 AM. Any other text gives null."""
    return text.str.strip_chars().str.to_datetime(_US_TIME, time_unit="us", strict=False, cache=False)


def refuse(rows: pl.DataFrame, faulty: pl.Expr, path: Path, *, cause: pl.Expr) -> None:
    """Raise for the first of `rows` that is `faulty`."""
    for line, fault in rows.filter(faulty).head(1).select("line", cause=cause).iter_rows():
        raise bad_row(path, line, fault)


def read_delimited(path: Path, columns: Mapping[str, str], *, ids: Sequence[str]) -> pl.DataFrame:
    return pl.concat(delimited_batches(path, columns, ids=ids))


def delimited_batches(
    path: Path, columns: Mapping[str, str], *, ids: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[pl.DataFrame]:
    """Tables with the `line` of each row. `columns` maps headings to our names, and no id may be blank."""
    advice = f"Use the file as it was published; {DOCS} says where it is."
    rows, wanted = None, Columns([*columns], optional, advice=advice, published=True)
    for piece in read_pieces(path, wanted):
        rows = piece.cells.with_columns(pl.col(ids).str.strip_chars()).rename({"number": "line"})
        for heading in ids:
            refuse(rows, pl.col(heading) == "", path, cause=pl.lit(f"{heading} is blank"))
        yield rows.rename(columns).with_columns(**{name: pl.lit("") for name in optional if name not in rows})
    if rows is None:
        raise bad_row(path, 1, "the file is empty")


def read_records(path: Path, model: type[R]) -> Iterator[R]:
    """The validated rows of a Parquet or JSON Lines file."""
    if path.suffix.lower() == ".parquet":
        with scan_parquet(read_bytes(path), path) as table:
            rows: Iterator[tuple[int, dict]] = enumerate(table.collect().iter_rows(named=True), 1)
    else:
        rows = json_rows(read_text(path), path, json.JSONDecoder())
    for number, row in rows:
        try:
            yield model.model_validate(row)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise bad_row(path, number, f"{key}: {fault['msg']}" if key else fault["msg"]) from error
