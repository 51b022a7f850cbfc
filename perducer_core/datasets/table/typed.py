"""Parquet files and Excel workbooks, whose cells have types. Each becomes the text that a CSV would hold."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.table import limits
from perducer_core.datasets.table.headings import TITLE_ROWS, Columns, Piece
from perducer_core.datasets.table.records import record_pieces

_FILLED_COLUMN = re.compile(rb'<c r="([A-Z]{1,3})\d+"[^>/]*>')
_LAST_FILLED_ROW = re.compile(rb'.*<c r="[A-Z]{1,3}(\d{1,9})"[^>/]*>', re.DOTALL)


@contextmanager
def scan_parquet(source: bytes | Path, path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(source, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise PerDucerError(f"{path}: cannot read this Parquet file ({error}). Write it again.") from error


def parquet_pieces(data: bytes, path: Path, columns: Columns) -> Iterator[Piece]:
    with scan_parquet(data, path) as table:
        schema = table.collect_schema()
        headings = schema.names()
        if any(kind.is_nested() and columns.reaches_into(name) for name, kind in schema.items()):
            rows = enumerate(table.collect().iter_rows(named=True), 1)
            yield from record_pieces(rows, path, columns, unit="row")
            return
        positions = columns.locate(headings, path, "row 1")
        texts = {name: _as_text(pl.nth(n), schema[headings[n]]) for name, n in positions.items()}
        cells = table.select(number=pl.int_range(1, pl.len() + 1), **texts).collect()
    yield Piece.under(headings, positions, path, "row", cells)


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind.is_float():  # pandas stores whole numbers so when one is missing
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String).fill_null("")


def workbook_pieces(data: bytes, path: Path, columns: Columns) -> Iterator[Piece]:
    """The one sheet that has our columns."""
    headed = {
        name: (sheet, *max(enumerate(sheet.head(TITLE_ROWS).rows()), key=lambda row: columns.fit(row[1])))
        for name, sheet in _sheets(data, path).items()
        if sheet.height
    }
    if not headed:
        return
    fits = {name: columns.fit(header) for name, (_, _, header) in headed.items()}
    best = max(fits, key=fits.__getitem__)
    rivals = [name for name, (whole, found) in fits.items() if whole and (columns.required or found > 1)]
    if len(rivals) > 1:
        raise PerDucerError(f"{path}: the sheets {rivals} could each be the table. Keep one of them.")
    sheet, above, header = headed[best]
    positions = columns.locate(header, path, f"row {above + 1}")
    filled = pl.any_horizontal(pl.exclude("number").str.contains(r"\S"))
    rows = sheet.with_columns(number=pl.int_range(1, pl.len() + 1)).slice(above + 1).filter(filled)
    cells = rows.select("number", **{name: pl.nth(n) for name, n in positions.items()})
    yield Piece.under(header, positions, path, "row", cells)


def _sheets(data: bytes, path: Path) -> dict[str, pl.DataFrame]:
    import fastexcel

    try:
        _check_size(data, path)
        book = fastexcel.read_excel(data)
        return {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            .to_polars()
            .fill_null("")
            for name in book.sheet_names
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise PerDucerError(
            f"{path}: cannot read this as an Excel workbook ({cause}). Save it again, or unpack it if it "
            "is a zip archive."
        ) from error


def _check_size(data: bytes, path: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.unpacked_bytes(len(data)):
            raise PerDucerError(f"{path}: {limits.EXPANDS} Save the table as CSV.")
        for sheet in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
            if last := _LAST_FILLED_ROW.match(sheet):
                column = max(set(_FILLED_COLUMN.findall(sheet)), key=lambda letters: (len(letters), letters))
                width = sum(26**n * (letter - ord("A") + 1) for n, letter in enumerate(reversed(column)))
                # A filled cell takes some 25 bytes, so a sheet with fewer bytes than cells is nearly empty.
                if width * int(last[1]) > max(limits.SPARSE_CELLS, len(sheet)):
                    raise PerDucerError(
                        f"{path}: a sheet reaches column {column.decode()} and row {int(last[1])}, but is "
                        "nearly empty. Delete any stray cell far from the table, or save the table as CSV."
                    )
