import sys
from types import SimpleNamespace

import numpy as np
import pytest

from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.inducer.examples import Examples, training_excerpts
from perducer_core.inducer.texts import FoldTexts
from perducer_core.phrases.nodes import embed_graph, node_texts
from perducer_core.phrases.vocabulary import build_vocabulary
from perducer_core.training.loop import _load

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


def test_workers_build_the_same_examples_in_the_same_order():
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
    seeds = embed_graph(documents, node_texts(documents, pool, []), noise, noise, language="en")
    vocabulary, _, kept = build_vocabulary(pool, documents, size=50, language="en")
    fold_texts = FoldTexts(documents, seeds, vocabulary, kept, fold=0, language="en")
    examples = Examples(training_excerpts(pool, max_steps=9), fold_texts, None)
    batches = [[7, 3, 24], [], list(range(25)), [1]]
    np.testing.assert_equal(*(list(_load(examples, batches, workers)) for workers in (2, 0)))
