"""An article's variants, and the one that a reader is shown."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import polars as pl

from perducer_core.core import tables
from perducer_core.core.settings import PROMPTED, Writing
from perducer_core.core.task import Task
from perducer_core.summarizers.base import Reply, Request, Summarizer
from perducer_core.summarizers.coverage import cue_words
from perducer_core.text.words import stemmer, words

MAIN, LEAD, TITLE, EDITOR = "(main)", "(lead)", "(title)", "(editor)"
"""The angles that are not cues. No cue has brackets."""

# In units of the best cue's weight. They were chosen on the sample's validation queries, and on Wikinews
# articles and saved pages that no reported figure uses.
_EVIDENCE = 0.5  # what a cue counts for where only the variant's sentence has it
_COMMON = 0.7  # the share of a new reader's coverage that is taken off
_MARGIN, _TITLE_MARGIN = 0.05, 0.15  # by which another variant must beat the main headline, or the title


class Variant(NamedTuple):
    headline: str
    angle: str  # the cue that it was written for; or (main), (lead), (title) or (editor)
    evidence: str = ""  # the sentence that it rests on
    rejected: str | None = None  # None, or why it may not be shown
    likelihood: float | None = None  # the check's log probability that the article bears it out
    doubt: str | None = None  # for an editor's own: None, or what the check found, in plain words


class Choice(NamedTuple):
    headline: str
    fallback: str | None  # None, or why no written variant could be shown


def uses_variants(writing: Writing, backend: str, task: Task) -> bool:
    """Paragraphs are written for each reader, and so is all that a back end without prompts writes."""
    return writing == "variants" and task.style == "headline" and backend in PROMPTED


def too_long(text: str, limit: int | None) -> str | None:
    return f"too_long: {len(text)} characters, of {limit}" if limit and len(text) > limit else None


def candidates(
    written: Sequence[Variant], *, title: str, own: Sequence[Variant] = (), limit: int | None
) -> list[Variant]:
    """The title, an editor's `own` headlines, and then the written ones. An editor's need only fit.

    The title need not, or an article with a long one would be reworded for every reader.
    """
    lead = next((each.evidence for each in written if each.angle == LEAD), "")
    given = [
        Variant(" ".join(title.split()), TITLE, lead),
        *(
            each._replace(evidence=each.evidence or lead, rejected=too_long(each.headline, limit))
            for each in own
        ),
    ]
    return [*(each for each in given if each.headline), *written]


def choose(
    variants: Sequence[Variant], cues: Sequence[str], *, generic: Sequence[str] = (), language: str
) -> Choice:
    """The first of `candidates` that passed, unless another suits this reader clearly better."""
    reasons = [each.rejected for each in variants if each.angle not in (TITLE, EDITOR, LEAD)]
    fallback = reasons[0] if reasons and all(reasons) else None
    if not (scored := scores(variants, cues, generic=generic, language=language)):
        return Choice(next(each.headline for each in variants if each.angle == LEAD), fallback)
    best, _ = max(scored, key=lambda each: -math.inf if each[1] is None else each[1])
    return Choice(best.headline, fallback if best.angle == TITLE else None)


def scores(
    variants: Sequence[Variant], cues: Sequence[str], *, generic: Sequence[str] = (), language: str
) -> list[tuple[Variant, float | None]]:
    """Those that passed, each with its score, or with None if nothing in it is for this reader.

    A variant earns what it covers of the reader's cues, less most of what it covers of a new reader's
    `generic` ones. Much of any ranking is common to all readers, and is no reason to leave the title.
    The first is the default, and has a head start.
    """
    if not (passed := [each for each in variants if not each.rejected and each.angle != LEAD]):
        return []
    default, *others = passed
    weights = dict(cue_weights(tuple(cues), language))
    for stem, weight in cue_weights(tuple(generic), language).items():
        weights[stem] = weights.get(stem, 0.0) - _COMMON * weight
    merit = partial(coverage, weights=weights, language=language)

    # A side story must name a cue of its own, or it could win by lacking the cues that all readers have.
    told = _worth(default.headline, default.evidence, language)
    untold = {stem for stem, weight in weights.items() if weight > 0 and stem not in told}

    def competes(each: Variant) -> bool:
        is_wanted = each.evidence == default.evidence or untold & _worth(each.headline, "", language).keys()
        return bool(is_wanted) and list(cues) != list(generic)

    return [
        (default, max(0.0, merit(default)) + (_TITLE_MARGIN if default.angle == TITLE else _MARGIN)),
        *((each, merit(each) if competes(each) else None) for each in others),
    ]


def covered_cues(variant: Variant, cues: Sequence[str], *, language: str) -> list[str]:
    """Those with a word in its headline or its source sentence."""
    worth = _worth(variant.headline, variant.evidence, language)
    return [cue for cue in cues if worth.keys() & _stems(cue, language)]


def coverage(variant: Variant, weights: Mapping[str, float], *, language: str) -> float:
    worth = _worth(variant.headline, variant.evidence, language)
    return sum(worth[stem] * weight for stem, weight in weights.items() if stem in worth)


@lru_cache(2**15)
def _worth(headline: str, evidence: str, language: str) -> dict[str, float]:
    stem = stemmer(language)
    worth = dict.fromkeys(map(stem, words(evidence)), _EVIDENCE)
    return worth | dict.fromkeys(map(stem, words(headline)), 1.0)


@lru_cache(2**12)
def cue_weights(cues: tuple[str, ...], language: str) -> dict[str, float]:
    """By stem. Each cue counts by the share of its words that are there, discounted by its rank as in DCG."""
    weights: dict[str, float] = {}
    for rank, cue in enumerate(cues):
        for stem in (stems := _stems(cue, language)):
            weights[stem] = weights.get(stem, 0.0) + 1 / len(stems) / math.log2(rank + 2)
    return weights


@lru_cache(2**16)
def _stems(cue: str, language: str) -> list[str]:
    return list(map(stemmer(language), cue_words(cue, language)))


def to_table(variants: Mapping[str, Sequence[Variant]]) -> pl.DataFrame:
    rows = [(doc_id, *each[:-1]) for doc_id, own in variants.items() for each in own]
    return pl.DataFrame(rows, tables.VARIANTS, orient="row")


def from_table(table: pl.DataFrame) -> dict[str, list[Variant]]:
    return {doc_id: [Variant(*row) for row in rows] for doc_id, rows in table.rows_by_key("doc_id").items()}


class Chooser(Summarizer):
    """The pipeline's summarizer under `writing: variants`. It loads no model."""

    def __init__(
        self, written: Mapping[tuple[str, str], Sequence[Variant]], task: Task, *, limit: int | None
    ) -> None:
        """`written` has each article's variants, by its title and body."""
        self.written = written
        self.task = task
        self.limit = limit

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        return [Reply(self._choose(request).headline) for request in requests]

    def _choose(self, request: Request) -> Choice:
        title = request.title if self.task.sees_title else ""
        offered = candidates(self.written[request.title, request.body], title=title, limit=self.limit)
        return choose(offered, request.cues, generic=request.generic, language=self.task.language)
