import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from perducer_core.model import inference
from perducer_core.model.batches import Clicks, Example, Target
from perducer_core.model.inference import Position, Walk, advance, score
from perducer_core.model.losses import SKIP_WEIGHT, Drawn, batch_losses
from perducer_core.model.network import Network
from perducer_core.model.training.train_network import Negatives, train

CLICK, SKIP = 0, 1


def walk(network, table, nodes, actions):
    return advance(network, [Walk(Position(table[nodes[0]]), list(actions), list(table[nodes[1:]]))])[0]


def click_scores(network, position, articles):
    return inference.click_scores(network, [position], [articles])[0]


def test_an_untrained_network_scores_by_likeness_alone(toy):
    # Two opened articles, one skipped and one summary; then two candidates.
    meanings = np.array([[9, 9, 9], [2, 0, 0], [1, 0, 0], [0, 2, 0], [5, 5, 5], [1, 0, 0], [1, 3, 0]], "f4")
    table = np.hstack([np.zeros((7, 4), "f4"), meanings])
    network = Network(toy.DOCUMENT).eval()
    scores = click_scores(network, walk(network, table, np.arange(5), [0, 2, 1, 3]), list(table[5:]))
    # Opened less skipped is (3, 0, 0) / (2 + 1) - (0, 2, 0) / (1 + 1).
    assert scores.tolist() == pytest.approx([4 * 1, 4 * (1 - 3)])


def test_the_slopes_are_autograds(toy):
    network, table = toy.random_network(toy.DOCUMENT).double(), toy.TABLE.double()
    network.interest.references.normal_()
    inputs, actions = network.inputs(table[None, :7]), torch.tensor([[0, 1, 2, 3, 0, 0]])
    steps = network.steps(inputs, actions, network.encoder(inputs.nodes, actions)[0])
    memory = network.interest.remember(steps, torch.tensor([[6]]))
    article = table[8:9, 4:].clone().requires_grad_()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.Tensor, "float", torch.Tensor.double)
        (expected,) = torch.autograd.grad(network.interest(memory, article[None]).sum(), article)
        slopes = network.interest.slopes(memory, article)
    assert (slopes.norm(dim=-1) > 1e-3).all()
    torch.testing.assert_close(slopes.sum(1), expected)


def test_the_click_loss_is_that_of_the_scores_which_inference_gives(toy):
    network = toy.random_network(toy.DOCUMENT)
    nodes, actions = np.array([0, 1, 2, 3, 4, 5]), np.array([CLICK, CLICK, SKIP, SKIP, CLICK])
    clicks = Clicks(np.array([4]), np.array([2]), np.array([0.5], "f4"))
    drawn = torch.tensor([7, 2, 9])  # The reader has met 2, so it is no negative.
    batch = toy.collate([Example(nodes, actions, [], clicks)])
    found = batch_losses(network, batch, None, drawn=Drawn(drawn, toy.TABLE[drawn, 4:].float()))

    scores = click_scores(
        network, walk(network, toy.EMBEDDINGS, nodes[:3], actions[:2]), list(toy.EMBEDDINGS)
    )
    against_drawn, against_skips = (
        math.log(1 + np.exp(scores[rows] - scores[5]).sum()) for rows in ([7, 9], [3, 4])
    )
    assert found.click.item() == pytest.approx(0.5 * (against_drawn + SKIP_WEIGHT * against_skips), rel=1e-4)


def test_the_same_steps_are_forgotten_however_events_come(toy, monkeypatch):
    monkeypatch.setattr(inference, "ATTENDED_STEPS", 8)
    network, table, rng = toy.random_network(toy.DOCUMENT), toy.EMBEDDINGS, np.random.default_rng(0)
    nodes, actions = rng.integers(len(table), size=22), rng.integers(4, size=21).tolist()
    whole, stepwise = walk(network, table, nodes, actions), Position(table[nodes[0]])
    for action, node in zip(actions, nodes[1:], strict=True):
        (stepwise,) = advance(network, [Walk(stepwise, [action], [table[node]])])
    assert whole.attended == stepwise.attended == 5
    np.testing.assert_allclose(
        *(click_scores(network, each, list(table)) for each in (whole, stepwise)), atol=1e-4
    )


def test_a_state_that_holds_more_steps_than_the_limit_goes_on(toy, monkeypatch):
    network, table = toy.random_network(toy.DOCUMENT), toy.EMBEDDINGS
    long = walk(network, table, np.arange(12), [CLICK] * 11)
    monkeypatch.setattr(inference, "ATTENDED_STEPS", 8)
    assert advance(network, [Walk(long, [CLICK] * 2, list(table[:2]))])[0].attended == 5


def test_readers_and_articles_in_one_batch_get_what_each_gets_alone(toy, config):
    network, table, rng = toy.random_network(config), toy.EMBEDDINGS, np.random.default_rng(0)
    walks = [
        Walk(
            Position(table[steps]), rng.integers(4, size=steps).tolist(), list(rng.permutation(table)[:steps])
        )
        for steps in (3, 0, 9, 3)
    ]
    sizes = (5, 2, 7, 4) if config.decoder == "document" else ()
    candidates = [toy.candidates(rng, size, (3, 1)) for size in sizes]
    together = score(network, advance(network, walks), list(table[:4]), candidates)
    for row, each in enumerate(walks):
        (alone,) = score(network, advance(network, [each]), [table[row]], candidates[row : row + 1])
        np.testing.assert_allclose(together[row, : len(alone)], alone, atol=1e-4)


def test_negatives_come_by_the_weight_of_their_clicks():
    clicks = Clicks(np.arange(3), np.arange(3), np.array([1, 2, 1], "f4"))
    drawn = Negatives([Example(np.array([9, 5, 6, 5]), np.zeros(3), [], clicks)]).draw(4000, 0)
    assert set(drawn) == {5, 6} and np.mean(drawn == 5) == pytest.approx(0.5, abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("encoder", ["none", "stateless", "b_rnn", "d_ema", "c_ema", "c_mega"])
def test_only_an_encoder_learns_a_signal_that_lies_in_the_order(toy, encoder):
    """Readers go round three topics, for whole rounds. Only where they began tells which comes next."""
    rng, topics = np.random.default_rng(0), np.arange(360) % 3
    meanings = np.eye(3)[topics] + 0.1 * rng.normal(size=(360, 3))
    table = np.hstack([rng.normal(size=(360, 4)), meanings]).astype("f2")

    def reader(articles):
        nodes = 3 * rng.choice(articles, 8) + (rng.integers(3) + np.arange(8)) % 3
        summary = Target(0, toy.candidates(rng, 2, (0, 0)), np.array([1, 0], "f4"))
        return Example(nodes, np.zeros(7, int), [summary], Clicks(*[np.arange(1, 7)] * 2, np.ones(6, "f4")))

    config = replace(toy.DOCUMENT, encoder=encoder, width=16, state_weight=1, typical_article=(1 / 3,) * 3)
    schedule = replace(toy.SCHEDULE, epochs=8, position_weight=0)
    network, _ = train(config, table, [reader(100) for _ in range(160)], [], schedule)
    unseen, areas = np.arange(300, 360), []
    for each in (reader(np.arange(100, 120)) for _ in range(30)):
        scores = click_scores(network, walk(network, table, each.nodes[:7], [CLICK] * 6), list(table[unseen]))
        areas.append(roc_auc_score(topics[unseen] == topics[each.nodes[7]], scores))
    assert np.mean(areas) < 0.65 if encoder in ("none", "stateless") else np.mean(areas) > 0.9
    assert network.cue_weights.min() > 0.9  # No written summary taught them, so clicks count in full.
