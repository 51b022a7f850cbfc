import math

import pytest
import torch

from perducer_core.baselines.recommenders.vocabulary import END, PAD, START, UNKNOWN

BODIES = torch.tensor([[4, 10, 5, 11, 10], [6, 10, 7, PAD, PAD]])  # 10 and 11 are the articles' own words
USERS = torch.tensor([[1.0, 0, -1], [0, 2, 1]])
PREVIOUS = torch.tensor([[START, 10, 5], [START, 6, 10]])


def distribution(network, bodies=BODIES, users=USERS, previous=PREVIOUS):
    memory, state = network.read(bodies, users)
    return network.predict(memory, previous, state).probabilities


@pytest.mark.parametrize("injection", [1, 2])
def test_the_distribution_sums_to_one_over_known_words_and_the_articles_own(tiny_network, injection):
    found = distribution(tiny_network(injection))
    torch.testing.assert_close(found.sum(-1), torch.ones(2, 3))
    assert (found[..., [PAD, UNKNOWN, START]] == 0).all()
    assert (found[0, :, END:] > 0).all()
    assert (found[1, :, 11] == 0).all()


@pytest.mark.parametrize("injection", [1, 2])
def test_padding_changes_nothing(tiny_network, injection):
    network = tiny_network(injection)
    alone = distribution(network, BODIES[1:, :3], USERS[1:], PREVIOUS[1:])
    torch.testing.assert_close(distribution(network)[1:, :, :11], alone)


@pytest.mark.parametrize("injection", [1, 2])
def test_the_user_vector_changes_the_distribution(tiny_network, injection):
    network = tiny_network(injection)
    change = (distribution(network) - distribution(network, users=USERS.flip(0))).abs()
    assert change.amax(-1).min() > 1e-5


def test_the_encoder_is_torchs_bidirectional_lstm(tiny_network):
    network = tiny_network()
    reference = torch.nn.LSTM(8, 8, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": each for name, each in network.backwards.state_dict().items()}
    reference.load_state_dict(network.forwards.state_dict() | backwards)
    expected, _ = reference(network.embedding(torch.tensor([[6, UNKNOWN, 7]])))
    torch.testing.assert_close(network.read(BODIES, USERS)[0].states[1:, :3], expected)


def test_the_likelihood_of_a_network_without_preferences_is_worked_by_hand(tiny_network):
    network = tiny_network()
    for parameter in network.parameters():
        parameter.detach().zero_()
    # The gate is 1/2, each of the seven tokens that can be generated has 1/7, and attention is even.
    end, own_twice_in_five, known_once_in_three = 1 / 14, 1 / 5, 1 / 14 + 1 / 6
    first = math.log(own_twice_in_five * end) / 2
    second = math.log(known_once_in_three**2 * end) / 3
    loss = network.likelihood_loss(BODIES, USERS, torch.tensor([[10, END, END], [6, 7, END]]))
    assert loss.item() == pytest.approx(-(first + second) / 2)


def test_standardized_users_are_read_without_their_common_part(tiny_network):
    network, users = tiny_network(), torch.tensor([[1.0, -1, 1], [-1, 1, -1]])
    expected = distribution(network, users=users)
    network.standardize(5 + users / 8)
    torch.testing.assert_close(distribution(network, users=5 + users / 8), expected)
    network.standardize(users[:1])  # One reader has no spread.
    assert distribution(network).isfinite().all()
