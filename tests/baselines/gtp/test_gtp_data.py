"""GTP's examples, supporting sentences, sampling and protocols, worked by hand."""

from dataclasses import replace

import numpy as np
import pytest

from perducer_core.baselines.gtp.data import (
    Example,
    Sampler,
    boosted,
    general_examples,
    inter_user,
    intra_user,
    own_summaries,
    pooled_summaries,
    pseudo_history,
    written_examples,
)
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event, Trajectory

RANDOM = Sampler("random", embed=None, drafts=None)


def clicks(doc_ids):
    return tuple(Event(CLICK, doc_id) for doc_id in doc_ids)


def wrote(reader, doc_ids):
    return tuple(Event(SUMMARIZE, doc_id, f"{reader} on {doc_id}") for doc_id in doc_ids)


def authors(examples):
    return {each.target.split()[0] for each in examples}


@pytest.fixture
def letters(fold_data):
    """Articles named by letters, of which v (validation) and t (test) are held out."""
    documents = {name: Document(f"title {name}", f"body {name}") for name in "abcdefvt"}
    return replace(fold_data, documents=documents, held_out=frozenset("vt"))


def test_boosting_keeps_the_three_best_sentences_in_the_articles_order():
    body = [
        "Nothing here.",  # 0
        "A bridge, a ferry.",  # 1/4, and the earlier of two
        "It shuts old roads, bridge too.",  # 3/4 + 0
        "Another bridge.",  # 1/4
        "COUNCIL SHUTS OLD BRIDGE.",  # 0, since case matters
        "The old bridge stays.",  # 2/4 + 1/3
    ]
    draft = "Council shuts old bridge"
    assert boosted(draft, " ".join(body), language="en") == " ".join([draft, body[1], body[2], body[5]])


def test_word_pairs_outweigh_scattered_words():
    # The scores are 2/4, 3/4, 3/4 and 2/4 + 1/3. Without pairs, the first would win its tie with the last.
    body = ["Bridge old på.", "Now bridge old på.", "Yet bridge old på.", "Go på old."]
    assert boosted("på old town bridge", " ".join(body), language="en") == " ".join(
        ["på old town bridge", *body[1:]]
    )


def test_an_empty_draft_gets_the_opening():
    assert boosted("", "One. Two. Three. Four.", language="en") == "One. Two. Three."


def test_few_readers_share_their_union_with_the_commonest_last():
    assert pseudo_history([["a", "b", "b", "b"], ["a", "c"], []]) == ["b", "c", "a"]


def test_many_readers_share_what_over_a_twentieth_read_or_failing_that_a_fortieth():
    def among_40(common):
        return pseudo_history([[*common, "twice", "once"], [*common, "twice"], common, *[[]] * 37])

    enough = [f"n{number}" for number in range(40)]
    assert among_40(enough) == enough
    assert among_40(enough[:39]) == ["twice", *enough[:39]]


def test_pens_sh_has_one_example_an_article_and_pens_one_a_click(letters):
    training = [
        Trajectory(0, "x", (*clicks("ab"), Event(SKIP, "d"), *clicks("c"))),
        Trajectory(0, "y", clicks("bc")),
    ]
    fold_data = replace(letters, training=training)
    assert general_examples(fold_data, shared=True, most=None) == [
        ("a", [], "title a"),
        ("b", ["a"], "title b"),
        ("c", ["a", "b"], "title c"),
    ]
    rows = general_examples(fold_data, shared=False, most=None)
    assert [(each.doc_id, "".join(each.history)) for each in rows] == [
        ("a", ""),
        ("b", "a"),
        ("b", ""),
        ("c", "ab"),
        ("c", "b"),
    ]
    sample = general_examples(fold_data, shared=False, most=3)
    assert len(sample) == 3 and all(each in rows for each in sample)


def test_validation_histories_lose_the_test_articles(letters):
    query = Query(0, 0, "x", "v", clicks("atb"))
    fold_data = replace(letters, validation=[query], validation_references={0: "mine"})
    assert general_examples(fold_data, shared=True, most=None, validation=True) == [
        ("v", ["a", "b"], "title v")
    ]


