from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from perducer_core.core.tables import SLATES
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event, Trajectory

TOPICS = {"a": ["school", "children", "parents", "teachers"], "b": ["money", "bank", "dollars", "price"]}


@pytest.fixture(scope="session")
def glove(tmp_path_factory):
    """Vectors in which each topic's words lie near each other."""
    rng = np.random.default_rng(0)
    rows = [
        " ".join([word, *map(str, centre + rng.normal(0, 0.2, 8))])
        for words, centre in zip(TOPICS.values(), rng.normal(0, 0.4, (2, 8)), strict=True)
        for word in words
    ]
    path = tmp_path_factory.mktemp("glove") / "tiny.txt"
    path.write_text("\n".join([*rows, "unseen" + " 1.0" * 8]))
    return str(path)


@pytest.fixture(scope="session")
def two_tastes(fold_data):
    """Each day has an article on each topic, and a reader opens only their own. Days 6 to 9 are held out."""
    rng = np.random.default_rng(0)
    documents = {
        f"{topic}{day}": Document(
            " ".join(rng.choice(words, 2 + day % 3)),
            " ".join([*rng.choice(words, 6), "unseen" * (day > 5)]),
            "news",
        )
        for topic, words in TOPICS.items()
        for day in range(10)
    }
    histories, slates = {}, []
    for own, other in ("ab", "ba"):
        days = [(Event("click", f"{own}{day}"), Event("skip", f"{other}{day}")) for day in range(10)]
        histories[own] = tuple(event for day in days for event in day)
        # Each day's skipped article is also among the drawn ones.
        slates += [
            (0, split, own, f"{topic}{day}", outcome, None if outcome == "unopened" else day, 0.5, 2 * first)
            for split, first in (("validation", 6), ("test", 8))
            for day in (first, first + 1)
            for topic, outcome in ((own, "click"), (other, "skip"), (other, "unopened"))
        ]
    return replace(
        fold_data,
        documents=documents,
        training=[Trajectory(0, user, events[:12]) for user, events in histories.items()],
        held_out=frozenset(row[3] for row in slates),
        validation=[],
        histories=histories,
        slates=pl.DataFrame(slates, SLATES, orient="row"),
    )
