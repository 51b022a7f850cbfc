"""DEGRESS, EGISES and PerSEval (appendix A of the paper), following their authors' software.

A system's figure is the mean over articles of the mean over readers, and EGISES is 1 - DEGRESS.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from perducer_core.errors import PerDucerError
from perducer_core.evaluation.distances import DIRECTED, DISTANCES, Text

# The software's defaults: the paper gives none.
ALPHA, BETA, GAMMA = 3.0, 1.0, 4.0
_RATIO_EPSILON, _PENALTY_EPSILON = 1e-5, 1e-7


@dataclass(frozen=True)
class ReaderScores:
    """One system's scores on one article. Every array is [readers]."""

    distance: np.ndarray  # from the output to the reference
    degress: np.ndarray  # how well the outputs' differences match the references' in size
    edp: np.ndarray  # the share of DEGRESS that is left after the penalty for inaccuracy

    @property
    def perseval(self) -> np.ndarray:
        return self.degress * self.edp


class Article:
    """An article and its readers' references. Systems scored against it share every token and distance."""

    def __init__(self, title: str, body: str, references: Sequence[str]) -> None:
        if len(references) < 2:
            raise PerDucerError("PerSEval compares readers, so an article needs two or more references.")
        self.references = references
        self._document = f"{title} {body}"
        self._text = cache(Text)
        self._distances: dict[tuple[str, str, str], float] = {}

    def has_empty(self, outputs: Sequence[str]) -> bool:
        """Whether an output has no tokens: it is blank, or all stop words, digits and punctuation."""
        return not all(map(self._text, outputs))

    def score(self, outputs: Sequence[str], *, measure: str, beta: float = BETA) -> ReaderScores:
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
        return ReaderScores(distance, degress, _edp(distance, beta))

    def _distance(self, measure: str, a: str, b: str) -> float:
        key = (measure, a, b) if a < b or measure in DIRECTED else (measure, b, a)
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


def _edp(distance: np.ndarray, beta: float) -> np.ndarray:
    """The effective DEGRESS penalty factor: near 1 for accurate outputs, near 0 for inaccurate ones."""
    best, mean = distance.min(), distance.mean()
    drop = _sigmoid(best / (1 - best + _PENALTY_EPSILON), GAMMA, 1)  # ADP
    inconsistency = _sigmoid((distance - best) / (mean - best + _PENALTY_EPSILON), GAMMA, 1)  # ACP
    return 1 - _sigmoid(drop + inconsistency, ALPHA, beta) + _PENALTY_EPSILON


def _sigmoid(x: np.ndarray, shift: float, slope: float) -> np.ndarray:
    return 1 / (1 + 10**shift * np.exp(-(10**slope) * x))
