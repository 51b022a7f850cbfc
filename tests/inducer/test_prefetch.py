import os
import select
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from perducer_core.errors import PerDucerError
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.inducer import prefetch
from perducer_core.inducer.examples import Examples, training_excerpts
from perducer_core.inducer.library import Library
from perducer_core.inducer.prefetch import fetch_ahead
from perducer_core.model.epochs import fetch_plainly
from perducer_core.phrases.nodes import node_texts, seed_graph
from perducer_core.phrases.vocabulary import build_vocabulary

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(prefetch, "usable_cores", lambda: 2)


class Made:
    """A large pool, in which example i is make(i)."""

    def __init__(self, make):
        self.make = make

    def __len__(self):
        return 10**6

    def __getitem__(self, index):
        return self.make(index)


def test_workers_build_the_same_examples_in_the_same_order(monkeypatch):
    places = ["mill", "ferry", "quarry", "airfield", "bakery"]
    documents = {each: Document(each, f"The {each} will close. Rare otters swim nearby.") for each in places}
    pool = [
        Trajectory(0, first, (Event("click", first), Event("summarize", second, f"Otters at the {second}")))
        for first in places
        for second in places
    ]
    rng = np.random.default_rng(0)
    noise = SimpleNamespace(
        embed=lambda texts: rng.normal(size=(len(texts), 8)),
        seed=lambda texts: [SimpleNamespace(embedding=np.ones(8), phrases=[], scores=[]) for _ in texts],
    )
    seeds = seed_graph(documents, node_texts(documents, pool, []), noise, noise, language="en")
    vocabulary, _, kept = build_vocabulary(pool, documents, size=50, language="en")
    library = Library(documents, seeds, vocabulary, kept, fold=0, language="en")
    examples = Examples(training_excerpts(pool, max_steps=9), library, None)
    monkeypatch.setattr(prefetch, "MANY_EXAMPLES", 0)
    batches = [[7, 3, 24], [], list(range(25)), [1]]
    np.testing.assert_equal(list(fetch_ahead(examples, batches)), list(fetch_plainly(examples, batches)))


def test_other_processes_build_one_batch_ahead_and_no_more():
    asked = count()
    batches = fetch_ahead(Made(lambda _: os.getpid()), (range(128) for _ in asked))
    assert os.getpid() not in next(batches) + next(batches)
    assert next(asked) == 3
    batches.close()


def test_a_worker_that_dies_gives_a_message():
    with pytest.raises(PerDucerError, match="lack of memory"):
        list(fetch_ahead(Made(lambda index: index and os._exit(1)), [[1]]))


def test_workers_end_with_a_killed_parent():
    code = (
        "import os; from perducer_core.inducer import prefetch; prefetch.usable_cores = lambda: 2;"
        "batches = prefetch.fetch_ahead([bytes(10**6)] * 2000, [range(8)] * 9); next(batches);"
        "os.kill(os.getpid(), 9)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE
    ) as parent:
        assert parent.wait(timeout=300) == -signal.SIGKILL
        # The pipe ends only when no worker holds it any longer.
        assert select.select([parent.stdout], [], [], 60)[0] and parent.stdout.read() == b""
