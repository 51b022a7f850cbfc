from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from perducer_core.core import tables
from perducer_core.core.settings import DatasetSettings
from perducer_core.datasets.load import read_dataset
from perducer_core.graph import impressions as slates
from perducer_core.graph.build import build_graph, cross_domains
from perducer_core.graph.impressions import held_out_impressions
from perducer_core.graph.splits import Split

SAMPLE = Path(__file__).parents[2] / "data/raw/sample"


def log(*visits, partition=None):
    """From (user, day or None, clicked, skipped), with a letter for each document."""
    rows = [
        (user, doc, action, day and datetime(2024, 1, 1) + timedelta(day), None, partition)
        for user, day, clicked, skipped in visits
        for action, docs in (("click", clicked), ("skip", skipped))
        for doc in docs
    ]
    return pl.DataFrame(rows, tables.EVENTS, orient="row")


def listed(table):
    """(user, history length, clicked, others) for each slate."""
    clicked = pl.col("outcome") == "click"
    found = table.group_by("split", "slate", "user_id", "history_length", maintain_order=True).agg(
        clicked=pl.col("doc_id").filter(clicked).str.join(),
        others=pl.col("doc_id").filter(~clicked).str.join(),
    )
    return found.drop("split", "slate").rows()


def held_out(events, docs):
    asked = events.filter(pl.col("doc_id").is_in(list(docs))).with_columns(fold=0, split=pl.lit("test"))
    history = events.filter(pl.col("time").is_not_null() | ~pl.col("doc_id").is_in(list(docs)))
    return slates.document_slates(
        held_out_impressions(events, asked), events, Split(events, history, asked, asked)
    )


def test_a_slate_is_what_was_shown_at_one_time_and_follows_only_earlier_events():
    events = log(("u", 1, "a", "b"), ("u", 2, "cv", "w"), ("u", 3, "", "q"), ("u", 4, "x", "yz"))
    assert listed(held_out(events, "qvwxyz")) == [("u", 2, "v", "w"), ("u", 6, "x", "yz")]


def test_where_nothing_shares_a_time_a_readers_articles_are_one_slate():
    apart = log(("u", 1, "a", ""), ("u", 2, "", "x"), ("u", 3, "y", ""), ("u", 4, "b", ""), ("u", 5, "", "z"))
    assert listed(held_out(apart, "xyz")) == [("u", 1, "y", "xz")]
    assert listed(held_out(apart.with_columns(time=pl.lit(None, pl.Datetime)), "xyz")) == [
        ("u", 2, "y", "xz")
    ]


def test_without_skips_unopened_articles_fill_the_slate():
    found = held_out(log(("u", 1, "a", ""), ("u", 2, "wx", ""), ("v", 3, "yz", "")), "wxyz")
    assert [row[:3] for row in listed(found)] == [("u", 1, "wx"), ("v", 0, "yz")]
    assert set(found["outcome"]) == {"click", "unopened"}


def test_caps_leave_each_slate_a_click_and_a_skip(monkeypatch):
    monkeypatch.setattr(slates, "MAX_SLATES", 2)
    monkeypatch.setattr(slates, "MAX_CANDIDATES", 4)
    events = log(*((user, day, *docs) for user in "uvw" for day, docs in [(1, ("abcde", "fgh"))]))
    assert [(len(clicked), len(others)) for *_, clicked, others in listed(held_out(events, "abcdefgh"))] == [
        (2, 2)
    ] * 2


def test_pens_divides_its_validation_readers_and_ignores_their_listed_history():
    training = log(("s", 1, "y", ""), ("t", 1, "x", "y"), ("u", 1, "p", "q"), partition="train")
    valid = log(("u", 2, "a", ""), ("u", 3, "x", "yq"), ("v", 4, "y", "x"), partition="valid")
    history = pl.concat([training.filter(user_id="u"), valid])
    found = slates.pens_slates(Split(training, history, None, None))
    assert sorted(listed(found)) == [("u", 3, "x", "qy"), ("v", 0, "y", "x")]
    assert found.select("split", "user_id").n_unique() == found["split"].n_unique() == 2
    # Before v came, t and u had opened x and skipped y. The click by s is in no impression.
    assert found.filter(user_id="v")["popularity"].to_list() == [3 / 4, 1 / 4]
    assert slates.pens_slates(Split(training, history.filter(action="click"), None, None)).is_empty()


@pytest.mark.parametrize("folds", [1, 2])
def test_the_samples_slates_are_held_out_and_unseen_in_their_histories(params, folds):
    dataset = DatasetSettings(split="document", folds=folds)
    graph = build_graph(read_dataset(SAMPLE, dataset), dataset, params)
    assert graph.slates.select("fold", "split").n_unique() == 2 * folds
    if folds == 1:
        graph = cross_domains(graph, graph, prefix="other/")
        assert all(graph.slates["user_id"].str.starts_with("other/") == (graph.slates["split"] == "test"))
    assert graph.slates.join(graph.queries, on=["fold", "split", "doc_id"], how="anti").is_empty()
    histories = {(each.fold, each.user_id): each.events for each in graph.histories}
    for row in graph.slates.iter_rows(named=True):
        before = histories[row["fold"], row["user_id"]][: row["history_length"]]
        assert row["doc_id"] not in {event.doc_id for event in before}
