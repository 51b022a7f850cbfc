import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from perducer_core.metrics.clicks import click_figures
from perducer_core.report.verdict import verdict


def click_scores(readers=12, outcome="skip"):
    random = np.random.default_rng(0)
    clicked = np.tile([True, False, False, True, False, False], readers)
    return pl.DataFrame(
        {
            "fold": 0,
            "user_id": np.repeat([f"u{number}" for number in range(readers)], 6),
            "outcome": np.where(clicked, "click", outcome),
            "own": 2 * clicked + random.normal(size=len(clicked)),
            "swapped": random.normal(size=len(clicked)),
            "popularity": random.integers(3, size=len(clicked)),  # with ties
        }
    )


def test_each_auc_is_the_mean_of_scikit_learns_over_readers():
    table = click_scores()
    figures, notes = click_figures(table, seed=0)
    for name, column in {"auc": "own", "auc_swapped": "swapped", "auc_popularity": "popularity"}.items():
        areas = [
            roc_auc_score(rows["outcome"] == "click", rows[column]) for rows in table.partition_by("user_id")
        ]
        assert figures[name] == pytest.approx(np.mean(areas), abs=1e-4)
    assert figures["over_swapped"] == pytest.approx(figures["auc"] - figures["auc_swapped"], abs=2e-4)
    assert 0 < figures["over_swapped_low"] < figures["over_swapped"] < figures["over_swapped_high"]
    assert notes == []


def test_what_is_left_out_or_stands_in_is_said():
    table = click_scores(outcome="unopened").filter(
        (pl.col("user_id") != "u0") | (pl.col("outcome") == "click")
    )
    _, notes = click_figures(table, seed=0)
    assert "1 of 12 readers" in notes[0] and "may never have seen" in notes[1]


def test_one_reader_has_no_other_to_be_compared_with():
    figures, (note,) = click_figures(click_scores(readers=1), seed=0)
    assert figures == {} and "undefined" in note


def test_the_verdict_on_clicks_alone_claims_nothing_of_the_summaries():
    found = verdict({"perducer": {}, "noise": {}, "clicks": click_figures(click_scores(), seed=0)[0]})
    assert found.headline == "This run cannot measure personalization."
    assert [finding.answer for finding in found.findings] == ["yes", "yes"]
