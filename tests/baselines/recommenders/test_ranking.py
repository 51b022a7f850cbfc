import numpy as np
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

from perducer_core.metrics.clicks import Slate, auc, mrr, ndcg, ranking_figures


@pytest.mark.parametrize("levels", [1, 3, 1000])
@pytest.mark.parametrize("size", [2, 7, 30])
def test_auc_and_ndcg_match_scikit_learn_ties_included(levels, size):
    rng = np.random.default_rng(size)
    scores, clicked = rng.integers(levels, size=size) / 7, rng.permutation(size) <= size // 3
    assert auc(scores, clicked) == pytest.approx(roc_auc_score(clicked, scores))
    for k in (5, 10):
        assert ndcg(scores, clicked, k=k) == pytest.approx(ndcg_score([clicked], [scores], k=k))


def test_mrr_by_hand():
    clicked = np.array([False, True, False, True])
    assert mrr(np.array([0.5, 0.9, 0.4, 0.1]), clicked) == pytest.approx((1 + 1 / 4) / 2)
    assert mrr(np.array([0.9, 0.9, 0.4, 0.5]), clicked) == pytest.approx(((1 + 1 / 2) / 2 + 1 / 3) / 2)


def test_figures_are_means_over_slates_with_an_interval_over_readers():
    right, wrong = np.array([1.0, 0.0]), np.array([0.0, 1.0])
    slates = [Slate(user, [], ["x", "y"], np.array([True, False]), np.ones(2)) for user in "aaab"]
    figures = ranking_figures(slates, [right, right, right, wrong], seed=0)
    assert figures == pytest.approx(
        {
            "auc": 0.75,
            "mrr": 3.5 / 4,
            **dict.fromkeys(["ndcg_5", "ndcg_10"], (3 + 1 / np.log2(3)) / 4),
            "auc_popularity": 0.5,
            "over_popularity": 0.25,
            "over_popularity_low": -0.5,  # A quarter of the resamples hold b alone,
            "over_popularity_high": 0.5,  # and a quarter a alone.
        }
    )
    assert "over_popularity_low" not in ranking_figures(slates[:2], [right, wrong], seed=0)
    assert ranking_figures([], [], seed=0) == {}