def test_only_a_readers_own_words_on_articles_that_are_not_held_out_are_examples():
    events = [
        *clicks("atb"),
        *wrote("x", "bt"),
        Event(SUMMARIZE, "c", "picked", surrogate=True),
        Event(SUMMARIZE, "d", "another's", spliced=True),
    ]
    assert written_examples(events, frozenset("t")) == [("b", ["a"], "x on b")]


def at_angles(texts):
    angles = np.radians([float(text) for text in texts])
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


@pytest.mark.parametrize(
    ("sampling", "written", "count", "chosen"),
    [
        ("diversity", [0, 5, 10, 100, 105, 110], 2, [5, 105]),
        ("diversity", [0, 0, 0, 90], 3, [0, 0, 90]),
        ("similarity", [0, 5, 10, 100, 105, 110], 2, [10, 100]),  # Every draft is at 54 degrees.
    ],
)
def test_sampling_by_embeddings(sampling, written, count, chosen):
    examples = [Example(f"n{index}", [], str(angle)) for index, angle in enumerate(written)]
    sampler = Sampler(sampling, at_angles, lambda doc_ids: ["54"] * len(doc_ids))
    training, rest = sampler.split(examples, count, seed=2**59)
    assert [int(each.target) for each in training] == chosen
    assert sorted(training + rest) == examples


def test_random_sampling_follows_the_seed():
    examples = [Example(str(number), []) for number in range(20)]
    first, again, other = (RANDOM.split(examples, 5, seed=seed)[0] for seed in (0, 0, 1))
    assert first == again != other


def test_intra_user_learns_from_what_preceded_all_of_a_readers_queries(letters):
    queries = [
        Query(0, 0, "x", "t", wrote("x", "abcdef")),
        Query(1, 0, "x", "v", wrote("x", "abcde")),
        Query(2, 0, "y", "t", wrote("y", "a")),
        Query(3, 0, "z", "t", clicks("a")),
    ]
    fold_data = replace(letters, queries=queries)
    x, y, z = intra_user(fold_data, own_summaries(fold_data), RANDOM, shots=80)
    assert (len(x.training), len(x.validation), x.queries) == (4, 1, queries[:2])
    assert sorted(each.target for each in x.training + x.validation) == [f"x on {each}" for each in "abcde"]
    assert y == ([("a", [], "y on a")], [], [queries[2]])
    assert z == ([], [], [queries[3]])
    assert len(intra_user(fold_data, own_summaries(fold_data), RANDOM, shots=2)[0].training) == 2


def test_intra_user_may_learn_from_another_readers_query_but_never_its_own(letters):
    queries = [
        Query(0, 0, "x", "t", wrote("x", "avt")),
        Query(1, 0, "y", "v", (*clicks("t"), *wrote("y", "a"))),
    ]
    written = own_summaries(replace(letters, queries=queries))
    assert written == {"x": [("a", [], "x on a"), ("v", ["a"], "x on v")], "y": [("a", [], "y on a")]}


@pytest.mark.parametrize("as_pens", [False, True])
def test_inter_user_serves_no_reader_from_a_model_that_saw_their_summaries(letters, as_pens):
    events = {f"u{number}": wrote(f"u{number}", "abct") for number in range(8)}
    training = [Trajectory(0, reader, each[:3]) for reader, each in events.items()]
    fold_data = replace(
        letters,
        training=[Trajectory(0, "clicker", clicks("ab"))] if as_pens else training,
        histories=events if as_pens else {"outsider": wrote("outsider", "a")},
        queries=[Query(number, 0, reader, "t", ()) for number, reader in enumerate([*events, "new"])],
    )
    lessons = inter_user(fold_data, pooled_summaries(fold_data), RANDOM, shots=2, groups=2)
    assert sorted(query.query_id for each in lessons for query in each.queries) == list(range(9))
    for training, validation, queries in lessons:
        served = {query.user_id for query in queries} - {"new"}
        assert (len(authors(training)), len(authors(validation)), len(served)) == (3, 1, 4)
        assert authors(training) | authors(validation) | served == set(events)
        assert len(training) == 6 and "t" not in {each.doc_id for each in training + validation}
