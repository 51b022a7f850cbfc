"""Whether a summary says something twice, as decoders that are pushed towards cues tend to."""

import re
from itertools import pairwise

from perducer_core.evaluation.accuracy import Wording
from perducer_core.text.words import stop_words

_SENTENCE_END = re.compile(r"[.!?。\n]")


def repeats(summary: str, *, language: str) -> bool:
    """Whether two successive content words recur as a pair, or a sentence has one twice running.

    A pair may span stop words, as in "price of oil". Twice running may not, or "day after day" would count.
    """
    sentences = [_content(sentence, language) for sentence in _SENTENCE_END.split(summary)]
    if any(word and word == following for sentence in sentences for word, following in pairwise(sentence)):
        return True
    pairs = [pair for sentence in sentences for pair in pairwise(filter(None, sentence))]
    return len(set(pairs)) < len(pairs)


def _content(sentence: str, language: str) -> list[str | None]:
    """Each word as ROUGE compares it, or None for a stop word or a number: a 1-1 draw repeats nothing."""
    wording, stop = Wording(sentence, language), stop_words(language)
    return [
        None if word in stop or word.isdigit() else stem
        for word, stem in zip(wording.words.items, wording.stems.items, strict=True)
    ]
