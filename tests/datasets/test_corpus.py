from collections import Counter
from datetime import datetime
from itertools import product

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.tables import DOCUMENTS, EVENTS
from perducer_core.datasets.corpus import CODED_EVENTS, clean

MONDAY, TUESDAY = datetime(2020, 6, 1), datetime(2020, 6, 2)


def cleaned(events):
    documents = pl.DataFrame(
        [("b", None, " Bees "), ("e", "", "\n"), ("a", " A ", ""), ("a", " A ", "Ants"), ("b", "", "Again")],
        schema=["doc_id", "title", "body"],
        orient="row",
    )
    table = pl.DataFrame([(*event, None) for event in events], schema=EVENTS, orient="row")
    return clean("pens", documents, [table], Counter())


def test_documents_are_stripped_filled_and_sorted():
    corpus = cleaned([])
    assert corpus.documents.rows() == [("a", "A", "Ants", ""), ("b", "", "Bees", "")]
    assert corpus.dropped == {"duplicate_document": 1, "empty_body": 2}
    assert (corpus.documents.schema, corpus.events.schema) == (DOCUMENTS, CODED_EVENTS)


def test_each_dropped_event_has_its_reason():
    corpus = cleaned(
        [
            ("u", "z", "click", None, None),
            ("u", "e", "click", None, None),
            ("u", "a", "summarize", None, "  "),
            ("u", "a", "summarize", None, " first "),
            ("u", "a", "summarize", None, "first"),
            ("u", "a", "summarize", None, "second"),
        ]
    )
    assert corpus.events["summary"].to_list() == ["first"]
    assert corpus.dropped == {
        "duplicate_document": 1,
        "duplicate_event": 1,
        "empty_body": 2,
        "empty_summary": 1,
        "event_on_empty_document": 1,
        "event_on_unknown_document": 1,
        "repeated_summary": 1,
    }


def event(user, doc, action, time, text):
    return user, doc, action, time, text if action == "summarize" else None


CHOICES = ["uv", "abez", ["click", "skip", "summarize"], [MONDAY, TUESDAY, None], ["", "x", "y"]]


@given(st.lists(st.builds(event, *map(st.sampled_from, CHOICES)), max_size=60))
def test_cleaning_agrees_with_a_plain_loop_and_counts_every_event(events):
    firsts = {}
    for user, doc, action, time, summary in events:
        if doc in "ab" and summary != "":
            key = (user, doc) if action == "summarize" else (user, doc, action, time)
            firsts.setdefault(key, (user, doc, action, time, summary))
    expected = sorted(firsts.values(), key=lambda row: (row[0], row[3] or datetime.max))

    corpus = cleaned(events)
    assert corpus.events.drop("partition").rows() == expected
    assert sum(corpus.dropped.values()) - 3 == len(events) - len(expected)  # 3 are documents


def test_a_large_shard_is_cleaned_in_pieces_with_the_same_result(monkeypatch):
    events = [event(f" u{n * 7 % 11}", *choice) for n, choice in enumerate(list(product(*CHOICES[1:])) * 2)]
    whole = cleaned(events)
    monkeypatch.setattr("perducer_core.datasets.corpus._PIECE_EVENTS", 40)
    pieces = cleaned(events)
    assert pieces.events.n_chunks() > 1
    assert pieces.events.rows() == whole.events.rows() and pieces.dropped == whole.dropped
