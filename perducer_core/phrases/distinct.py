"""Keeping near-duplicates away from the top of a ranking."""

from collections.abc import Sequence

from perducer_core.text.snowball import stemmer
from perducer_core.text.words import content_words


def distinct_first(phrases: Sequence[str], *, language: str, top: int | None = None) -> list[int]:
    """The phrases' indices in their order, but with near-duplicates moved below the `top` distinct ones.

    A phrase is a near-duplicate if at most half its words are new, or if it extends an earlier single word.
    """
    seen: set[str] = set()
    alone: set[str] = set()
    distinct: list[int] = []
    repeats: list[int] = []
    for index, phrase in enumerate(phrases):
        if len(distinct) == top:
            return [*distinct, *repeats, *range(index, len(phrases))]
        stems = set(map(stemmer(language), content_words(phrase, language)))
        if 2 * len(stems - seen) > len(stems) and alone.isdisjoint(stems):
            distinct.append(index)
            seen |= stems
            alone |= stems if len(stems) == 1 else set()
        else:
            repeats.append(index)
    return distinct + repeats
