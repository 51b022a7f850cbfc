from datetime import datetime

import polars as pl
import pytest

from perducer_core.graph.impressions import click_test, held_out_impressions
from perducer_core.graph.splits import Split


def tables(rows, asked):
    events = pl.DataFrame(
        [(user, doc, action, day and datetime(2024, 1, day)) for user, doc, action, day in rows],
        {"user_id": pl.String, "doc_id": pl.String, "action": pl.String, "time": pl.Datetime("us")},
        orient="row",
    )
    queries = pl.DataFrame(asked, ["user_id", "doc_id"], orient="row").with_columns(
        fold=0, split=pl.lit("test")
    )
    return events, held_out_impressions(events, queries)


def impressions(rows, asked):
    met = tables(rows, asked)[1].filter(pl.col("outcome") != "unopened")
    return {(user, doc): (outcome, share) for _, _, user, doc, outcome, share in met.iter_rows()}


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


def test_unopened_articles_are_drawn_by_their_popularity():
    counts = {"own": 300, "hit": 150, "niche": 50}
    clicks = [(f"{doc}{number}", doc) for doc, count in counts.items() for number in range(count)]
    _, found = tables([(*pair, "click", None) for pair in clicks], clicks)
    drawn = found.filter(pl.col("user_id").str.starts_with("own"), outcome="unopened")["doc_id"]
    assert set(drawn) == {"hit", "niche"}
    assert (drawn == "hit").mean() == pytest.approx(0.75, abs=0.04)


def test_a_history_stops_before_the_time_at_which_its_reader_first_met_a_held_out_article():
    rows = [
        ("a", "old", "click", 1),
        ("a", "beside", "skip", 2),
        ("a", "x", "skip", 2),
        ("a", "y", "click", 3),
    ]
    events, found = tables([*rows, ("b", "x", "click", 1)], [("a", "y"), ("b", "x")])
    lengths = click_test(found, events, Split(events, events, None, None)).select("user_id", "history_length")
    assert set(lengths.rows()) == {("a", 1), ("b", 0)}
