"""How close a summary or a ranking of keyphrases is to a reference. Every measure runs from 0 to 1."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from perducer_core.text import overlap
from perducer_core.text.overlap import Tokens
from perducer_core.text.stems import rouge_stem
from perducer_core.text.words import content_words, words

TOP_CUES = 3


class Wording:
    """A text's words in any alphabet: as written for BLEU, and stemmed for ROUGE if they are English."""

    def __init__(self, text: str, language: str) -> None:
        self.words = Tokens(words(text))
        self._language = language

    @cached_property
    def stems(self) -> Tokens:
        return Tokens(map(rouge_stem, self.words.items)) if self._language == "en" else self.words


def rouge_1(summary: Wording, reference: Wording) -> float:
    return overlap.rouge_n(summary.stems, reference.stems, n=1)


ACCURACY = {
    "rouge_1": rouge_1,
    "rouge_2": lambda summary, reference: overlap.rouge_n(summary.stems, reference.stems, n=2),
    "rouge_l": lambda summary, reference: overlap.rouge_l(summary.stems, reference.stems),
    "rouge_su4": lambda summary, reference: overlap.rouge_su4(summary.stems, reference.stems),
    "bleu": lambda summary, reference: overlap.bleu(reference.words, summary.words, smooth=True),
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
    written = Wording(summary, language).stems
    phrases = (Wording(cue, language).stems.items for cue in cues)
    return sum(phrase in written.ngrams(len(phrase)) for phrase in phrases)


def top_cue_use(cues: Sequence[str], summary: str, *, language: str) -> float | None:
    """The share of the first three cues that the summary uses. A headline has no room for all ten."""
    top = cues[:TOP_CUES]
    return cues_used(top, summary, language=language) / len(top) if top else None
