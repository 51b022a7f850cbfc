"""Whether a history tells which held-out articles its reader will open: AUC, MRR and nDCG."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from perducer_core.metrics.bootstrap import estimate
from perducer_core.metrics.scoring import rounded

_RIVALS = ("similarity", "swapped", "popularity")
MARGINS = (*(f"over_{rival}" for rival in _RIVALS), "skips_over_similarity", "cue_gain")


def click_figures(click_scores: pl.DataFrame, *, seed: int) -> tuple[dict[str, float], list[str]]:
    """Means of each reader's own figures, from a CLICK_SCORES table, and notes on what they leave out."""
    if click_scores.is_empty():
        return {}, []
    readers = click_scores["user_id"].n_unique()
    drawn, skips = (reader_aucs(click_scores, against=outcome) for outcome in ("unopened", "skip"))
    compared = drawn["user_id"].n_unique()
    if compared < 2:
        return {}, [
            "Click AUC is undefined: it needs two readers who opened some held-out articles but not all."
        ]

    def margin(name: str, table: pl.DataFrame, own: str, rival: str) -> dict[str, float]:
        margins = (table[own] - table[rival]).to_numpy()
        return estimate(name, margins, readers=table["user_id"].to_list(), articles=(), seed=seed)

    figures = {"auc": _mean(drawn, "own"), **{f"auc_{rival}": _mean(drawn, rival) for rival in _RIVALS}}
    for rival in _RIVALS:
        figures |= margin(f"over_{rival}", drawn, "own", rival)
    if skips.height:
        figures |= {"auc_skips": _mean(skips, "own"), "auc_skips_similarity": _mean(skips, "similarity")}
        figures |= margin("skips_over_similarity", skips, "own", "similarity")
    if (cued := click_scores.drop_nulls("cue_nearness")).height:
        figures["cue_nearness"] = _mean(cued, "cue_nearness")
        figures |= margin("cue_gain", cued, "cue_nearness", "cue_nearness_swapped")
    notes = [
        f"Click AUC sets the clicks of {compared:,} readers against drawn articles that they did not open, "
        "and may never have seen."
        + (
            f" For {skips['user_id'].n_unique():,} of them, auc_skips uses real skips."
            if skips.height
            else ""
        )
    ]
    if compared < readers:
        notes.append(
            f"It leaves out {readers - compared} of {readers} readers, who opened all that was drawn."
        )
    return rounded(figures), notes


def reader_aucs(click_scores: pl.DataFrame, *, against: str) -> pl.DataFrame:
    """Each reader's AUC under each score, by the Mann-Whitney statistic, in which a tie counts for half."""
    clicked = pl.col("outcome") == "click"
    clicks, others = clicked.sum().cast(pl.Float64), (~clicked).sum()
    ranks = pl.col("own", *_RIVALS).rank("average").filter(clicked).sum()
    return (
        click_scores.filter(clicked | (pl.col("outcome") == against))
        .filter((clicked.any() & ~clicked.all()).over("fold", "user_id"))
        .group_by("fold", "user_id")
        .agg((ranks - clicks * (clicks + 1) / 2) / (clicks * others))
        .sort("user_id", "fold")
    )


def _mean(table: pl.DataFrame, column: str) -> float:
    return float(table[column].to_numpy().mean())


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
    readers = [slate.user_id for slate in slates]
    return figures | estimate("over_popularity", margins, readers=readers, articles=(), seed=seed)


def _shared(worth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each candidate's `worth` by rank, best first, averaged over the ranks of those that it ties with."""
    _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    return (np.add.reduceat(worth, sizes.cumsum() - sizes) / sizes)[tie]
