"""DEGRESS, EGISES and PerSEval (appendix A), as their authors' software computes them, rounding included."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import regex

from perducer_core.evaluation.metrics import overlap
from perducer_core.evaluation.metrics.overlap import Tokens
from perducer_core.text.wordnet import lemma
from perducer_core.text.words import ENGLISH_STOP_WORDS, lower, spaced

# The authors' software drops every mark. Here a script keeps its own, or Hindi would lose its vowels.
_PUNCTUATION = regex.compile(r"[^\p{L}\p{N}\p{M}_]|\p{Script=Inherited}")
_DIGITS = re.compile(r"\d")
# All that the Treebank tokenizer still does once punctuation is gone: can|not, gim|me and so on.
_FUSED = {word: (word[:3], word[3:]) for word in ("cannot", "gimme", "gonna", "gotta", "lemme", "wanna")}

# The software's defaults: the paper gives none.
ALPHA, BETA, GAMMA = 3.0, 1.0, 4.0
_RATIO_EPSILON, _PENALTY_EPSILON = 1e-5, 1e-7


def tokenize(text: str) -> Tokens:
    """A text as PerSEval sees it: noun lemmas, without punctuation, digits or English stop words."""
    return Tokens(chain.from_iterable(map(_tokens, text.split())))


@cache
def _tokens(written: str) -> tuple[str, ...]:
    word = _DIGITS.sub("", lower(_PUNCTUATION.sub("", written)))
    parts = _FUSED.get(word) or spaced(word).split()
    return tuple(lemma(part) for part in parts if part not in ENGLISH_STOP_WORDS)


# An empty text is at distance 1 from any text.
DISTANCES: dict[str, Callable[[Tokens, Tokens], float]] = {
    "jsd": lambda a, b: round(overlap.jensen_shannon(a, b), 4),
    "su4": lambda a, b: 1 - round(overlap.rouge_su4(a, b), 5),
    "su4_authors": lambda a, b: 1 - round(overlap.rouge_n(a, b, n=5), 5),  # Their "SU4" is 5-gram F1.
    "meteor": lambda a, b: 1 - round(overlap.meteor(a, b), 5),
}


@dataclass(frozen=True)
class ReaderScores:
    """One system's scores on one article. Every array is [readers]."""

    distance: np.ndarray  # from the output to the reference
    degress: np.ndarray  # how well the outputs' differences match the references' in size
    edp: np.ndarray  # the share of DEGRESS that is left after the penalty for inaccuracy

    @property
    def perseval(self) -> np.ndarray:
        return self.degress * self.edp


class ArticleScorer:
    """An article and two or more readers' references. Systems scored against it share every distance."""

    def __init__(self, title: str, body: str, references: Sequence[str]) -> None:
        self.references = references
        self._document = f"{title} {body}"
        self._text = cache(tokenize)
        self._distances: dict[tuple[str, str, str], float] = {}

    def has_empty(self, outputs: Sequence[str]) -> bool:
        """Whether an output has no tokens: it is blank, or all stop words, digits and punctuation."""
        return not all(map(self._text, outputs))

    def score(self, outputs: Sequence[str], *, measure: str) -> ReaderScores:
        """Score one output a reader, in the references' order, under one of `DISTANCES`."""
        pairs = zip(outputs, self.references, strict=True)
        distance = np.array([self._distance(measure, output, reference) for output, reference in pairs])
        if self.has_empty(outputs):
            # Zero for all: an empty text differs from every other, which would pass for personalization,
            # and it raises the mean distance, which would soften the other readers' penalties.
            degress = np.zeros(len(outputs))
        else:
            x, y = self._divergences(self.references, measure), self._divergences(outputs, measure)
            degress = ((np.minimum(x, y) + _RATIO_EPSILON) / (np.maximum(x, y) + _RATIO_EPSILON)).mean(axis=1)
        return ReaderScores(distance, degress, _edp(distance))

    def _distance(self, measure: str, a: str, b: str) -> float:
        key = (measure, a, b) if a < b or measure == "meteor" else (measure, b, a)  # The rest are symmetric.
        if key not in self._distances:
            self._distances[key] = DISTANCES[measure](self._text(a), self._text(b))
        return self._distances[key]

    def _divergences(self, texts: Sequence[str], measure: str) -> np.ndarray:
        """Each text's softmax-weighted distances to the others: [readers, readers - 1].

        The paper also pairs a reader with themselves, which would add a ratio of 1. The software does not.
        """
        between = np.array(
            [
                [self._distance(measure, a, b) for k, b in enumerate(texts) if k != j]
                for j, a in enumerate(texts)
            ]
        )
        to_document = np.array([[self._distance(measure, text, self._document)] for text in texts])
        relative = np.divide(between, to_document, out=np.zeros_like(between), where=to_document > 0)
        weights = np.exp(relative - relative.max(axis=1, keepdims=True))  # Shifted, so as not to overflow.
        return between * weights / weights.sum(axis=1, keepdims=True)


def _edp(distance: np.ndarray) -> np.ndarray:
    """The effective DEGRESS penalty factor: near 1 for accurate outputs, near 0 for inaccurate ones."""
    best, mean = distance.min(), distance.mean()
    drop = _sigmoid(best / (1 - best + _PENALTY_EPSILON), GAMMA, 1)  # ADP
    inconsistency = _sigmoid((distance - best) / (mean - best + _PENALTY_EPSILON), GAMMA, 1)  # ACP
    return 1 - _sigmoid(drop + inconsistency, ALPHA, BETA) + _PENALTY_EPSILON


def _sigmoid(x: np.ndarray, shift: float, slope: float) -> np.ndarray:
    return 1 / (1 + 10**shift * np.exp(-(10**slope) * x))
