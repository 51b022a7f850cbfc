import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from perducer_core.evaluation.metrics.clicks import click_figures, ranking_figures, reader_aucs
from perducer_core.evaluation.report.verdict import verdict


def click_scores(readers=12):
    random = np.random.default_rng(0)
    outcomes = np.tile(["click", "unopened", "skip", "click", "unopened", "unopened"], readers)
    return pl.DataFrame(
        {
            "fold": 0,
            "user_id": np.repeat([f"u{number}" for number in range(readers)], 6),
            "outcome": outcomes,
            "slate": [1, None, 1, 1, None, None] * readers,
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
        ("auc_popularity", "popularity", "skip"),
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
    assert not figures.keys() & {"auc_skips", "auc_popularity", "over_popularity"}
    _, popularity, *_ = verdict({"clicks": figures}).findings
    assert popularity.answer == "unknown" and "cannot be answered" in popularity.evidence


def test_one_reader_has_no_other_to_be_compared_with():
    figures, (note,) = click_figures(click_scores(readers=1), seed=0)
    assert figures == {} and "undefined" in note


def test_a_recommender_gets_perducers_figures_for_the_scores_that_it_has():
    ours, _ = click_figures(click_scores(), seed=0)
    theirs, _ = click_figures(
        click_scores().select("fold", "user_id", "outcome", "slate", "own", "popularity"), seed=0
    )
    assert theirs.items() < ours.items()
    margin = {"over_popularity", "over_popularity_low", "over_popularity_high"}
    assert theirs.keys() == {"auc", "auc_popularity", "auc_skips", "impressions", *margin}


def test_an_order_can_be_judged_within_each_impression():
    rows = [(1, "click", 2), (1, "skip", 1), (2, "click", 4), (2, "skip", 3), (3, "skip", 0)]
    rows += [(None, "click", 0), (None, "skip", 9)]  # They have no time, and so are in no impression.
    table = pl.DataFrame(rows, ["slate", "outcome", "own"], orient="row").with_columns(
        fold=0, user_id=pl.lit("u")
    )
    assert reader_aucs(table, against="skip", within=["slate"]).select("slate", "own").rows() == [
        (1, 1),
        (2, 1),
    ]
    assert reader_aucs(table, against="skip")["own"].to_list() == pytest.approx([5.5 / 12])


def test_mrr_and_ndcg_by_hand():
    """Reader a's clicks come 1st and 4th. Reader b's tie for 1st, and come 3rd. Skips do not count."""
    outcomes = ["unopened", "click", "unopened", "click", "skip"]
    own = [0.5, 0.9, 0.4, 0.1, 1.0, 0.9, 0.9, 0.4, 0.5, 1.0]
    table = pl.DataFrame({"fold": 0, "user_id": [*"aaaaabbbbb"], "outcome": outcomes * 2, "own": own})
    first, second, third, fourth = 1 / np.log2([2, 3, 4, 5])
    ndcg = (first + fourth + (first + second) / 2 + third) / (first + second) / 2
    mrr = ((1 + 1 / 4) / 2 + ((1 + 1 / 2) / 2 + 1 / 3) / 2) / 2
    assert ranking_figures(table) == pytest.approx({"mrr": mrr, "ndcg_5": ndcg, "ndcg_10": ndcg})


def test_ndcg_counts_only_its_first_places():
    outcomes = ["unopened"] * 6 + ["click"]
    table = pl.DataFrame({"fold": 0, "user_id": "a", "outcome": outcomes, "own": range(7, 0, -1)})
    assert ranking_figures(table) == pytest.approx({"mrr": 1 / 7, "ndcg_5": 0, "ndcg_10": 1 / 3})


def test_clicks_are_never_set_against_another_visits_skips():
    """Each reader's scores are right within a visit, and the other way round between their two."""
    rows = [(1, "click", 2), (1, "skip", 1), (2, "skip", 3), (None, "click", 0), (None, "unopened", 0)]
    table = pl.DataFrame(rows, ["slate", "outcome", "own"], orient="row").join(
        pl.DataFrame({"user_id": ["a", "b"], "fold": 0}), how="cross"
    )
    figures, _ = click_figures(table.with_columns(popularity=-pl.col("own")), seed=0)
    assert [figures[name] for name in ("auc_skips", "auc_popularity", "impressions")] == [1, 0, 2]


def changed(**bounds):
    figures = click_figures(click_scores(), seed=0)[0]
    for name, (low, high) in bounds.items():
        figures |= {name: (low + high) / 2, f"{name}_low": low, f"{name}_high": high}
    return verdict({"clicks": figures})


def test_the_verdict_on_clicks_alone_claims_nothing_of_the_summaries_or_of_learnt_cues():
    headline, findings = changed(skips_over_similarity=(0.1, 0.2))
    assert headline.startswith("Yes: histories predict clicks") and "Training adds" in headline
    assert [(finding.topic, finding.answer) for finding in findings] == [("Clicks", "yes")] * 4
    assert "are not learnt" in findings[3].evidence


@pytest.mark.parametrize(
    ("bounds", "phrase"),
    [
        ({"over_swapped": (-0.1, 0.1)}, "No: readers' histories are not shown"),
        ({"over_popularity": (-0.2, -0.1)}, "a most-read list predicts them better"),
        ({"over_popularity": (-0.005, 0.005)}, "no better than a most-read list"),
        ({"over_popularity": (-0.05, 0.05)}, "not shown to beat a most-read list"),
        ({"over_similarity": (-0.05, 0.05)}, "Training is not shown to add"),
        ({"skips_over_similarity": (-0.05, 0.05)}, "not shown against real skips"),
        ({"skips_over_similarity": (-0.05, -0.01)}, "Plain likeness does better"),
    ],
)
def test_the_verdict_on_clicks_can_say_no(bounds, phrase):
    assert phrase in changed(**bounds).headline
