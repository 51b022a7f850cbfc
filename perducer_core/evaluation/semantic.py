"""Appendix I: the distance between sentence embeddings, and the rating that the paper reads off it."""

from collections.abc import Sequence

import numpy as np

from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.words import words

PROXY_NOTE = (
    "rating_proxy is a proxy, not human judgement: it is interpolated from the paper's table 16. "
    "The paper does not name its embedder, so its distances may be on another scale than these."
)

# Table 16, as (distance, rating out of 7). Two of its systems share the last pair.
_PUBLISHED = (
    *((0.496, 7), (0.542, 7), (0.779, 5), (0.791, 5), (0.881, 3)),
    *((0.911, 2), (0.919, 2), (0.926, 2), (0.932, 2), (0.938, 2)),
)


def embedding_distances(summaries: Sequence[str], references: Sequence[str], *, model: str) -> np.ndarray:
    """Distances between unit vectors. An empty text resembles nothing, so it gets a right angle."""
    ours, theirs = np.split(SentenceEmbedder(model).embed([*summaries, *references]), 2)  # [rows, dim] each
    empty = [not (words(a) and words(b)) for a, b in zip(summaries, references, strict=True)]
    return np.where(empty, np.sqrt(2), np.linalg.norm(ours - theirs, axis=1))


def rating_proxy(distance: np.ndarray) -> np.ndarray:
    """A proxy for a rating, not human judgement: linear between the published pairs, and level beyond."""
    distances, ratings = zip(*_PUBLISHED, strict=True)
    return np.interp(distance, distances, ratings)
