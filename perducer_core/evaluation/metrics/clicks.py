"""Whether a history tells which held-out articles its reader will open: AUC, MRR and nDCG.

PerDucer's scores are a CLICK_SCORES table. A rival's recommender has only its `own` and `popularity` scores.
"""

from collections.abc import Sequence
from statistics import fmean

import polars as pl

from perducer_core.evaluation.metrics.bootstrap import estimate
from perducer_core.evaluation.metrics.scoring import rounded

_SCORES = ("own", "similarity", "swapped", "popularity")
MARGINS = (*(f"over_{control}" for control in _SCORES[1:]), "skips_over_similarity", "cue_gain")

_READER = ("fold", "user_id")
_CLICKED = pl.col("outcome") == "click"


def click_figures(click_scores: pl.DataFrame, *, seed: int) -> tuple[dict[str, float], list[str]]:
    """Means of each reader's own figures, and notes on what they leave out.

    Articles are drawn by their popularity, which would disarm it. So it is judged only within impressions.
    """
    if click_scores.is_empty():
        return {}, []
    readers = click_scores["user_id"].n_unique()
    drawn = reader_aucs(click_scores, against="unopened")
    impressions = reader_aucs(click_scores, against="skip", within=["slate"])
    skips = impressions.drop("slate").group_by(_READER, maintain_order=True).mean()
    compared = drawn["user_id"].n_unique()
    if compared < 2:
        return {}, [
            "Click AUC is undefined: it needs two readers who opened some held-out articles but not all."
        ]

    def margin(name: str, table: pl.DataFrame, own: str, control: str) -> dict[str, float]:
        margins = (table[own] - table[control]).to_numpy()
        return estimate(name, margins, readers=table["user_id"].to_list(), articles=(), seed=seed)

    figures = {"auc": _mean(drawn, "own")}
    for control in ("similarity", "swapped") if "similarity" in drawn else ():
        figures[f"auc_{control}"] = _mean(drawn, control)
        figures |= margin(f"over_{control}", drawn, "own", control)
    if skips.height:
        figures |= {"auc_skips": _mean(skips, "own"), "auc_popularity": _mean(skips, "popularity")}
        figures |= margin("over_popularity", skips, "own", "popularity")
    if skips.height and "similarity" in skips:
        figures["auc_skips_similarity"] = _mean(skips, "similarity")
        figures |= margin("skips_over_similarity", skips, "own", "similarity")
    if "cue_nearness" in click_scores and (cued := click_scores.drop_nulls("cue_nearness")).height:
        figures["cue_nearness"] = _mean(cued, "cue_nearness")
        figures |= margin("cue_gain", cued, "cue_nearness", "cue_nearness_swapped")
    notes = [
        f"Click AUC sets the clicks of {compared:,} readers against drawn articles that they did not open, "
        "and may never have seen."
    ]
    if compared < readers:
        notes.append(
            f"It leaves out {readers - compared} of {readers} readers, who opened all that was drawn."
        )
    return rounded(figures) | {"impressions": impressions.height}, notes


def reader_aucs(click_scores: pl.DataFrame, *, against: str, within: Sequence[str] = ()) -> pl.DataFrame:
    """Each reader's AUC under each score. `within=["slate"]` gives one for each of their impressions.

    This Mann-Whitney statistic equals scikit-learn's `roc_auc_score`, which takes over a millisecond for each
    reader and score, and so minutes for a large log.
    """
    groups, scores = [*_READER, *within], [name for name in _SCORES if name in click_scores]
    clicks, others = _CLICKED.sum().cast(pl.Float64), (~_CLICKED).sum()
    ranks = pl.col(scores).rank("average").filter(_CLICKED).sum()
    return (
        _contests(click_scores, against, groups)
        .group_by(groups)
        .agg((ranks - clicks * (clicks + 1) / 2) / (clicks * others))
        .sort("user_id", "fold", *within)
    )


def ranking_figures(click_scores: pl.DataFrame) -> dict[str, float]:
    """Means over the same readers and articles as `auc`. Tied articles share the worth of their places."""
    from sklearn.metrics import ndcg_score

    # As in MIND, every click's reciprocal rank counts, and not only the first one's.
    reciprocal = 1 / pl.col("own").rank("ordinal", descending=True).over(_READER)
    readers = (
        _contests(click_scores, "unopened", _READER)
        .with_columns(reciprocal=reciprocal)
        .with_columns(pl.col("reciprocal").mean().over(*_READER, "own"))
        .group_by(_READER, maintain_order=True)
        .agg("own", clicked=_CLICKED, mrr=pl.col("reciprocal").filter(_CLICKED).mean())
    )
    rankings = readers.select("clicked", "own").rows()
    return {"mrr": _mean(readers, "mrr")} | {
        f"ndcg_{k}": fmean(ndcg_score([clicked], [own], k=k) for clicked, own in rankings) for k in (5, 10)
    }


def _contests(click_scores: pl.DataFrame, against: str, groups: Sequence[str]) -> pl.DataFrame:
    """The clicks and the rows with the outcome `against`, in the groups that have both."""
    rows = click_scores.drop_nulls(groups).filter(_CLICKED | (pl.col("outcome") == against))
    return rows.filter((_CLICKED.any() & ~_CLICKED.all()).over(groups))


def _mean(table: pl.DataFrame, column: str) -> float:
    return float(table[column].to_numpy().mean())
