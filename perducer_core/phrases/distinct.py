"""Keeping near-duplicates away from the top of a ranking."""

from collections.abc import Sequence

from perducer_core.text.words import content_words

_STEM_LETTERS = 6


def distinct_first(phrases: Sequence[str], *, language: str) -> list[int]:
    """The phrases' indices in their order, but with near-duplicates of an earlier phrase moved to the end.

    A phrase is a near-duplicate unless more than half of its content words are new.
    """
    seen: set[str] = set()
    distinct, repeats = [], []
    for index, phrase in enumerate(phrases):
        stems = {_stem(word) for word in content_words(phrase, language)}
        if 2 * len(stems - seen) > len(stems):
            distinct.append(index)
            seen |= stems
        else:
            repeats.append(index)
    return distinct + repeats


def _stem(word: str) -> str:
    """Crude, but it needs no stemmer for the language, and joins "repair", "repairs" and "repaired"."""
    return word.removesuffix("s")[:_STEM_LETTERS]
