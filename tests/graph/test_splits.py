from datetime import datetime, timedelta

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import DatasetSettings
from perducer_core.graph.build import permute_readers
from perducer_core.graph.documents import near_copies
from perducer_core.graph.splits import split_as_pens, split_by_document


def events_table(rows):
    """From (user, document, action, day or None, partition) rows."""
    rows = [
        (user, doc, action, day and datetime(2024, 1, 1) + timedelta(day), text, partition)
        for user, doc, action, day, partition in rows
        for text in [f"{user} on {doc}" if action == "summarize" else None]
    ]
    table = pl.DataFrame(rows, tables.EVENTS, orient="row")
    return table.sort("user_id", "time", nulls_last=True, maintain_order=True)


def summaries(readers_by_day):
    return events_table(
        (user, f"d{day}", "summarize", day, None)
        for day, readers in readers_by_day.items()
        for user in readers
    )


logs = st.lists(
    st.tuples(
        st.sampled_from("abcd"),
        st.integers(0, 11).map(str),
        st.sampled_from(["click", "skip", "summarize", "summarize"]),
        st.none() | st.integers(1, 9),
        st.none(),
    ),
    min_size=20,
    unique_by=lambda row: row[:3],
).map(events_table)


@pytest.mark.slow
@given(logs, st.sampled_from([1, 2]))
def test_nothing_held_out_is_trained_on_or_seen_early(events, folds):
    assume(events.filter(action="summarize")["doc_id"].n_unique() >= 6)
    for split in split_by_document(events, DatasetSettings(folds=folds)):
        test, validation = (
            set(split.queries.filter(split=name)["doc_id"]) for name in ("test", "validation")
        )
        assert test and validation and not test & validation
        assert not set(split.training["doc_id"]) & (test | validation)
        written = events.filter(pl.col("doc_id").is_in(test | validation), action="summarize")
        assert sorted(split.queries["reference"]) == sorted(written["summary"])
        assert not set(split.history["summary"]) & set(written["summary"])
        for query in split.queries.iter_rows(named=True):
            asked_at = written.filter(summary=query["reference"])["time"][0]
            times = split.history.filter(user_id=query["user_id"])["time"].to_list()
            earlier = [time for time in times if asked_at is None or (time and time < asked_at)]
            assert times[: query["history_length"]] == earlier


def test_the_latest_documents_with_two_readers_go_first():
    (split,) = split_by_document(summaries({1: "ab", 2: "ab", 3: "ab", 4: "a"}), DatasetSettings())
    assert split.queries.select("split", "user_id", "doc_id", "history_length").rows() == [
        ("validation", "a", "d2", 1),
        ("test", "a", "d3", 1),
        ("validation", "b", "d2", 1),
        ("test", "b", "d3", 1),
    ]


def test_a_cap_takes_whole_documents():
    events = summaries({1: "a", 2: "a", 3: "ab", 4: "abc", 5: "abc"})
    (split,) = split_by_document(events, DatasetSettings(test_share=0.6, max_test_queries=5))
    assert sorted(split.queries.filter(split="test")["doc_id"]) == ["d3", "d3", "d5", "d5", "d5"]


def test_folds_test_every_summary_once():
    events = summaries(dict.fromkeys(range(1, 11), "ab"))
    splits = split_by_document(events, DatasetSettings(folds=3))
    tested = pl.concat(split.queries.filter(split="test") for split in splits)
    assert sorted(tested["reference"]) == sorted(events["summary"])


def test_too_few_documents_are_refused():
    with pytest.raises(PerDucerError, match="only 2 documents"):
        split_by_document(summaries({1: "ab", 2: "ab"}), DatasetSettings())


