"""Finding a table's header, and our columns among its headings."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from perducer_core.datasets.table.streams import fault_at

TITLE_ROWS = 50
"""How far down a file its header may be."""


def fold(word: str) -> str:
    """A heading or keyword without case, spaces or punctuation: `Doc ID`, `docId` and `doc_id` are one."""
    word = unicodedata.normalize("NFKC", word).casefold().strip()
    return re.sub(r"(?!^-\d)[\W_]", "", word)  # As codes, -1 and 1 differ.


@dataclass(frozen=True)
class Columns:
    """The columns that a reader asks of a table."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    names: Mapping[str, str | Sequence[str]] = field(default_factory=dict)  # ours -> the file's, best first
    advice: str = ""  # for when one is absent

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """A column's own name still counts, unless it was given to another: two tables share one mapping."""
        given = {name: self.names.get(name, []) for name in [*self.required, *self.optional]}
        listed = {name: [words] if isinstance(words, str) else [*words] for name, words in given.items()}
        taken = {fold(word) for words in listed.values() for word in words}
        return {name: words if fold(name) in taken else [*words, name] for name, words in listed.items()}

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
        if absent := [
            " or ".join(self._spellings[name]) or name for name in self.required if name not in found
        ]:
            seen = ", ".join(repr(heading[:40]) for heading in headings[:20])
            advice = self.advice or f"Every row needs {', '.join(self.required)}."
            raise fault_at(path, place, f"there is no {', '.join(absent)} among the columns {seen}. {advice}")


def _positions(word: str, headings: Sequence[str]) -> list[int]:
    exact = [n for n, heading in enumerate(headings) if heading.strip().lower() == word.lower()]
    return exact or [n for n, heading in enumerate(headings) if fold(heading) == fold(word)]
