from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from perducer_core.core import tables
from perducer_core.core.settings import DatasetSettings
from perducer_core.datasets.load import read_dataset
from perducer_core.graph.build import build_graph, cross_domains
from perducer_core.graph.impressions import click_test, pens_click_test
from perducer_core.graph.splits import Split

SAMPLE = Path(__file__).parents[2] / "data/raw/sample"
MET = pl.col("outcome") != "unopened"


def log(*visits, partition=None):
    """From (user, day or None, clicked, skipped), with a letter for each document."""
    rows = [
        (user, doc, action, day and datetime(2024, 1, 1) + timedelta(day), None, partition)
        for user, day, clicked, skipped in visits
        for action, docs in (("click", clicked), ("skip", skipped))
        for doc in docs
    ]
    return pl.DataFrame(rows, tables.EVENTS, orient="row")


def held_out(events, docs, *, readers=None):
    """The test of these readers, or of all, on these documents."""
    on_docs = pl.col("doc_id").is_in(list(docs))
    asked = events.filter(on_docs, pl.col("user_id").is_in(list(readers or events["user_id"])))
    history = events.filter(pl.col("time").is_not_null() | ~on_docs).sort("user_id", "time")
    return click_test(events, Split(events, history, None, asked.with_columns(split=pl.lit("test"))), fold=0)


def met(table, *columns):
    return table.filter(MET).select("user_id", "doc_id", *columns).rows()


def test_popularity_is_from_earlier_visits_that_say_what_was_shown():
    """Both who were shown x opened it, and neither y. The clicks on z come with no skip, or later."""
    earlier = [("a", 1, "x", "y"), ("b", 1, "x", "y"), *((user, 1, "z", "") for user in "pqr")]
    events = log(*earlier, ("c", 2, "y", "xz"), *((user, 3, "z", "y") for user in "stu"))
    found = held_out(events, "xyz", readers="ac").filter(MET)
    assert found.filter(user_id="a")["popularity"].to_list() == [0, 0]
    x, y, z = found.filter(user_id="c")["popularity"]
    assert x > 0 == y == z


@pytest.mark.parametrize("visit", [("a", None, "x", "y"), ("a", 1, "xy", "")])
def test_without_times_or_skips_there_are_no_impressions(visit):
    assert set(held_out(log(visit), "xy").select("slate", "popularity").rows()) == {(None, None)}


def test_unopened_articles_are_drawn_by_their_popularity():
    counts = {"o": 300, "h": 150, "n": 50}
    events = log(
        *((f"{doc}{number}", None, doc, "") for doc, count in counts.items() for number in range(count))
    )
    drawn = held_out(events, counts).filter(pl.col("user_id").str.starts_with("o"), ~MET)["doc_id"]
    assert set(drawn) == {"h", "n"}
    assert (drawn == "h").mean() == pytest.approx(0.75, abs=0.04)


def test_a_history_stops_before_the_time_at_which_its_reader_first_met_a_held_out_article():
    events = log(("a", 1, "o", ""), ("a", 2, "", "px"), ("a", 3, "y", ""), ("b", 1, "x", ""))
    assert set(held_out(events, "xy").select("user_id", "history_length").rows()) == {("a", 1), ("b", 0)}
    untimed = held_out(events.with_columns(time=pl.lit(None, pl.Datetime)), "xy")
    assert set(untimed.select("user_id", "history_length", "slate").rows()) == {
        ("a", 2, None),
        ("b", 0, None),
    }


def test_a_slate_is_one_visit_and_holds_nothing_drawn():
    events = log(
        ("u", 1, "a", "b"), ("u", 2, "", "w"), ("u", 2.01, "cv", ""), ("u", 4, "x", "y"), ("v", 4, "z", "")
    )
    found = held_out(events, "vwxyz")
    assert met(found, "slate") == [
        ("u", "v", 2),
        ("u", "w", 2),
        ("u", "x", 3),
        ("u", "y", 3),
        ("v", "z", None),
    ]
    assert set(found.filter(~MET)["slate"]) == {None}


def test_pens_divides_its_validation_readers_and_ignores_their_listed_history():
    training = log(("s", 1, "y", ""), ("t", 1, "x", "y"), ("u", 1, "p", "q"), partition="train")
    valid = log(("u", 2, "a", ""), ("u", 3, "x", "yq"), ("v", 4, "y", "x"), partition="valid")
    history = pl.concat([training.filter(user_id="u"), valid])
    found = pens_click_test(Split(training, history, None, None))
    assert sorted(met(found, "outcome", "history_length")) == [
        ("u", "q", "skip", 3),
        ("u", "x", "click", 3),
        ("u", "y", "skip", 3),
        ("v", "x", "skip", 0),
        ("v", "y", "click", 0),
    ]
    assert found.select("split", "user_id").n_unique() == found["split"].n_unique() == 2
    # Before v came, t and u had opened x and skipped y. The click by s is in no impression.
    x, y = found.filter(MET, user_id="v")["popularity"]
    assert x > 0 == y
    assert pens_click_test(Split(training, history.filter(action="click"), None, None)).is_empty()


@pytest.mark.parametrize("folds", [1, 2])
def test_the_samples_slates_are_held_out_and_unseen_in_their_histories(params, folds):
    dataset = DatasetSettings(split="document", folds=folds)
    graph = build_graph(read_dataset(SAMPLE, dataset), dataset, params)
    assert graph.slates.select("fold", "split").n_unique() == 2 * folds
    assert graph.impressions.is_empty()  # PerDucer is tested on the written summaries.
    if folds == 1:
        graph = cross_domains(graph, graph, prefix="other/")
        assert all(graph.slates["user_id"].str.starts_with("other/") == (graph.slates["split"] == "test"))
    assert graph.slates.join(graph.queries, on=["fold", "split", "doc_id"], how="anti").is_empty()
    histories = {(each.fold, each.user_id): each.events for each in graph.histories}
    for row in graph.slates.iter_rows(named=True):
        before = histories[row["fold"], row["user_id"]][: row["history_length"]]
        assert row["doc_id"] not in {event.doc_id for event in before}


def test_in_a_log_of_clicks_perducer_and_the_rivals_have_the_same_rows(params):
    dataset = DatasetSettings(split="document", withhold_summaries=True, max_training_users=2)
    graph = build_graph(read_dataset(SAMPLE, dataset), dataset, params)
    assert graph.impressions.height and graph.impressions.equals(graph.slates)
