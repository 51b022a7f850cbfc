"""How close a summary or a ranking of keyphrases is to a reference. Every measure runs from 0 to 1."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import Any

from perducer_core.evaluation.metrics import overlap
from perducer_core.evaluation.metrics.overlap import Tokens
from perducer_core.text.words import content_words, rouge_stem, stop_words, words

TOP_CUES = 3  # a judgement: about as many as a headline has room for

_SENTENCE_END = re.compile(r"[.!?。\n]")


class ScoredText:
    """A text's words in any alphabet: as written for BLEU, and stemmed for ROUGE if they are English."""

    def __init__(self, text: str, language: str) -> None:
        self.words = Tokens(words(text))
        self._language = language

    @cached_property
    def stems(self) -> Tokens:
        return Tokens(map(rouge_stem, self.words.items)) if self._language == "en" else self.words


class _Tokenizer:
    """rouge-score's own tokenizer drops every letter outside ASCII."""

    def tokenize(self, text: ScoredText) -> list[str]:
        return list(text.stems.items)


def _rouge(kind: str, summary: ScoredText, reference: ScoredText) -> float:
    return float(_scorer(kind).score(reference, summary)[kind].fmeasure)


@cache
def _scorer(kind: str) -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    return RougeScorer([kind], tokenizer=_Tokenizer())


def _bleu(summary: ScoredText, reference: ScoredText) -> float:
    from sacrebleu import sentence_bleu

    found = sentence_bleu(" ".join(summary.words.items), [" ".join(reference.words.items)], tokenize="none")
    return min(found.score / 100, 1.0)  # Its logarithms leave a perfect score a hair over 100.


rouge_1 = partial(_rouge, "rouge1")

ACCURACY: dict[str, Callable[[ScoredText, ScoredText], float]] = {
    "rouge_1": rouge_1,
    "rouge_2": partial(_rouge, "rouge2"),
    "rouge_l": partial(_rouge, "rougeL"),
    "rouge_su4": lambda summary, reference: overlap.rouge_su4(summary.stems, reference.stems),
    "bleu": _bleu,
}


def top_words(ranking: Iterable[str], *, n: int, language: str) -> set[str]:
    """The first `n` distinct content words of a ranking of phrases, or all if it has fewer."""
    found: set[str] = set()
    for phrase in ranking:
        for word in content_words(phrase, language):
            found.add(word)
            if len(found) == n:
                return found
    return found


def cues_used(cues: Sequence[str], summary: str, *, language: str) -> int:
    """How many of the cues the summary holds as whole phrases, compared as ROUGE compares words."""
    written = ScoredText(summary, language).stems
    phrases = (ScoredText(cue, language).stems.items for cue in cues)
    return sum(phrase in written.ngrams(len(phrase)) for phrase in phrases)


def top_cue_use(cues: Sequence[str], summary: str, *, language: str) -> float | None:
    """The share of the first three cues that the summary uses."""
    top = cues[:TOP_CUES]
    return cues_used(top, summary, language=language) / len(top) if top else None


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
    wording, stop = ScoredText(sentence, language), stop_words(language)
    return [
        None if word in stop or word.isdigit() else stem
        for word, stem in zip(wording.words.items, wording.stems.items, strict=True)
    ]
