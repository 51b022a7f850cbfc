import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from perducer_core.metrics.clicks import click_figures
from perducer_core.report.verdict import verdict


def click_scores(readers=12):
    random = np.random.default_rng(0)
    outcomes = np.tile(["click", "unopened", "skip", "click", "unopened", "unopened"], readers)
    return pl.DataFrame(
        {
            "fold": 0,
            "user_id": np.repeat([f"u{number}" for number in range(readers)], 6),
            "outcome": outcomes,
            "own": 2 * (outcomes == "click") + random.normal(size=len(outcomes)),
            "swapped": random.normal(size=len(outcomes)),
            "similarity": random.normal(size=len(outcomes)),
            "popularity": random.integers(3, size=len(outcomes)),  # with ties
            "cue_nearness": [None, 0.3, None, None, None, None] * readers,
            "cue_nearness_swapped": [None, 0.1, None, None, None, None] * readers,
        }
    )


@pytest.mark.parametrize(
    ("name", "column", "against"),
    [
        ("auc", "own", "unopened"),
        ("auc_similarity", "similarity", "unopened"),
        ("auc_swapped", "swapped", "unopened"),
        ("auc_popularity", "popularity", "unopened"),
        ("auc_skips", "own", "skip"),
        ("auc_skips_similarity", "similarity", "skip"),
    ],
)
def test_each_auc_is_the_mean_of_scikit_learns_over_readers(name, column, against):
    readers = click_scores().filter(pl.col("outcome").is_in(["click", against])).partition_by("user_id")
    areas = [roc_auc_score(rows["outcome"] == "click", rows[column]) for rows in readers]
    assert click_figures(click_scores(), seed=0)[0][name] == pytest.approx(np.mean(areas), abs=1e-4)


def test_margins_are_paired_and_have_intervals():
    figures, _ = click_figures(click_scores(), seed=0)
    assert figures["over_similarity"] == pytest.approx(figures["auc"] - figures["auc_similarity"], abs=2e-4)
    assert 0 < figures["over_similarity_low"] < figures["over_similarity"] < figures["over_similarity_high"]
    assert (figures["cue_nearness"], figures["cue_gain"], figures["cue_gain_low"]) == (0.3, 0.2, 0.2)


def test_what_is_left_out_or_stands_in_is_said():
    table = click_scores().filter((pl.col("user_id") != "u0") | (pl.col("outcome") == "click"))
    figures, notes = click_figures(table.filter(pl.col("outcome") != "skip"), seed=0)
    assert "may never have seen" in notes[0] and "1 of 12 readers" in notes[1]
    assert "auc_skips" not in figures


def test_one_reader_has_no_other_to_be_compared_with():
    figures, (note,) = click_figures(click_scores(readers=1), seed=0)
    assert figures == {} and "undefined" in note


def test_the_verdict_on_clicks_alone_claims_nothing_of_the_summaries():
    found = verdict({"clicks": click_figures(click_scores(), seed=0)[0]})
    assert found.headline == "Histories predict clicks. Only a live test can tell whether the headlines help."
    assert [finding.answer for finding in found.findings] == ["yes"] * 4


def test_the_verdict_on_clicks_says_if_the_cues_may_not_be_personal():
    figures = click_figures(click_scores(), seed=0)[0] | {"cue_gain_low": -0.01}
    assert "keyphrases are not shown to be personal" in verdict({"clicks": figures}).headline
