import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from perducer_core.core.errors import PerDucerError
from perducer_core.model.batches import collate_candidates
from perducer_core.model.network import Network
from perducer_core.training.network import network_learner, train


def test_an_empty_history_gets_general_salience_alone(toy):
    network, rng = toy.random_network(toy.DOCUMENT), np.random.default_rng(0)
    found = [toy.candidates(rng, 5, (0, 0)), toy.candidates(rng, 5, (3, 1))]
    logits = network.decode(None, collate_candidates(found, torch.device("cpu")), None, torch.randn(2, 3))
    assert torch.equal(logits[-1, 0], logits[0, 0])
    assert not torch.allclose(logits[-1, 1], logits[0, 1])


def test_both_losses_fall(toy, config):
    data = toy.examples(config, 48, seed=0), toy.examples(config, 16, seed=1)
    _, curve = train(config, toy.EMBEDDINGS, *data, replace(toy.SCHEDULE, click_weight=0))
    assert curve[-1].validation_loss < 0.8 * curve[0].validation_loss
    assert curve[-1].position_loss < curve[0].position_loss


def test_training_stops_once_its_patience_has_run_out(toy):
    data = toy.examples(toy.DOCUMENT, 48, seed=0), toy.examples(toy.DOCUMENT, 16, seed=1, flipped=True)
    _, curve = train(toy.DOCUMENT, toy.EMBEDDINGS, *data, replace(toy.SCHEDULE, patience=2))
    assert min(curve, key=lambda epoch: epoch.validation_loss) == curve[-3]


def test_the_best_epoch_by_validation_is_kept(toy):
    data = toy.examples(toy.DOCUMENT, 48, seed=0), toy.examples(toy.DOCUMENT, 16, seed=1, flipped=True)
    network, curve = train(toy.DOCUMENT, toy.EMBEDDINGS, *data, replace(toy.SCHEDULE, epochs=4))
    best = min(epoch.validation_loss for epoch in curve)
    assert best < 0.9 * curve[-1].validation_loss
    kept = network_learner(network, toy.TABLE, toy.SCHEDULE, *data).validation_loss([range(48, 64)])
    assert kept == pytest.approx(best, rel=0.02)


@pytest.mark.parametrize("encoder", ["none", "b_rnn", "d_ema", "c_ema"])
def test_every_ablation_trains(toy, encoder):
    config = replace(toy.DOCUMENT, encoder=encoder)
    data = toy.examples(config, 16, seed=0), toy.examples(config, 8, seed=1)
    _, curve = train(config, toy.EMBEDDINGS, *data, replace(toy.SCHEDULE, batch_size=16))
    assert curve[-1].position_loss < curve[0].position_loss
    assert curve[-1].keyphrase_loss < curve[0].keyphrase_loss


def test_a_validation_history_may_be_longer_than_any_in_training(toy):
    network, made = (
        toy.random_network(replace(toy.DOCUMENT, max_steps=2)),
        toy.examples(toy.DOCUMENT, 3, seed=0, longest=60),
    )
    assert network_learner(network, toy.TABLE, toy.SCHEDULE, made).validation_loss([range(3)]) > 0


def test_a_run_that_diverges_says_so(toy):
    made, broken = toy.examples(toy.VOCABULARY, 4, seed=0), toy.EMBEDDINGS * np.nan
    with pytest.raises(PerDucerError, match="diverged"):
        train(toy.VOCABULARY, broken, made, made, replace(toy.SCHEDULE, epochs=2))


def test_a_saved_network_opens_whole_and_a_damaged_or_later_one_is_refused(toy, tmp_path):
    network = toy.random_network(toy.DOCUMENT)
    network.save(tmp_path)
    loaded = Network.load(tmp_path)
    assert loaded.config == network.config
    torch.testing.assert_close(loaded.state_dict(), network.state_dict())

    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(PerDucerError, match="not a whole model"):
        Network.load(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(PerDucerError, match="format is 99"):
        Network.load(tmp_path)
