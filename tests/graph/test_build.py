from collections import Counter
from datetime import datetime

import polars as pl
import pytest

from perducer_core.core import tables
from perducer_core.core.settings import DatasetSettings
from perducer_core.datasets.corpus import clean
from perducer_core.graph.build import build_graph
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import with_histories
from perducer_core.graph.surrogates import Picker, surrogate_references
from perducer_core.graph.trajectory import Event, Trajectory


def click_log(*, documents, readers, timed):
    """Every reader clicks every document, one a day."""
    texts = pl.DataFrame(
        [{"doc_id": f"d{n}", "title": f"Title {n}", "body": f"Body {n}."} for n in range(documents)]
    )
    events = [
        {
            "user_id": f"u{user}",
            "doc_id": f"d{n}",
            "action": "click",
            "time": datetime(2024, 1, n + 1) if timed else None,
        }
        for user in range(readers)
        for n in range(documents)
    ]
    return clean("logs", texts, [pl.DataFrame(events)], Counter())


@pytest.mark.parametrize("timed", [True, False])
def test_folds_of_a_click_log_test_every_click_once_and_train_on_surrogates(params, timed):
    graph = build_graph(click_log(documents=9, readers=4, timed=timed), DatasetSettings(folds=3), params)
    tested = graph.queries.filter(split="test")
    assert tested.height == tested.n_unique(["user_id", "doc_id"]) == 36
    assert graph.queries["surrogate"].all()
    assert graph.impressions.filter(split="test", outcome="click").height == 36
    assert graph.queries["reference"].equals(graph.queries["doc_id"].str.replace("d", "Title "))
    for fold in range(3):
        events = [event for each in graph.training if each.fold == fold for event in each.events]
        assert any(event.surrogate for event in events)
        assert not {event.doc_id for event in events} & set(graph.queries.filter(fold=fold)["doc_id"])
    for query in with_histories(graph.queries, graph.histories):
        seen = [event.doc_id for event in query.history]
        if timed:
            assert seen == [f"d{n}" for n in range(int(query.doc_id[1:]))]
        else:
            assert len(seen) == 5 and query.doc_id not in seen  # Three are tested, and one validates.


def test_the_smallest_log_fills_all_three_parts(params):
    graph = build_graph(click_log(documents=3, readers=1, timed=True), DatasetSettings(), params)
    assert graph.queries.select("split", "doc_id", "history_length").rows() == [
        ("validation", "d1", 1),
        ("test", "d2", 2),
    ]
    assert [event.doc_id for event in graph.training[0].events] == ["d0"]


def test_very_many_queries_bring_advice(params, monkeypatch, caplog):
    monkeypatch.setattr("perducer_core.graph.build._MANY_QUERIES", 3)
    build_graph(click_log(documents=3, readers=2, timed=True), DatasetSettings(), params)
    assert "4 queries" in caplog.text and "max_test_queries" in caplog.text


@pytest.mark.models
def test_only_a_surrogate_after_a_click_is_replaced_by_a_sentence(params):
    sentence = "The striker scored twice in the cup final."
    documents = {"a": Document("Cup", f"Good news. {sentence}"), "b": Document("", "Fans sang all night.")}
    histories = [Trajectory(0, "u", (Event("click", "b"),))]
    rows = [
        (0, 0, "test", "u", "a", 1, "Mine", False),
        (1, 0, "test", "u", "a", 0, "Cup", True),
        (2, 0, "test", "u", "a", 1, "Cup", True),
    ]
    picker = Picker(documents, histories, params, language="en")
    picked = surrogate_references(pl.DataFrame(rows, tables.QUERIES, orient="row"), histories, picker)
    assert picked.rows() == [(2, sentence)]


def test_a_capped_log_keeps_every_article_of_the_test_on_clicks(params):
    texts = pl.DataFrame(
        [{"doc_id": f"d{n}", "title": f"Title {n}", "body": f"Body {n}."} for n in range(60)]
    )
    events = [
        {"user_id": f"u{user}", "doc_id": f"d{n}", "action": "click"}
        for user in range(30)
        for n in range(user % 7, 60, 7)
    ]
    corpus = clean("logs", texts, [pl.DataFrame(events)], Counter())
    graph = build_graph(corpus, DatasetSettings(max_test_queries=1, max_validation_queries=1), params)
    drawn = set(graph.impressions["doc_id"]) - set(graph.queries["doc_id"])
    assert drawn and drawn <= set(graph.documents["doc_id"])
