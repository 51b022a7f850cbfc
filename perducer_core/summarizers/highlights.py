"""The passage of an article that a reader's cues choose, to be set apart under its lead."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from perducer_core.summarizers.base import Reply, Request, Summarizer
from perducer_core.summarizers.coverage import cue_words
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.passages import Picked, pick
from perducer_core.text.words import stemmer, words

# What a passage must earn: as much as one of a reader's first five cues that a new reader does not have.
# It is a judgement, checked by reading two readers' pages of BBC articles.
_CLEARLY = 0.38

READ_LANGUAGES = ("en",)
"""Where a reading of real highlights found none misleading (docs/results.md). They need no approval."""


class Highlight(NamedTuple):
    lead: str | None  # None if nothing of the article could safely stand under its title
    highlight: str | None = None  # None if no passage clearly suits the reader
    highlight_cue: str | None = None  # the cue that did most to choose it


def choose_highlight(
    picked: Picked, cues: Sequence[str], *, title: str, generic: Sequence[str] = (), language: str
) -> Highlight:
    """A passage earns for each cue that it holds, discounted by its rank as in DCG.

    What any new reader's `generic` cues would earn is taken off, and a cue that the title or the lead
    already holds earns nothing, since neither is a reason to show this reader more.
    """
    standing = _standings(title, picked.lead, tuple(picked.passages), tuple(generic), language)
    held: dict[int, dict[str, float]] = {}
    for rank, cue in enumerate(cues):
        usual, places = standing(cue)
        if places and (worth := _discount(rank) - usual) > 0:
            for place in places:
                held.setdefault(place, {})[cue] = worth
    best = max(sorted(held), key=lambda place: sum(held[place].values()), default=None)
    if best is None or sum((own := held[best]).values()) <= _CLEARLY:
        return Highlight(picked.lead)
    return Highlight(picked.lead, picked.passages[best], max(own, key=own.__getitem__))


def _discount(rank: int) -> float:
    return 1 / math.log2(rank + 2)


@lru_cache(2**12)
def _standings(
    title: str, lead: str | None, passages: tuple[str, ...], generic: tuple[str, ...], language: str
) -> Callable[[str], tuple[float, list[int]]]:
    """For each cue: what it earns a new reader, and the passages in which it is news."""
    stem = stemmer(language)
    told, *texts = (set(map(stem, words(each))) for each in (f"{title} {lead or ''}", *passages))
    ranked = reversed(list(enumerate(generic)))
    usual = {stem(word): _discount(rank) for rank, cue in ranked for word in cue_words(cue, language)}

    @lru_cache(512)
    def standing(cue: str) -> tuple[float, list[int]]:
        if (stems := set(map(stem, cue_words(cue, language)))) <= told:
            return 0, []
        places = [place for place, text in enumerate(texts) if stems <= text]
        return sum(usual.get(each, 0) for each in stems) / len(stems), places

    return standing


class Highlighter(Summarizer):
    """As a summarizer it gives the reader's highlight, or the lead if they have none."""

    def __init__(self, embedder: SentenceEmbedder, *, language: str, sees_title: bool = True) -> None:
        self._embedder = embedder
        self._language = language
        self._sees_title = sees_title
        self.pick = lru_cache(4096)(self._pick)

    def highlight(self, request: Request, *, summary: str = "") -> Highlight:
        picked = self.pick(request.title, request.body, summary)
        return choose_highlight(
            picked, request.cues, title=request.title, generic=request.generic, language=self._language
        )

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        seen = (each if self._sees_title else replace(each, title="") for each in requests)
        return [Reply(found.highlight or found.lead or "") for found in map(self.highlight, seen)]

    def _pick(self, title: str, body: str, summary: str) -> Picked:
        return pick(title, body, summary=summary, language=self._language, embed=self._embedder.embed)
