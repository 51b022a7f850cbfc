"""What each kind of table file is turned into."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl


class Piece(NamedTuple):
    """The columns that were asked of one file, as text. A null is a key that a JSON record lacks."""

    path: Path
    unit: str  # what `number` counts: line or row
    cells: pl.DataFrame  # with the `number` at which each row starts
    unread: Sequence[str] = ()  # the file's other headings

    @classmethod
    def empty(cls, path: Path) -> Self:
        return cls(path, "line", pl.DataFrame(schema={"number": pl.Int64}))


def unread(headings: Sequence[str], positions: Mapping[str, int]) -> list[str]:
    return [heading.strip() for n, heading in enumerate(headings) if n not in positions.values()]
