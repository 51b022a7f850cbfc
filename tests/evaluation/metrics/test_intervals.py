import numpy as np
import pytest

from perducer_core.evaluation.metrics.bootstrap import interval

# 100 readers, crossed with 4 articles. Only the reader matters, so the error is that of 100 values.
EFFECTS = np.random.default_rng(0).normal(size=100)
VALUES = np.repeat(EFFECTS, 4)
MANY, FEW = [str(row // 4) for row in range(400)], [str(row % 4) for row in range(400)]


@pytest.mark.parametrize(("readers", "articles"), [(MANY, FEW), (FEW, MANY), (MANY, ["only"] * 400)])
def test_the_wider_bootstrap_agrees_with_the_normal_interval(readers, articles):
    margin = 1.96 * EFFECTS.std() / 10
    expected = (EFFECTS.mean() - margin, EFFECTS.mean() + margin)
    assert interval(VALUES, readers=readers, articles=articles, seed=0) == pytest.approx(expected, abs=0.015)


def test_the_seed_decides():
    first, again, other = (interval(VALUES, readers=MANY, articles=FEW, seed=seed) for seed in (1, 1, -1))
    assert first == again != other


def test_one_reader_of_one_article_has_no_interval():
    assert interval(np.array([0.1, 0.3]), readers=["a", "a"], articles=["d", "d"], seed=0) is None
