"""Finding a table's header, and our columns among its headings."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from perducer_core.datasets.table.streams import fault_at

TITLE_ROWS = 50
"""How far down a file its header may be."""

ITEM = "\ue001"
"""In a cell that holds a list, this comes before each item. It is of private use."""


@lru_cache(2**12)
def fold(word: str) -> str:
    """A heading or keyword without case, spaces or punctuation: `Doc ID`, `docId` and `doc_id` are one."""
    word = unicodedata.normalize("NFKC", word).casefold().strip()
    return re.sub(r"(?!^-\d)[\W_]", "", word)  # As codes, -1 and 1 differ.


def listed(headings: str | Sequence[str]) -> list[str]:
    return [headings] if isinstance(headings, str) else [*headings]


@dataclass(frozen=True)
class Columns:
    """The columns that a reader asks of a table."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    names: Mapping[str, str | Sequence[str]] = field(default_factory=dict)  # ours -> the file's, best first
    advice: str = ""  # for when one is absent
    lists: Container[str] = ()  # those whose cells may be lists
    published: bool = False  # A public data set is in UTF-8, and its quoting is all or nothing.
    encoding: str | None = None  # of a file that is not in Unicode

    def reaches_into(self, heading: str) -> bool:
        """Whether this heading is one of ours, or the start of the dotted path of one."""
        return any(
            fold(word).startswith(fold(heading)) for words in self._spellings.values() for word in words
        )

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """A column's own name still counts, unless it was given to another: two tables share one mapping."""
        given = {name: listed(self.names.get(name, [])) for name in [*self.required, *self.optional]}
        taken = {fold(word) for words in given.values() for word in words}
        return {name: words if fold(name) in taken else [*words, name] for name, words in given.items()}

    def fit(self, headings: Iterable[str]) -> tuple[bool, int]:
        """How good a header this is: whether it has every required column, and how many of ours it has."""
        folded = set(map(fold, headings))
        found = {name for name, words in self._spellings.items() if folded.intersection(map(fold, words))}
        return found.issuperset(self.required), len(found)

    def match(self, headings: Sequence[str], path: Path, place: str) -> dict[str, int]:
        """The position of each of our columns that is among `headings`."""
        positions = {}
        for name, words in self._spellings.items():
            found = next(filter(None, (_positions(word, headings) for word in words)), [])
            if len(found) > 1:
                raise fault_at(path, place, f"there are two {name} columns. Remove one.")
            if found:
                positions[name] = found[0]
        return positions

    def locate(self, headings: Sequence[str], path: Path, place: str) -> dict[str, int]:
        """As `match`, for a header, which must have every required column."""
        positions = self.match(headings, path, place)
        self.require(positions, headings, path, place)
        return positions

    def require(self, found: Container[str], headings: Sequence[str], path: Path, place: str) -> None:
        absent = [" or ".join(self._spellings[name]) or name for name in self.required if name not in found]
        if absent:
            seen = ", ".join(repr(heading[:40]) for heading in headings[:20])
            advice = self.advice or f"Every row needs {', '.join(self.required)}."
            raise fault_at(path, place, f"there is no {', '.join(absent)} among the columns {seen}. {advice}")


def _positions(word: str, headings: Sequence[str]) -> list[int]:
    exact = [n for n, heading in enumerate(headings) if heading.strip().lower() == word.lower()]
    alike = exact or [n for n, heading in enumerate(headings) if fold(heading) == fold(word)]
    return [n for n in alike if "." not in headings[n]] or alike  # userId comes before user.id.


class Piece(NamedTuple):
    """Some rows of one file, in the columns that were asked of it, as text."""

    path: Path
    unit: str  # what `number` counts: line, row or entry
    cells: pl.DataFrame  # with the `number` at which each row starts
    found: Mapping[str, str]  # the heading of each of our columns
    unread: Sequence[str]  # the file's other headings

    @classmethod
    def under(
        cls, header: Sequence[str], positions: Mapping[str, int], path: Path, unit: str, cells: pl.DataFrame
    ) -> Self:
        unread = [heading.strip() for n, heading in enumerate(header) if n not in positions.values()]
        return cls(path, unit, cells, {name: header[n].strip() for name, n in positions.items()}, unread)


def as_cells(numbers: Iterable[int], texts: Mapping[str, Iterable[str | None]]) -> pl.DataFrame:
    return pl.DataFrame({"number": numbers, **texts}, {"number": pl.Int64} | dict.fromkeys(texts, pl.String))
