import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from perducer_core.errors import PerDucerError
from perducer_core.model.batches import Candidates, Example, Target, collate, collate_candidates
from perducer_core.model.losses import candidate_loss, position_loss, vocabulary_loss
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.training import Schedule, train, validation_loss

EMBEDDINGS = np.eye(4, dtype=np.float16)
TABLE = torch.from_numpy(EMBEDDINGS)
VOCABULARY = NetworkConfig(
    "c_mega", "vocabulary", node_dim=4, width=8, max_steps=8, dropout=0.1, vocabulary_size=4
)
DOCUMENT = replace(VOCABULARY, decoder="document", sentence_dim=2, features=(2, 1, 1), flexibility=0.1)
SCHEDULE = Schedule(
    epochs=24, batch_size=8, learning_rate=0.02, weight_decay=0.01, position_weight=0.5, averaging=0.5, seed=0
)


def candidates(rng, count, support=(5, 5)):
    shapes = [(count, 2), (count, 1), (count, 1), (count, 2)]
    return Candidates(*(rng.normal(size=shape).astype("f4") for shape in shapes), np.array(support, "f4"))


def examples(config, count, *, seed, flipped=False):
    """The gold phrase is the node before the query; the kept candidates are those the summaries favour."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        steps = int(rng.integers(2, 7))
        nodes = rng.integers(4, size=steps + 1)
        if config.decoder == "vocabulary":
            target = Target(steps - 1, None, (nodes[-2:-1] + flipped) % 4)
        else:
            found = candidates(rng, int(rng.integers(3, 8)))
            target = Target(steps - 1, found, ((found.summaries[:, 0] > 0) ^ flipped).astype("f4"))
        made.append(Example(nodes, rng.integers(4, size=steps), [target]))
    return made


def random_network(config):
    torch.manual_seed(0)
    network = Network(config).eval()
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return network


def test_the_prediction_head_is_equation_29():
    network, states = random_network(VOCABULARY), torch.randn(3, 8)
    predicted = states @ network.prediction.weight.T + network.prediction.bias
    torch.testing.assert_close(network.decode(states, None)[0], network.decoder(predicted))


def test_losses_worked_by_hand():
    logits = torch.tensor([[[0.0, math.log(3), 7.0]]])  # probabilities 1/2 and 3/4, then padding
    listwise, binary = math.log(4), math.log(2) + math.log(4)  # The kept word has odds of 1 to 3.
    loss = candidate_loss(logits, torch.tensor([[1.0, 0.0, -1.0]]))
    assert loss.item() == pytest.approx(listwise + 0.01 * binary)
    assert vocabulary_loss(logits[..., :2], torch.tensor([[1, -1]])).item() == pytest.approx(
        math.log(2 * 4 / 3)
    )
    positions = torch.tensor([[[0.5, 0.25, 0.25], [0.5, 0.25, 0.25], [0.9, 0.09, 0.01]]]).log()
    mask = torch.tensor([[True, True, False]])
    assert position_loss(positions, mask).item() == pytest.approx((math.log(2) + math.log(4)) / 2)


@pytest.mark.parametrize("config", [VOCABULARY, DOCUMENT])
def test_padding_changes_no_state_and_no_loss(config):
    network, made = random_network(config), examples(config, 6, seed=0)
    batch = collate(made, TABLE)
    assert not batch.step_mask.all()
    states, _ = network.encoder(batch.nodes, batch.actions)
    for row, example in enumerate(made):
        alone = collate([example], TABLE)
        torch.testing.assert_close(states[row][batch.step_mask[row]], network.encoder(*alone[:2])[0][0])
    singly = np.mean([validation_loss(network, [example], TABLE, batch_size=1) for example in made])
    assert validation_loss(network, made, TABLE, batch_size=6) == pytest.approx(singly, rel=1e-5)


def test_an_empty_history_gets_general_salience_alone():
    network, rng = random_network(DOCUMENT), np.random.default_rng(0)
    batch = collate_candidates([candidates(rng, 5, (0, 0)), candidates(rng, 5, (3, 1))], torch.device("cpu"))
    logits = network.decode(torch.randn(2, 8), batch)
    assert torch.equal(logits[-1, 0], logits[0, 0])
    assert not torch.allclose(logits[-1, 1], logits[0, 1])


@pytest.mark.parametrize("config", [VOCABULARY, DOCUMENT])
def test_both_losses_fall_and_a_seed_repeats(config):
    data = examples(config, 48, seed=0), examples(config, 16, seed=1)
    network, curve = train(config, EMBEDDINGS, *data, SCHEDULE)
    assert curve[-1].validation_loss < 0.8 * curve[0].validation_loss
    assert curve[-1].position_loss < curve[0].position_loss
    again, _ = train(config, EMBEDDINGS, *data, SCHEDULE)
    if not torch.cuda.is_available():  # Some CUDA kernels sum in no fixed order.
        torch.testing.assert_close(again.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_the_best_epoch_by_validation_is_kept():
    contrary = examples(DOCUMENT, 16, seed=1, flipped=True)
    network, curve = train(DOCUMENT, EMBEDDINGS, examples(DOCUMENT, 48, seed=0), contrary, SCHEDULE)
    best = min(epoch.validation_loss for epoch in curve)
    assert best < curve[-1].validation_loss
    assert validation_loss(network.cpu(), contrary, TABLE, batch_size=8) == pytest.approx(best, rel=0.02)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_trains_on_the_gpu_when_there_is_one():
    network, curve = train(DOCUMENT, EMBEDDINGS, *(examples(DOCUMENT, 32, seed=s) for s in (0, 1)), SCHEDULE)
    assert network.prediction.weight.is_cuda
    assert curve[-1].validation_loss < curve[0].validation_loss


def test_a_saved_network_opens_whole_and_a_damaged_or_later_one_is_refused(tmp_path):
    network = random_network(DOCUMENT)
    network.save(tmp_path)
    loaded = Network.load(tmp_path)
    assert loaded.config == DOCUMENT
    torch.testing.assert_close(loaded.state_dict(), network.state_dict())

    (tmp_path / "weights.safetensors").write_bytes(b"cut short")
    with pytest.raises(PerDucerError, match="not a whole model"):
        Network.load(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(PerDucerError, match="format is 99"):
        Network.load(tmp_path)
