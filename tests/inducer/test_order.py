import numpy as np
import pytest

from perducer_core.inducer.order import Weights, fit_weights


def impressions(truth, count):
    """Each has one click, drawn by the softmax of its articles' scores."""
    random = np.random.default_rng(0)
    found = random.normal(size=(count, 6, 3))
    scores = found @ truth + random.gumbel(size=(count, 6))
    return list(found), (scores == scores.max(1, keepdims=True)).tolist()


def test_planted_weights_are_found_and_kept(tmp_path):
    weights = fit_weights(*impressions([1.2, -0.6, 0.1], 4000))
    assert weights == pytest.approx((1.2, -0.6, 0.1), abs=0.08)
    assert Weights.load(tmp_path) == Weights()
    weights.save(tmp_path)
    assert Weights.load(tmp_path) == weights


def test_a_few_impressions_barely_move_the_defaults_and_none_turns_a_sign():
    assert fit_weights([], []) == Weights()
    assert fit_weights(*impressions([3, -3, 3], 3)) == pytest.approx(Weights(), abs=0.2)
    assert fit_weights(*impressions([-1, 1, -1], 1000)) == (0, 0, 0)
