"""CSV and its relatives.

Rows are found here and not by polars' CSV reader, which pads a short row and cannot say where a row began.
"""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from perducer_core.datasets.table import limits
from perducer_core.datasets.table.headings import TITLE_ROWS, Columns
from perducer_core.datasets.table.pieces import Piece, unread
from perducer_core.datasets.table.streams import fault_at

_SEPARATORS = ",;\t|"
_JOINT = "\0"  # decoded text has none
_HEADER_CHARACTERS = 100_000
_BATCH_ROWS = 100_000
_LINE = re.compile(r".*\n|.+")
_SPACES_AFTER_CLOSING_MARK = re.compile(r'("(?<!"")(?:"")*+) +$', re.MULTILINE)  # the csv module refuses them


class _Header(NamedTuple):
    headings: list[str]
    separator: str
    last_line: int  # a spreadsheet's heading may be wrapped


def read_delimited_piece(text: str, path: Path, columns: Columns) -> Piece:
    lines = numbered_lines(text)
    if lines.is_empty():
        return Piece.empty(path)
    header, separator, last = _find_header(lines, columns)
    positions = columns.locate(header, path, f"line {last}")
    lines = lines.filter(pl.col("number") > last)
    by_line = _lines_are_rows(lines["text"], separator, len(header))
    rows = lines if by_line else pl.concat(_quoted_rows(text, separator, path, after=last))
    rows = rows.filter(pl.col("text").str.contains(rf'[^\s\x00"{separator}]'))
    rows = rows.select("number", fields=pl.col("text").str.split(separator if by_line else _JOINT))
    for number, found in rows.filter(pl.col("fields").list.len() != len(header)).head(1).iter_rows():
        fault = f"{len(found)} fields where the header has {len(header)}"
        fix = "Complete the row, and quote any text that holds a separator."
        raise fault_at(path, f"line {number}", f"{fault}. {fix}")
    cells = rows.select("number", **{name: pl.col("fields").list.get(n) for name, n in positions.items()})
    if by_line and '"' in text:
        cells = cells.with_columns(_unquoted(pl.col(name)).alias(name) for name in positions)
    return Piece(path, "line", cells, unread(header, positions))


def numbered_lines(text: str) -> pl.DataFrame:
    """The `number` and `text` of each line that is not blank."""
    lines = pl.Series("text", [text]).str.split("\n").explode().to_frame()
    lines = lines.with_columns(number=pl.int_range(1, pl.len() + 1))
    return lines.filter(pl.col("text").str.contains(r"\S")).select("number", "text")


def _find_header(lines: pl.DataFrame, columns: Columns) -> _Header:
    """The line, and the separator, that show the most of our columns. Titles may come before it."""
    numbers, texts = lines.head(TITLE_ROWS).with_columns(pl.col("text").str.head(_HEADER_CHARACTERS))
    csv.field_size_limit(TITLE_ROWS * _HEADER_CHARACTERS)
    readings = []
    for n, text in enumerate(texts):
        for separator in sorted(_SEPARATORS, key=text.count, reverse=True):
            reader = csv.reader(texts[n:], delimiter=separator, skipinitialspace=True)
            headings = next(reader)
            readings.append(_Header(headings, separator, last_line=numbers[n + reader.line_num - 1]))
    return max(readings, key=lambda reading: columns.fit(reading.headings))


def _lines_are_rows(lines: pl.Series, separator: str, width: int) -> bool:
    """Whether splitting each line is enough, which is several times faster than parsing it."""
    splits_well = (lines.str.count_matches(separator, literal=True) == width - 1).all()
    if separator == "\t" and width > 2 and splits_well:
        # Such files are often unquoted, and then a stray quotation mark must not join two rows.
        return True
    plain = rf'(?: *"[^"{separator}]*"|[^"{separator}]*)'
    if lines.str.contains(rf"^{plain}(?:[{separator}]{plain})*$").all():
        return True
    # Between two columns, an indented second paragraph looks like a row. Quoting that holds up decides.
    return separator == "\t" and splits_well and not _is_well_quoted(lines)


def _is_well_quoted(lines: pl.Series) -> bool:
    field = r'(?:"(?:[^"]|"")*"|[^"\t\n]*)'
    return lines.str.join("\n").str.contains(rf"^{field}(?:[\t\n]{field})*$").item()


def _unquoted(cell: pl.Expr) -> pl.Expr:
    cell = cell.str.strip_chars(" ")
    inside = cell.str.strip_prefix('"').str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    return pl.when(cell.str.contains(r'^"(?:[^"]|"")*"$')).then(inside).otherwise(cell)


def _quoted_rows(text: str, separator: str, path: Path, *, after: int) -> Iterator[pl.DataFrame]:
    """Batches of the rows after line `after`, as the `text` of their fields with `_JOINT` between."""
    text = _SPACES_AFTER_CLOSING_MARK.sub(r"\1", text)
    lines = (line[0] for line in islice(_LINE.finditer(text), after, None))
    csv.field_size_limit(limits.FIELD_CHARACTERS)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    start = after + 1
    while True:
        numbers, texts = [], []
        try:
            for fields in islice(reader, _BATCH_ROWS):
                numbers.append(start)
                texts.append(_JOINT.join(fields))
                start = after + reader.line_num + 1
        except csv.Error as error:
            raise fault_at(path, f"line {start}", _explain(error)) from error
        yield pl.DataFrame([numbers, texts], schema={"number": pl.Int64, "text": pl.String}, orient="col")
        if len(numbers) < _BATCH_ROWS:
            return


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a field {limits.LONG_FIELD}"
    return f"the row is cut short or wrongly quoted ({error}). Double each quotation mark inside a text."
