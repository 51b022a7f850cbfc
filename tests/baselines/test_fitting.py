from dataclasses import replace

import pytest
import torch

from perducer_core.baselines.fitting import cached, fit, learning_rate, method_digest
from perducer_core.baselines.options import read_options
from perducer_core.core.cache import Cache
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Section, TrainConfig, TrainedEntry
from perducer_core.model.training import loop as epochs

TRAIN_CONFIG = TrainConfig(epochs=4, batch_size=4, learning_rate=0.05, warmup=2, decay="linear")
POINTS = [(x / 10, 2 * x / 10) for x in range(10)]


def train(
    fold_data, *, train_config=TRAIN_CONFIG, stop_after=None, dropout=0.2, validation=POINTS, **options
):
    """The weights, the curve, and how many training batches were computed."""
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(1, 8), torch.nn.Dropout(dropout), torch.nn.Linear(8, 1))
    batches = []

    def loss(points):
        if module.training:
            if len(batches) == stop_after:
                raise KeyboardInterrupt
            batches.append(points)
        x, y = torch.tensor(points, device=module[0].weight.device).split(1, dim=1)
        return (module(x) - y).square().mean()

    curve = fit(
        fold_data, "pens/toy", module, loss, POINTS, validation, train_config, **{"depends_on": 0} | options
    )
    return torch.cat([each.flatten() for each in module.parameters()]).tolist(), curve, len(batches)


def test_a_finished_phase_is_reused_until_something_changes(fold_data, empty_cache):
    weights, curve, batches = train(fold_data)
    assert batches == 12 and curve[-1][1] < curve[0][1]
    assert train(fold_data) == (weights, curve, 0)
    assert train(fold_data, depends_on=1)[2] == 12
    assert train(replace(fold_data, training=fold_data.training[1:]))[2] == 12


def test_an_interrupted_phase_ends_as_an_unbroken_one(fold_data, empty_cache, monkeypatch):
    weights, curve, _ = train(fold_data, keep=False)
    monkeypatch.setattr(epochs, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(fold_data, stop_after=5)
    assert train(fold_data) == (weights, curve, 7)


def test_passes_add_up_to_the_whole_batch(fold_data):
    whole = train(fold_data, dropout=0, keep=False)[0]
    parts = train(
        fold_data, dropout=0, keep=False, train_config=TRAIN_CONFIG.model_copy(update={"pass_size": 3})
    )[0]
    assert parts == pytest.approx(whole, abs=1e-5)


def test_the_epoch_that_validates_best_is_kept(fold_data):
    opposite, train_config = (
        [(x, -y) for x, y in POINTS],
        TrainConfig(epochs=1, batch_size=4, learning_rate=0.01),
    )
    first = train(fold_data, train_config=train_config, dropout=0, validation=opposite, keep=False)[0]
    longer = {"train_config": train_config.model_copy(update={"epochs": 5}), "dropout": 0, "keep": False}
    assert train(fold_data, validation=opposite, **longer)[0] == first
    assert train(fold_data, validation=[], **longer)[0] != first


def test_a_result_is_computed_once_and_keeps_its_first_time():
    computed = []

    def doubled(*numbers):
        def compute(missing):
            computed.extend(missing)
            return [[each, 2 * each] for each in missing]

        return cached(Cache("toy"), compute, numbers, key=str, chunk=2)

    first = doubled(3, 1, 3)
    assert [result for result, _ in first] == [[3, 6], [1, 2], [3, 6]]
    assert doubled(2, 1)[1] == first[1] and computed == [1, 3, 2]


def test_each_method_has_a_digest_of_its_own_code():
    methods = ["gtp", "pens", "recommenders", "signature", "simcls"]
    assert len(set(map(method_digest, methods))) == len(methods)


def test_rates_by_hand():
    train_config = TrainConfig(epochs=1, batch_size=1, learning_rate=1, warmup=4, decay="linear")
    assert [learning_rate(train_config, update, updates=8) for update in (1, 4, 5, 8)] == [0.25, 1, 1, 0.25]
    assert learning_rate(train_config.model_copy(update={"decay": "inverse_sqrt"}), 16, updates=20) == 0.5


def test_an_entry_overrides_one_key_of_a_preset():
    class Options(Section):
        training: TrainConfig

    preset = {"training": TRAIN_CONFIG.model_dump()}
    entry = TrainedEntry(key="trained.x", method="gtp", training={"epochs": 9})
    assert read_options(Options, entry, preset).training == TRAIN_CONFIG.model_copy(update={"epochs": 9})
    with pytest.raises(PerDucerError, match=r"trained\.x\.training\.epoch is not a parameter"):
        read_options(Options, TrainedEntry(key="trained.x", method="gtp", training={"epoch": 9}), preset)


def test_a_study_holds_no_training_event_on_a_held_out_article(fold_data):
    assert {query.doc_id for query in fold_data.queries + fold_data.validation} == fold_data.held_out
    assert fold_data.held_out.isdisjoint(fold_data.training_articles) and fold_data.training_articles
    assert {doc_id for doc_id, _ in fold_data.general_targets()} == set(fold_data.training_articles)
