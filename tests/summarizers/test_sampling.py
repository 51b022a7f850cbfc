import math

import pytest

from perducer_core.summarizers.decoding.sampling import Sampler

LOGITS = {0: math.log(0.1), 1: math.log(0.6), 2: -math.inf, 3: math.log(0.3)}


@pytest.mark.parametrize(
    ("temperature", "top_p", "expected"),
    [
        (1.0, 1.0, [0.1, 0.6, 0, 0.3]),
        (1.0, 0.8, [0, 2 / 3, 0, 1 / 3]),
        (0.5, 1.0, [1 / 46, 36 / 46, 0, 9 / 46]),  # the squares, normalized
        (0.0, 1.0, [0, 1, 0, 0]),
    ],
)
def test_frequencies_match_probabilities_worked_by_hand(temperature, top_p, expected):
    sampler = Sampler(0, temperature=temperature, top_p=top_p)
    draws = [sampler.draw(LOGITS) for _ in range(5000)]
    assert [draws.count(token) / 5000 for token in LOGITS] == pytest.approx(expected, abs=0.02)
    assert 2 not in draws


def test_rounding_that_swaps_two_near_ties_does_not_swap_their_draws():
    def draws(error):
        return [Sampler(seed, temperature=1, top_p=1).draw({4: error, 7: 0.0}) for seed in range(50)]

    assert draws(1e-6) == draws(-1e-6)
    assert set(draws(0)) == {4, 7}
