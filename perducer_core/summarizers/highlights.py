"""The passage of an article that a reader's cues choose, to be set apart under its lead."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from perducer_core.summarizers.base import Reply, Request, Summarizer
from perducer_core.summarizers.coverage import cue_words
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.passages import Picked, pick
from perducer_core.text.words import stemmer, words

# What a passage must earn: as much as one of a reader's first five cues that a new reader does not have.
# It was chosen by reading BBC articles' highlights for readers of one topic.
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
    usual = _usual_worth(tuple(generic), language)
    told = _text_stems(f"{title} {picked.lead or ''}", language)
    worth = {
        cue: _discount(rank) - sum(usual.get(stem, 0) for stem in stems) / len(stems)
        for rank, cue in enumerate(cues)
        if (stems := _cue_stems(cue, language)) - told
    }
    best, most = Highlight(picked.lead), _CLEARLY
    for passage in picked.passages:
        stems = _text_stems(passage, language)
        held = {
            cue: value for cue, value in worth.items() if value > 0 and _cue_stems(cue, language) <= stems
        }
        if (earned := sum(held.values())) > most:
            best, most = Highlight(picked.lead, passage, max(held, key=held.__getitem__)), earned
    return best


def _discount(rank: int) -> float:
    return 1 / math.log2(rank + 2)


@lru_cache(2**12)
def _usual_worth(generic: tuple[str, ...], language: str) -> dict[str, float]:
    ranked = reversed(list(enumerate(generic)))
    return {stem: _discount(rank) for rank, cue in ranked for stem in _cue_stems(cue, language)}


@lru_cache(2**16)
def _cue_stems(cue: str, language: str) -> frozenset[str]:
    return frozenset(map(stemmer(language), cue_words(cue, language)))


@lru_cache(2**14)
def _text_stems(text: str, language: str) -> frozenset[str]:
    return frozenset(map(stemmer(language), words(text)))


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
