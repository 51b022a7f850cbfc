"""Which of a reader's summaries are fine-tuned on (section 5.4)."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from perducer_core.baselines.gtp.examples import Example
from perducer_core.baselines.gtp.settings import Sampling


@dataclass(frozen=True)
class Sampler:
    sampling: Sampling
    embed: Callable[[Sequence[str]], np.ndarray]  # unit vectors
    drafts: Callable[[Sequence[str]], list[str]]  # by doc_id

    def split(
        self, examples: Sequence[Example], count: int, *, seed: int
    ) -> tuple[list[Example], list[Example]]:
        """`count` of the examples, and the rest."""
        if count >= len(examples):
            return list(examples), []
        chosen = set(self._choose(examples, count, seed).tolist())
        return (
            [each for index, each in enumerate(examples) if index in chosen],
            [each for index, each in enumerate(examples) if index not in chosen],
        )

    def _choose(self, examples: Sequence[Example], count: int, seed: int) -> np.ndarray:
        if self.sampling == "random":
            return np.random.default_rng(seed).choice(len(examples), count, replace=False)
        written = self.embed([each.target for each in examples])
        if self.sampling == "diversity":
            return _nearest_to_centres(written, count, seed)
        drafts = self.embed(self.drafts([each.doc_id for each in examples]))
        return np.argsort(-(written * drafts).sum(axis=1), kind="stable")[:count]


def _nearest_to_centres(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A different vector for each centre that k-means++ finds."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Repeated summaries make centres coincide.
        distances = KMeans(count, n_init=1, random_state=seed % 2**32).fit_transform(vectors)
    return linear_sum_assignment(distances)[0]
