from types import SimpleNamespace

import numpy as np
import pytest

from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.inducer.nodes import embed_graph, node_texts
from perducer_core.inducer.texts import FoldTexts
from perducer_core.inducer.train_examples import ExampleBuilder, training_excerpts
from perducer_core.inducer.train_fold import schedule_for
from perducer_core.inducer.vocabulary import build_vocabulary

PLACES = ["mill", "ferry", "quarry", "airfield", "bakery"]
DOCUMENTS = {each: Document("Rare otters", f"The {each} will close. Rare otters swim.") for each in PLACES}


def examples(*paths, **options):
    pool = [Trajectory(0, str(number), events) for number, events in enumerate(paths)]
    rng = np.random.default_rng(0)
    noise = SimpleNamespace(
        embed=lambda texts: rng.normal(size=(len(texts), 8)),
        seed=lambda texts: [SimpleNamespace(embedding=np.ones(8), phrases=[], scores=[]) for _ in texts],
    )
    seeds = embed_graph(DOCUMENTS, node_texts(DOCUMENTS, pool, []), noise, noise, language="en")
    vocabulary, _, kept = build_vocabulary(pool, DOCUMENTS, size=50, language="en")
    texts = FoldTexts(DOCUMENTS, seeds, vocabulary, kept, fold=0, language="en")
    return ExampleBuilder(texts, None).build(training_excerpts(pool, max_steps=9, **options))


def test_a_click_is_predicted_from_before_the_skips_that_lead_up_to_it():
    path = (
        Event("summarize", "mill", "Mill closes"),  # steps 0 and 1
        Event("skip", "ferry"),
        Event("click", "quarry"),
        Event("click", "ferry"),  # It has been met.
        Event("click", "airfield", spliced=True),
        Event("click", "bakery"),
    )
    first, _ = examples(path, (Event("click", "mill"), Event("click", "bakery")), clicks=True)
    assert (first.clicks.steps.tolist(), first.clicks.since.tolist()) == ([3, 6], [2, 6])
    assert first.clicks.weights.tolist() == pytest.approx([1, 2**-0.5])  # Two readers opened the bakery.


@pytest.mark.parametrize("surrogate", [False, True])
def test_a_surrogate_sees_neither_the_title_nor_the_clicks_that_it_is_made_from(surrogate):
    (example,) = examples((Event("click", "mill"), Event("summarize", "ferry", "Rare otters", surrogate)))
    ((_, candidates, labels),) = example.targets
    assert labels.sum() == 2
    assert any(np.array_equal(column, labels) for column in candidates.general.T) != surrogate
    assert candidates.clicks.any() == bool(candidates.support[0]) != surrogate


def test_only_surrogates_are_capped():
    paths = [(Event("summarize", "mill", "Mill", True), Event("summarize", "ferry", "Ferry"))] * 6
    assert [len(each.targets) for each in examples(*paths, max_surrogates=5)] == [2, 1] * 3


@pytest.mark.parametrize(
    ("profile", "count", "batch_size", "epochs"),
    [("full", 28, 8, 20), ("full", 800, 20, 10), ("full", 60_000, 128, 10), ("paper", 28, 128, 6)],
)
def test_a_small_log_gets_smaller_batches_and_more_epochs(params, profile, count, batch_size, epochs):
    schedule = schedule_for(count, params.profiles[profile].training, seed=0)
    assert (schedule.batch_size, schedule.epochs) == (batch_size, epochs)
