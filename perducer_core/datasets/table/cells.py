"""The one way in for a table that comes from anybody's tools. A file's contents decide its kind."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.table import limits
from perducer_core.datasets.table.delimited import delimited_pieces
from perducer_core.datasets.table.headings import Columns, Piece
from perducer_core.datasets.table.records import is_json, json_pieces
from perducer_core.datasets.table.streams import decode, fault_at, read_bytes, visible_files
from perducer_core.datasets.table.typed import parquet_pieces, workbook_pieces

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_LARGE = 10**8  # bytes; a judgement of what is too much to hold twice
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Table:
    """Columns of stripped text under our names, and a `row` column by which a message finds the source."""

    rows: pl.DataFrame
    pieces: Sequence[Piece]  # their cells hold only the numbers

    @property
    def unread(self) -> list[str]:
        """The headings that nobody asked for."""
        return list(dict.fromkeys(heading for piece in self.pieces for heading in piece.unread if heading))

    def place(self, row: int, *, seen_from: int | None = None) -> str:
        """Such as "events.csv, line 7", or just "line 7" if the row `seen_from` is in the same file."""
        path, place = self._source(row)
        return place if seen_from is not None and self._source(seen_from)[0] == path else f"{path}, {place}"

    def fault(self, row: int, fault: str) -> PerDucerError:
        return fault_at(*self._source(row), fault)

    def refuse(self, faulty: pl.Expr, cause: pl.Expr) -> None:
        """Raise for the first row that is `faulty`."""
        for row, fault in self.rows.filter(faulty).head(1).select("row", fault=cause).iter_rows():
            raise self.fault(row, fault)

    def with_rows(self, rows: pl.DataFrame) -> Self:
        """The same table, filtered or with other columns. `rows` keeps the `row` column."""
        return replace(self, rows=rows)

    def with_columns(self, *columns: pl.Expr, **named: pl.Expr | pl.Series) -> Self:
        return self.with_rows(self.rows.with_columns(*columns, **named))

    def filter(self, wanted: pl.Expr) -> Self:
        return self.with_rows(self.rows.filter(wanted))

    def having(self, *names: str) -> Self:
        """With a blank column for each of these that it lacks."""
        return self.with_columns(**{name: pl.lit("") for name in names if name not in self.rows})

    def whole(self, needed: Sequence[str]) -> Self:
        """Refuse a JSON record that lacks a `needed` key, or a blank id. Other absent keys become ""."""
        for name in needed:
            fault = f"there is no {name}. Every row needs {', '.join(needed)}."
            self.refuse(pl.col(name).is_null(), pl.lit(fault))
        table = self.with_rows(self.rows.fill_null(""))
        for name in filter(_is_id, self.rows.columns):
            table.refuse(pl.col(name) == "", pl.lit(f"{name} is blank. Fill it in."))
        return table

    def refuse_conflicts(self, key: str, name: str) -> None:
        """Raise if two rows with one `key` differ in the column `name`."""
        repeats = self.rows.filter(pl.col(key).is_duplicated())
        others = repeats.with_columns(first=pl.col("row").first().over(key))
        others = others.filter(pl.col(name) != pl.col(name).first().over(key))
        for row, value, first in others.head(1).select("row", key, "first").iter_rows():
            place = self.place(first, seen_from=row)
            raise self.fault(
                row, f"{key} {value!r} has another {name} in {place}. Give each article its own id."
            )

    def _source(self, row: int) -> tuple[Path, str]:
        for piece in self.pieces:
            if row < piece.cells.height:
                return piece.path, f"{piece.unit} {piece.cells['number'][row]}"
            row -= piece.cells.height
        raise IndexError(row)


def is_table(path: Path) -> bool:
    """Whether `path` is a folder of parts, or is named as a table and not as a plain text."""
    return path.is_dir() or path.name.lower().removesuffix(".gz").endswith(_SUFFIXES)


def read_cells(source: Path | Sequence[Path], columns: Columns) -> Table:
    """The required columns, and the optional ones that are there. A key that a JSON record lacks is null."""
    roots = [source] if isinstance(source, Path) else source
    pieces = [piece for root in roots for part in _parts(root) for piece in _read_part(part, columns, root)]
    nothing = pl.DataFrame(schema={"number": pl.Int64} | dict.fromkeys(columns.required, pl.String))
    rows = pl.concat([nothing, *(piece.cells for piece in pieces)], how="diagonal")
    names = rows.drop("number").columns
    numbers = [piece._replace(cells=piece.cells.select("number")) for piece in pieces]
    table = Table(rows.select(*map(_tidy, names), row=pl.int_range(pl.len())), numbers)
    for name in names:
        if (table.rows[name].str.len_bytes() > limits.FIELD_CHARACTERS).any():
            too_long = pl.col(name).str.len_chars() > limits.FIELD_CHARACTERS
            table.refuse(too_long, pl.lit(f"{name} {limits.LONG_FIELD}"))
    return table


def _parts(path: Path) -> list[Path]:
    """Spark and its kin keep files of their own beside a table's, under names like _SUCCESS."""
    files = filter(is_table, visible_files(path)) if path.is_dir() else [path]
    if parts := [each for each in files if not any(name[0] == "_" for name in each.relative_to(path).parts)]:
        return parts
    raise PerDucerError(f"{path}: this folder holds no table. Its parts must end in {', '.join(_SUFFIXES)}.")


def _read_part(path: Path, columns: Columns, root: Path) -> Iterator[Piece]:
    """A partitioned table keeps columns in its folders' names, such as `action=click`."""
    folders = (part.partition("=") for part in path.relative_to(root).parts[:-1])
    constants = {key: unquote(value) for key, equals, value in folders if equals}
    keys = list(constants)
    ours = {name: keys[place] for name, place in columns.match(keys, path, "its folders").items()}
    required = [name for name in columns.required if name not in ours]
    rest = replace(columns, required=required, optional=[*columns.optional, *ours])
    for piece in read_pieces(path, rest):
        added = {name: pl.lit(constants[key]) for name, key in ours.items() if name not in piece.found}
        unread = [*piece.unread, *(key for key in constants if key not in ours.values())]
        yield Piece(path, piece.unit, piece.cells.with_columns(**added), ours | dict(piece.found), unread)


def read_pieces(path: Path, columns: Columns) -> Iterator[Piece]:
    if columns.published and path.stat().st_size > _LARGE:  # PENS's logs would not fit in memory.
        return delimited_pieces(partial(_stream, path), path, columns)
    data = read_bytes(path)
    if data.startswith(b"PAR1"):
        return parquet_pieces(data, path, columns)
    if data.startswith(b"PK\x03\x04"):
        return workbook_pieces(data, path, columns)
    if data.startswith(_OLD_EXCEL):
        raise PerDucerError(f"{path}: this Excel file is old or password-protected. Save it as xlsx or CSV.")
    if is_json(text := decode(data, path, columns.encoding)):
        return json_pieces(text, path, columns)
    data = text.encode(errors="replace")  # StringIO would take four bytes a character.
    return delimited_pieces(lambda: io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), path, columns)


def _stream(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                yield line.decode("utf-8-sig")
            except UnicodeDecodeError as error:
                raise fault_at(path, f"line {number}", "this is not UTF-8. Download it again.") from error


def _is_id(name: str) -> bool:
    return name.endswith("_id")


def _tidy(name: str) -> pl.Expr:
    """macOS writes an accent as a character of its own, which must not make a second id."""
    text = pl.col(name).str.strip_chars()
    return text.str.normalize("NFC") if _is_id(name) else text
