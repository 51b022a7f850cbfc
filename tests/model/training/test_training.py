import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from perducer_core.core.errors import PerDucerError
from perducer_core.model.batches import collate_candidates
from perducer_core.model.inference import Position, score
from perducer_core.model.network import Network
from perducer_core.model.training.train_network import network_learner, train


def test_an_empty_history_gets_general_salience_alone(toy):
    network, rng = toy.random_network(toy.DOCUMENT), np.random.default_rng(0)
    found = [toy.candidates(rng, 5, (0, 0)), toy.candidates(rng, 5, (3, 1))]
    logits = network.decode(None, collate_candidates(found, torch.device("cpu")), None, torch.randn(2, 3))
    assert torch.equal(logits[-1, 0], logits[0, 0])
    assert not torch.allclose(logits[-1, 1], logits[0, 1])


@pytest.mark.slow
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


@pytest.mark.parametrize(
    ("encoder", "parts"),
    [
        ("none", set()),
        ("stateless", set()),
        ("b_rnn", {"cell"}),
        ("d_ema", {"cell", "ema"}),
        ("c_ema", {"cell", "ema", "attention"}),
        ("c_mega", {"cell", "ema", "attention", "gate"}),
    ],
)
def test_every_ablation_trains_all_of_its_own_parts_and_has_no_others(toy, encoder, parts):
    """With no position loss, as by default, and no decay, only clicks and summaries can move a weight."""
    config = replace(toy.DOCUMENT, encoder=encoder)
    schedule = replace(toy.SCHEDULE, epochs=4, batch_size=16, position_weight=0, weight_decay=0, averaging=0)
    torch.manual_seed(schedule.seed)
    before = Network(config).encoder.state_dict()
    network, curve = train(config, toy.EMBEDDINGS, toy.examples(config, 16, seed=0), [], schedule)
    after = network.cpu().encoder.state_dict()
    assert {name.partition(".")[0] for name in after} == parts
    # Four updates of at most 0.001 each: any more, and `before` is not where training began.
    assert all(0 < (after[name] - before[name]).abs().max() < 0.01 for name in after)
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
    assert {"cue_say", "interest.say.states"} < load_file(tmp_path / "weights.safetensors").keys()
    assert "flexibility" in json.loads((tmp_path / "config.json").read_bytes())

    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(PerDucerError, match="not a whole model"):
        Network.load(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(PerDucerError, match="format is 99"):
        Network.load(tmp_path)


def test_a_vocabulary_network_of_format_2_reads_its_nodes_unscaled(toy, tmp_path):
    (network := toy.random_network(toy.VOCABULARY)).save(tmp_path)
    weights = load_file(tmp_path / "weights.safetensors")
    save_file({name: each for name, each in weights.items() if "node_" not in name}, tmp_path / "old")
    (tmp_path / "old").replace(tmp_path / "weights.safetensors")
    fields = json.loads((tmp_path / "config.json").read_bytes())
    (tmp_path / "config.json").write_text(json.dumps(fields | {"format_version": 2}))
    asked = [Position(toy.EMBEDDINGS[0])], [toy.EMBEDDINGS[1]], []
    np.testing.assert_array_equal(score(Network.load(tmp_path), *asked), score(network, *asked))
