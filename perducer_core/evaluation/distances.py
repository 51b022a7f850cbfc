"""PerSEval's tokens and six distances, as its authors' software computes them, rounding included."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from itertools import chain

from perducer_core.text import overlap
from perducer_core.text.meteor import meteor
from perducer_core.text.overlap import Tokens
from perducer_core.text.stems import rouge_stem
from perducer_core.text.wordnet import lemma
from perducer_core.text.words import ENGLISH_STOP_WORDS

_PUNCTUATION = re.compile(r"[^\w\s]")
_DIGITS = re.compile(r"\d")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# All that the Treebank tokenizer still does once punctuation is gone: can|not, gim|me and so on.
_FUSED = {word: (word[:3], word[3:]) for word in ("cannot", "gimme", "gonna", "gotta", "lemme", "wanna")}


class Text(Tokens):
    """A text as PerSEval sees it: noun lemmas, without punctuation, digits or English stop words."""

    def __init__(self, text: str) -> None:
        super().__init__(chain.from_iterable(map(_tokens, text.split())))

    @cached_property
    def ascii_stems(self) -> Tokens:
        """The tokens after a second pass through `rouge-score`'s tokenizer, which cuts "café" to "caf"."""
        return Tokens(map(rouge_stem, _ASCII_WORD.findall(" ".join(self.items))))


@cache
def _tokens(written: str) -> tuple[str, ...]:
    word = _DIGITS.sub("", _PUNCTUATION.sub("", written).lower())
    return tuple(lemma(part) for part in _FUSED.get(word, (word,)) if part and part not in ENGLISH_STOP_WORDS)


Distance = Callable[[Text, Text], float]


def _one_minus(similarity: Distance) -> Distance:
    return lambda a, b: 1 - round(similarity(a, b), 5)


DIRECTED = ("meteor", "bleu")
"""The measures under which the first text acts as the reference. The others are symmetric."""

# An empty text is at distance 1 from any text.
DISTANCES: dict[str, Distance] = {
    "jsd": lambda a, b: round(overlap.jensen_shannon(a, b), 4),
    "su4": _one_minus(overlap.rouge_su4),
    "su4_authors": _one_minus(lambda a, b: overlap.rouge_n(a, b, n=5)),  # What they call SU4 is 5-gram F1.
    "meteor": _one_minus(meteor),
    "rouge_l": _one_minus(lambda a, b: overlap.rouge_l(a.ascii_stems, b.ascii_stems)),
    "bleu": _one_minus(lambda a, b: overlap.bleu(a, b, smooth=False)),
}
