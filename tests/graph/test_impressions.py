from datetime import datetime

import polars as pl
import pytest

from perducer_core.graph.impressions import held_out_impressions


def impressions(rows, asked):
    events = pl.DataFrame(
        [(user, doc, action, day and datetime(2024, 1, day)) for user, doc, action, day in rows],
        {"user_id": pl.String, "doc_id": pl.String, "action": pl.String, "time": pl.Datetime("us")},
        orient="row",
    )
    queries = pl.DataFrame(asked, ["user_id", "doc_id"], orient="row").with_columns(
        fold=0, split=pl.lit("test")
    )
    found = held_out_impressions(events, queries)
    return {(user, doc): (outcome, share) for _, _, user, doc, outcome, share in found.iter_rows()}


def test_popularity_counts_only_what_other_readers_did_before():
    rows = [
        ("a", "x", "click", 1),
        ("b", "x", "click", 1),
        ("stranger", "x", "skip", 2),
        ("c", "x", "skip", 3),
        ("c", "y", "skip", 3),
        ("c", "y", "click", 4),
        ("c", "trained on", "click", 1),
    ]
    assert impressions(rows, [("a", "x"), ("b", "x"), ("c", "y")]) == {
        ("a", "x"): ("click", 1 / 2),
        ("b", "x"): ("click", 1 / 2),
        ("c", "x"): ("skip", pytest.approx(3 / 5)),
        ("c", "y"): ("click", 1 / 2),
    }


def test_without_times_popularity_leaves_the_reader_out():
    rows = [("a", "x", "click", None), ("b", "x", "click", None), ("c", "x", "skip", None)]
    assert impressions(rows, [("a", "x"), ("c", "x")]) == {
        ("a", "x"): ("click", 2 / 4),
        ("c", "x"): ("skip", 3 / 4),
    }


def test_without_skips_unopened_articles_stand_in():
    clicks = [(user, doc) for user, docs in {"a": "uvw", "b": "xyz"}.items() for doc in docs]
    found = impressions([(*pair, "click", None) for pair in clicks], clicks)
    unopened = {pair: share for pair, (outcome, share) in found.items() if outcome == "unopened"}
    assert found.keys() - unopened.keys() == set(clicks)
    assert {user for user, _ in unopened} == {"a", "b"}
    assert list(unopened.values()) == pytest.approx([2 / 3] * len(unopened))
