import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.graph.augmentation import describe, shuffled_copies, splice
from perducer_core.graph.documents import Document
from perducer_core.graph.surrogates import add_surrogates
from perducer_core.graph.trajectory import Event, Trajectory, read_trajectories, write_trajectories

RAIN = "Heavy rain and strong winds are forecast for the weekend."
GOAL = "The striker scored twice in the football cup final."
DOCUMENTS = {
    "mixed": Document("Town news", f"Good morning. {RAIN} {GOAL}", "news"),
    "storm": Document("Storm", "A storm brought floods, thunder and gales to the coast.", "news"),
    "match": Document("", "The football team won the league match with a late goal. Fans sang.", "sports"),
}

NO = st.just(False)
doc_ids = st.text("ab:", min_size=1, max_size=3)
events = st.builds(Event, st.sampled_from(["click", "skip"]), doc_ids, st.none(), NO, NO) | st.builds(
    Event, st.just("summarize"), doc_ids, st.text(min_size=1), st.booleans(), NO
)
pools = st.lists(st.lists(events, min_size=1, max_size=30), min_size=1, max_size=5).map(
    lambda paths: [Trajectory(0, f"u{number}", tuple(path)) for number, path in enumerate(paths)]
)


def clicks(names):
    return [Event("click", name) for name in names]


def test_triples_chain_from_the_user_node(tmp_path):
    path = (Event("skip", "a"), Event("summarize", "b", "Short"), Event("click", "c"))
    write_trajectories([Trajectory(0, "u", path)], tmp_path / "t.parquet")
    triples = pl.read_parquet(tmp_path / "t.parquet").select("head", "action", "tail").rows()
    summary = triples[2][2]
    assert summary.startswith("summary:")
    assert triples == [
        ("user:u", "skip", "doc:a"),
        ("doc:a", "summarize", "doc:b"),
        ("doc:b", "summGen", summary),
        (summary, "click", "doc:c"),
    ]


@pytest.mark.slow
@given(pool=pools, seed=st.integers(0, 9))
def test_shuffled_copies_are_stored_whole_with_every_pair_together(tmp_path_factory, params, pool, seed):
    copies = shuffled_copies(pool, params.augment.model_copy(update={"gap": 2}), seed=seed)
    path = tmp_path_factory.mktemp("pool") / "t.parquet"
    write_trajectories(pool + copies, path)
    assert read_trajectories(path) == pool + copies
    actions = pl.read_parquet(path)["action"].to_list()
    assert [action == "summarize" for action in [None, *actions]] == [
        a == "summGen" for a in [*actions, None]
    ]
    for copy in copies:
        original = next(each for each in pool if each.user_id == copy.user_id).events
        assert all(event.spliced or event == original[index] for index, event in enumerate(copy.events))
        borrowed = {event.doc_id for event in copy.events if event.spliced}
        assert borrowed and not borrowed & {event.doc_id for event in original if event.summary}


@given(pools, st.integers(2, 9))
def test_spans_hold_every_event_within_the_limit(pool, limit):
    path = pool[0].events
    parts = [path[start:stop] for start, stop in pool[0].spans(limit)]
    assert sum(parts, ()) == path
    assert all(0 < sum(event.steps for event in part) <= limit for part in parts)


def test_splicing_overwrites_keeps_the_gap_and_appends_the_rest():
    spliced = splice(clicks("abcdefghij"), [clicks("XY"), [], clicks("Z")], offset=1, gap=3)
    assert "".join(event.doc_id for event in spliced) == "aXYdefZhij"
    assert [event.spliced for event in spliced] == [event.doc_id.isupper() for event in spliced]


def test_surrogates_are_neutral_and_avoid_held_out_documents():
    path = Trajectory(0, "u", tuple(clicks(DOCUMENTS) * 10))
    result = add_surrogates(path, DOCUMENTS, exclude={"mixed"}, language="en", seed=0)
    assert {event for event in result.events if event.summary} == {
        Event("summarize", "storm", "Storm", surrogate=True),
        Event(
            "summarize", "match", "The football team won the league match with a late goal.", surrogate=True
        ),
    }


def test_statistics_worked_by_hand():
    pool = [
        Trajectory(0, "a", (*clicks(["mixed", "storm"]), Event("summarize", "match", "Won"))),
        Trajectory(0, "b", tuple(clicks(["storm"]))),
    ]
    assert describe(pool, DOCUMENTS) == {
        "trajectories": 2,
        "documents": 2,
        "summaries": 0.5,
        "mean_length": 2.5,
        "min_length": 1,
        "max_length": 4,
        "topic_shift_rate": 0.5,
        "topics": 1.5,
    }


def test_trajectories_are_written_and_read_in_parts_and_share_equal_events(tmp_path, monkeypatch):
    monkeypatch.setattr("perducer_core.graph.trajectory._ROWS", 2)
    monkeypatch.setattr("perducer_core.graph.trajectory._TRAJECTORIES", 2)
    path = (*clicks("a"), Event("summarize", "b", "Short"), *clicks("ca"))
    pool = [Trajectory(0, "u", path), Trajectory(0, "u", path), Trajectory(1, "v", path[1:])]
    write_trajectories(pool, tmp_path / "t.parquet")
    first, second, _ = stored = read_trajectories(tmp_path / "t.parquet")
    assert stored == pool
    assert first.events[0] is second.events[-1]


def test_no_trajectories_make_an_empty_table(tmp_path):
    write_trajectories([], tmp_path / "t.parquet")
    assert read_trajectories(tmp_path / "t.parquet") == []
