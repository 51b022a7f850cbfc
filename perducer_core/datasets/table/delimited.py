"""CSV and its relatives.

The csv module finds the rows. polars' reader pads a short row, refuses a mark inside an unquoted text, as in
5" disk, and cannot say on which line a row began.
"""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from perducer_core.datasets.table import limits
from perducer_core.datasets.table.headings import TITLE_ROWS, Columns, Piece, as_cells
from perducer_core.datasets.table.streams import fault_at

Lines = Callable[[], Iterable[str]]
"""Gives a file's lines, from the first, each time that it is called."""

_SEPARATORS = ",;\t|"
_HEADER_CHARACTERS = 100_000  # a judgement: room for thousands of headings
_BATCH_ROWS = 5_000  # a judgement: few enough of PENS's long rows to hold as Python objects
_CLOSED = re.compile(r' *"(?:[^"]++|"")*+"\s*')
_SPACES_AFTER_CLOSING_MARK = re.compile(r'("(?<!"")(?:"")*+) +(?=\r?$)')  # The csv module refuses them.


def delimited_pieces(lines: Lines, path: Path, columns: Columns) -> Iterator[Piece]:
    csv.field_size_limit(max(limits.FIELD_CHARACTERS, TITLE_ROWS * _HEADER_CHARACTERS))
    if not (found := _find_header(lines(), columns)):
        return
    header, separator, last = found
    positions = columns.locate(header, path, f"line {last}")
    quoted = separator != "\t" or _is_quoted(islice(lines(), last, None), len(header))
    rows = _rows(islice(lines(), last, None), separator, path, after=last, quoted=quoted)
    while True:
        batch = list(islice(rows, _BATCH_ROWS))
        for line, fields in batch:
            if len(fields) != len(header):
                fault = f"{len(fields)} fields where the header has {len(header)}"
                fix = "Complete the row, and quote any text that holds a separator."
                raise fault_at(path, f"line {line}", f"{fault}. {fix}")
        cells = {name: [fields[place] for _, fields in batch] for name, place in positions.items()}
        if not (quoted or columns.published):
            cells = {name: list(map(_unquoted, own)) for name, own in cells.items()}
        yield Piece.under(header, positions, path, "line", as_cells([line for line, _ in batch], cells))
        if len(batch) < _BATCH_ROWS:
            return


def _find_header(lines: Iterable[str], columns: Columns) -> tuple[list[str], str, int] | None:
    """The headings that show the most of our columns, their separator and their last line."""
    filled = ((number, line[:_HEADER_CHARACTERS]) for number, line in enumerate(lines, 1) if line.strip())
    top, readings = list(islice(filled, TITLE_ROWS)), []
    for start, (_, line) in enumerate(top):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            reader = csv.reader((line for _, line in top[start:]), delimiter=separator, skipinitialspace=True)
            readings.append((next(reader), separator, top[start + reader.line_num - 1][0]))
    return max(readings, key=lambda reading: columns.fit(reading[0]), default=None)


def _is_quoted(lines: Iterable[str], width: int) -> bool:
    """Whether a tab-separated file's quotation marks are CSV quoting, or part of the text. Both exist.

    A line that looks like a piece of a row speaks for quoting, and a whole row with an open mark against it.
    """
    votes = 0
    for fields in (line.split("\t") for line in lines if '"' in line):
        if len(fields) != width or not fields[0]:
            votes += 1
        elif any(each.lstrip(" ").startswith('"') and not _CLOSED.fullmatch(each) for each in fields):
            votes -= 1
    return votes >= 0


def _unquoted(cell: str) -> str:
    return cell.strip()[1:-1].replace('""', '"') if _CLOSED.fullmatch(cell) else cell


def _rows(
    lines: Iterable[str], separator: str, path: Path, *, after: int, quoted: bool
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts."""
    reader = csv.reader(
        (_SPACES_AFTER_CLOSING_MARK.sub(r"\1", line) if '" ' in line else line for line in lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    start = after + 1
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                yield start, fields
            start = after + reader.line_num + 1
    except csv.Error as error:
        fault = f"the row is cut short or wrongly quoted ({error}). Double each quotation mark inside a text."
        fault = f"a field {limits.LONG_FIELD}" if "field limit" in str(error) else fault
        raise fault_at(path, f"line {start}", fault) from error
