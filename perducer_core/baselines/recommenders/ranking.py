"""AUC, MRR and nDCG of each slate, as MIND and PENS define them. Tied scores share their places."""

from collections.abc import Sequence

import numpy as np

from perducer_core.baselines.recommenders.clicks import Slate
from perducer_core.seeds import derive_seed

_RESAMPLES = 2000


def auc(scores: np.ndarray, clicked: np.ndarray) -> float:
    """The share of (clicked, unclicked) pairs that are in the right order."""
    return float(np.sign(scores[clicked, None] - scores[~clicked]).mean() + 1) / 2


def mrr(scores: np.ndarray, clicked: np.ndarray) -> float:
    """The mean of every click's reciprocal rank, not only the first one's."""
    return float(_shared(1 / np.arange(1, len(scores) + 1), scores)[clicked].mean())


def ndcg(scores: np.ndarray, clicked: np.ndarray, *, k: int) -> float:
    ranks = np.arange(1, len(scores) + 1)
    discounts = (ranks <= k) / np.log2(ranks + 1)
    return float(_shared(discounts, scores)[clicked].sum() / discounts[: clicked.sum()].sum())


def ranking_figures(slates: Sequence[Slate], scores: Sequence[np.ndarray], *, seed: int) -> dict[str, float]:
    """Means over the slates, and a 95% interval over readers for the margin on popularity."""
    if not slates:
        return {}
    rows = [
        {
            "auc": auc(own, slate.clicked),
            "mrr": mrr(own, slate.clicked),
            "ndcg_5": ndcg(own, slate.clicked, k=5),
            "ndcg_10": ndcg(own, slate.clicked, k=10),
            "auc_popularity": auc(slate.popularity, slate.clicked),
        }
        for slate, own in zip(slates, scores, strict=True)
    ]
    figures = {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}
    margins = np.array([row["auc"] - row["auc_popularity"] for row in rows])
    figures["over_popularity"] = float(margins.mean())
    users, readers = np.unique([slate.user_id for slate in slates], return_inverse=True)
    if len(users) > 1:
        sums, sizes = np.bincount(readers, weights=margins), np.bincount(readers)
        rng = np.random.default_rng(derive_seed(seed, "bootstrap", "readers"))
        drawn = rng.integers(len(users), size=(_RESAMPLES, len(users)))
        low, high = np.quantile(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), [0.025, 0.975])
        figures |= {"over_popularity_low": float(low), "over_popularity_high": float(high)}
    return figures


def _shared(worth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each candidate's `worth` by rank, best first, averaged over the ranks of those that it ties with."""
    _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    return (np.add.reduceat(worth, sizes.cumsum() - sizes) / sizes)[tie]
