from itertools import pairwise, product

import pytest
import torch

from perducer_core.baselines.pens.model import sample, search
from perducer_core.baselines.recommenders.vocabulary import END, PAD, START, UNKNOWN

BODIES = torch.tensor([[4, 10, 5, 11, 10], [6, 10, 7, PAD, PAD]])
USERS = torch.tensor([[1.0, 0, -1], [0, 2, 1]])


def words(row):
    return row[: row.index(END)] if END in row else row


def sharpened(network):
    """An untrained network gives all words much the same chance."""
    for parameter in network.parameters():
        parameter.detach().mul_(4)
    return network


@pytest.mark.parametrize("injection", [1, 2])
def test_training_teaches_each_reader_a_headline_of_copied_words(tiny_network, injection):
    network, bodies = tiny_network(injection), BODIES[[0, 0]]
    targets = torch.tensor([[10, 5, END], [11, END, END]])
    optimizer, losses = torch.optim.Adam(network.parameters(), 0.01), []
    for _ in range(80):
        losses.append(network.likelihood_loss(bodies, USERS, targets))
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 10
    for beams in (1, 3):
        written = search(network, bodies, USERS, beams=beams, max_tokens=6).tolist()
        assert list(map(words, written)) == [[10, 5], [11]]


def test_a_wide_beam_finds_the_headline_that_trying_them_all_does(tiny_network):
    headlines = [each for length in (1, 2, 3) for each in product(range(4, 12), repeat=length)]
    rows = [[*each, END, END][:3] for each in headlines if all(a != b for a, b in pairwise(each))]
    targets, count, beaten = torch.tensor(rows), len(rows), 0
    previous = torch.nn.functional.pad(targets[:, :-1], (1, 0), value=START)
    for seed in range(8):
        network = sharpened(tiny_network(seed=seed))
        memory, state = network.read(BODIES[[0] * count], USERS[[0] * count])
        chances = network.predict(memory, previous, state).probabilities.gather(2, targets[..., None])[..., 0]
        live = previous != END
        best = rows[((chances.log() * live).sum(1) / live.sum(1)).argmax()]
        wide, greedy = (search(network, BODIES, USERS, beams=n, max_tokens=3)[0].tolist() for n in (80, 1))
        assert words(wide) == words(best)
        beaten += words(greedy) != words(best)
    assert beaten


def test_one_beam_takes_the_likeliest_first_word_and_ignores_the_rest_of_its_batch(tiny_network):
    network = sharpened(tiny_network(2))
    memory, state = network.read(BODIES, USERS)
    first = network.predict(memory, torch.full((2, 1), START), state).probabilities[:, 0, END + 1 :]
    together = search(network, BODIES, USERS, beams=1, max_tokens=8)
    assert together[:, 0].tolist() == (first.argmax(1) + END + 1).tolist()
    [alone] = search(network, BODIES[1:, :3], USERS[1:], beams=1, max_tokens=8).tolist()
    assert words(alone) == words(together[1].tolist())


def test_samples_are_drawn_with_the_probabilities_that_they_report(tiny_network):
    rollout = sample(tiny_network(), BODIES[[0] * 4000], USERS[[0] * 4000], max_tokens=1)
    shares = rollout.written[:, 0].bincount() / 4000
    torch.testing.assert_close(rollout.log_probabilities.exp(), shares[rollout.written], atol=0.025, rtol=0)


def test_a_sample_is_never_empty_nor_stutters_even_on_an_empty_body(tiny_network):
    bodies = torch.tensor([[10, 10, 4], [UNKNOWN, PAD, PAD]] * 50)
    for row in sample(tiny_network(), bodies, USERS.repeat(50, 1), max_tokens=12).written.tolist():
        pairs = list(pairwise(headline := words(row)))
        assert min(headline) > END
        assert set(row[len(headline) :]) <= {END}
        assert len(set(pairs)) == len(pairs)
        assert all(a != b for a, b in pairs)
