"""Whether a history tells which held-out articles its reader will open: AUC, MRR and nDCG."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from perducer_core.metrics.bootstrap import interval
from perducer_core.metrics.scoring import rounded

_SCORES = {"auc": "own", "auc_swapped": "swapped", "auc_popularity": "popularity"}
MARGINS = {"over_swapped": "auc_swapped", "over_popularity": "auc_popularity"}


def click_figures(click_scores: pl.DataFrame, *, seed: int) -> tuple[dict[str, float], list[str]]:
    """Means of each reader's own AUC, from a CLICK_SCORES table, and notes on what they leave out."""
    if click_scores.is_empty():
        return {}, []
    readers = click_scores["user_id"].n_unique()
    clicked = pl.col("outcome") == "click"
    clicks, others = clicked.sum().cast(pl.Float64), (~clicked).sum()

    def auc(score: str) -> pl.Expr:
        """By the Mann-Whitney statistic, in which a tie counts for half."""
        return (pl.col(score).rank("average").filter(clicked).sum() - clicks * (clicks + 1) / 2) / (
            clicks * others
        )

    found = (
        click_scores.filter((clicked.any() & ~clicked.all()).over("fold", "user_id"))
        .group_by("fold", "user_id")
        .agg(**{name: auc(score) for name, score in _SCORES.items()})
        .sort("user_id", "fold")
    )
    compared = found["user_id"].n_unique()
    if compared < 2:
        return {}, [
            "Click AUC is undefined: it needs two readers who each opened and passed over a held-out article."
        ]
    figures = {name: float(np.mean(found[name].to_numpy())) for name in _SCORES}
    for name, rival in MARGINS.items():
        margins = (found["auc"] - found[rival]).to_numpy()
        figures[name] = float(margins.mean())
        if bounds := interval(margins, readers=found["user_id"].to_list(), articles=(), seed=seed):
            figures[f"{name}_low"], figures[f"{name}_high"] = bounds
    notes = []
    if compared < readers:
        notes.append(
            f"Click AUC leaves out {readers - compared} of {readers} readers, "
            "who opened every held-out article that they met."
        )
    if (click_scores["outcome"] == "unopened").any():
        notes.append(
            "No held-out article was skipped, so click AUC sets clicks against articles that the reader "
            "did not open, and may never have seen."
        )
    return rounded(figures), notes


class Slate(NamedTuple):
    user_id: str
    history: list[str]
    candidates: list[str]
    clicked: np.ndarray  # [candidates], bool
    popularity: np.ndarray  # [candidates]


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
    if bounds := interval(margins, readers=[slate.user_id for slate in slates], articles=(), seed=seed):
        figures["over_popularity_low"], figures["over_popularity_high"] = bounds
    return figures


def _shared(worth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each candidate's `worth` by rank, best first, averaged over the ranks of those that it ties with."""
    _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    return (np.add.reduceat(worth, sizes.cumsum() - sizes) / sizes)[tie]
