"""Predictions in LaMP's own format, and the ROUGE that the benchmark reports."""

from statistics import fmean
from typing import Any

import polars as pl

from perducer_core.evaluation.metrics.scoring import rounded

_ROUGE = {"rouge_1": "rouge1", "rouge_l": "rougeL"}


def lamp_results(questions: pl.DataFrame, scores: pl.DataFrame) -> tuple[dict[str, Any], dict[str, float]]:
    """The contents of each part's file of predictions, and the figures, from a SCORES table.

    A question whose summary failed, or that was left out, gets an empty one, as LaMP needs them all.
    """
    from rouge_score.rouge_scorer import RougeScorer

    scorer = RougeScorer(list(_ROUGE.values()), use_stemmer=False)
    own = scores.filter(system="perducer").select("user_id", "doc_id", "summary", answered=True)
    rows = questions.join(own, on=["user_id", "doc_id"], how="left", maintain_order="left")
    files: dict[str, Any] = {}
    figures: dict[str, float] = {}
    for (part,), asked in rows.filter(pl.col("answered").any().over("part")).group_by(
        "part", maintain_order=True
    ):
        outputs = asked.select(id="question_id", output=pl.col("summary").fill_null(""))
        files[f"{part}_outputs.json"] = {"task": asked["task"][0], "golds": outputs.to_dicts()}
        prefix = "" if part == "dev" else f"{part}_"
        figures[f"{prefix}unanswered"] = asked["summary"].null_count()
        if not asked["gold"].null_count():
            found = list(map(scorer.score, asked["gold"], outputs["output"]))
            figures |= rounded(
                {prefix + name: fmean(each[kind].fmeasure for each in found) for name, kind in _ROUGE.items()}
            )
    return files, figures
