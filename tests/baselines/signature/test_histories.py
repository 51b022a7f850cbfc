from collections import Counter

import numpy as np
import pytest

from perducer_core.baselines.signature.selector import read_titles, shared_phrases, synthetic_users
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event


def test_a_history_is_what_was_opened_newest_first_and_in_the_readers_own_words():
    documents = {name: Document(f"Title {name}", "Body") for name in "abcd"} | {"e": Document("", "No title")}
    history = [
        Event(CLICK, "a"),
        Event(SUMMARIZE, "a", "My words"),
        Event(SKIP, "b"),
        Event(SUMMARIZE, "c", "Not my words", surrogate=True),
        Event(CLICK, "d"),
        Event(CLICK, "e"),
    ]
    assert read_titles(history, documents) == ["No title", "Title d", "Title c", "My words"]


def test_only_phrases_of_enough_articles_are_kept():
    articles = [("A", ["tax", "rain"]), ("B", ["tax", "jobs"]), ("C", ["jobs", "tax"])]
    assert shared_phrases(articles, min_articles=2) == {"jobs": ["B", "C"], "tax": ["A", "B", "C"]}


def test_a_phrase_is_drawn_by_the_logarithm_of_its_count_and_brings_its_own_titles(options):
    shared = {"rare": ["r1", "r2"], "common": [f"c{number}" for number in range(8)]}
    lengths = options(selector={"min_titles": 3, "max_titles": 5}).selector
    users = synthetic_users(shared, lengths, np.random.default_rng(0), count=2000)
    assert Counter(user.phrase for user in users)["rare"] / 2000 == pytest.approx(
        1 / 4, abs=0.03
    )  # ln 2 / ln 16
    assert {(phrase, len(set(titles))) for phrase, titles in users} == {
        ("rare", 2),
        *(("common", length) for length in (3, 4, 5)),
    }
    assert all(set(titles) <= set(shared[phrase]) for phrase, titles in users)
