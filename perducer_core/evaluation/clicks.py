"""Click-versus-skip AUC: whether a history tells which held-out articles its reader will open."""

import numpy as np
import polars as pl

from perducer_core.evaluation.intervals import interval
from perducer_core.evaluation.scoring import rounded

_SCORES = {"auc": "own", "auc_swapped": "swapped", "auc_popularity": "popularity"}
MARGINS = {"over_swapped": "auc_swapped", "over_popularity": "auc_popularity"}


def click_figures(appeal: pl.DataFrame, *, seed: int) -> tuple[dict[str, float], list[str]]:
    """Means of each reader's own AUC, from an APPEAL table, and notes on what they leave out."""
    if appeal.is_empty():
        return {}, []
    readers = appeal["user_id"].n_unique()
    clicked = pl.col("outcome") == "click"
    clicks, others = clicked.sum().cast(pl.Float64), (~clicked).sum()

    def auc(score: str) -> pl.Expr:
        """By the Mann-Whitney statistic, in which a tie counts for half."""
        return (pl.col(score).rank("average").filter(clicked).sum() - clicks * (clicks + 1) / 2) / (
            clicks * others
        )

    found = (
        appeal.filter((clicked.any() & ~clicked.all()).over("fold", "user_id"))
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
    if (appeal["outcome"] == "unopened").any():
        notes.append(
            "No held-out article was skipped, so click AUC sets clicks against articles that the reader "
            "did not open, and may never have seen."
        )
    return rounded(figures), notes