def test_pens_keeps_fifty_pairs_as_history_and_trains_on_no_test_user():
    rows = [("t", "d0", "click", None, "test")] + [
        ("t", f"d{n}", "summarize", None, "test") for n in range(1, 54)
    ]
    rows += [
        ("u", "d1", "click", 1, "train"),
        ("v", "d2", "click", 1, "valid"),
        ("v", "d3", "click", 2, "valid"),
    ]
    (split,) = split_as_pens(events_table(rows), DatasetSettings())
    assert split.queries.rows() == [
        *(("test", "t", f"d{n}", 51, f"t on d{n}") for n in (51, 52, 53)),
        ("validation", "v", "d3", 1, None),
    ]
    assert split.training["user_id"].to_list() == ["u"]
    assert split.history["summary"].count() == 50
    with pytest.raises(PerDucerError, match="split: document"):
        split_as_pens(events_table(rows[:20]), DatasetSettings())


def test_permuting_readers_keeps_each_documents_readers_and_summaries():
    events = summaries(dict.fromkeys(range(1, 61), "abc"))
    dealt = permute_readers(events, seed=0)
    for columns in (["doc_id", "user_id"], ["doc_id", "summary"]):
        assert sorted(dealt.select(columns).rows()) == sorted(events.select(columns).rows())
    still_own = dealt.select(pl.col("summary").str.starts_with(pl.col("user_id")).mean()).item()
    assert 0.2 < still_own < 0.47  # A third, by chance.
    assert dealt.equals(permute_readers(events, seed=0)) and not dealt.equals(permute_readers(events, seed=1))


def test_a_near_copy_of_a_held_out_document_is_neither_trained_on_nor_remembered():
    def body(*numbers):
        return " ".join(f"This is sentence {n}, which is long enough to be compared." for n in numbers)

    bodies = {
        "d1": body(1, 2, 3),
        "d2": body(3, 4, 5),
        "d3": "Short.",
        "d4": "Short.",
        "d5": body(0, 1, 2, 9),
    }
    copies = near_copies(pl.DataFrame({"doc_id": list(bodies), "body": list(bodies.values())})).rows()
    assert copies == [("d1", "d5"), ("d5", "d1")]
    (split,) = split_by_document(
        summaries(dict.fromkeys(range(1, 6), "ab")), DatasetSettings(), copies=copies
    )
    assert set(split.queries["doc_id"]) == {"d4", "d5"}
    assert set(split.training["doc_id"]) == set(split.history["doc_id"]) == {"d2", "d3"}


def test_copies_that_leave_nothing_to_train_on_are_refused():
    with pytest.raises(PerDucerError, match="Remove the duplicates"):
        split_by_document(summaries(dict.fromkeys((1, 2, 3), "ab")), DatasetSettings(), copies=[("d2", "d1")])


def test_caps_choose_among_the_readers_who_have_such_events():
    rows = [("t", f"d{n}", "summarize", None, "test") for n in range(51)]
    rows += [(f"u{n}", "d1", "click", 1, "train") for n in range(9)]
    rows += [(f"v{n}", "d2", "click" if n < 3 else "skip", 1, "valid") for n in range(30)]
    caps = DatasetSettings(max_training_users=4, max_validation_queries=2)
    (split,) = split_as_pens(events_table(rows), caps)
    assert split.training["user_id"].n_unique() == 4
    assert split.queries.filter(split="validation").height == 2
    assert set(split.history["user_id"]) == set(split.queries["user_id"])


def test_a_cap_on_a_log_of_clicks_keeps_many_documents_and_few_readers():
    rows = [
        (f"u{reader}", f"d{day}", "click" if (reader + day) % 3 else "skip", day, None)
        for reader in range(100)
        for day in range(1, 41)
    ]
    settings = DatasetSettings(max_test_queries=30, max_validation_queries=12)
    (split,) = split_by_document(events_table(rows), settings)
    test = split.queries.filter(split="test")
    assert (test.height, test["user_id"].n_unique(), split.queries.height) == (30, 10, 42)
    assert test["doc_id"].n_unique() >= 4
    assert set(split.training["doc_id"]) == {f"d{day}" for day in range(1, 29)}
