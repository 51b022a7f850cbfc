"""95% intervals for a mean whose rows share readers and articles."""

from collections.abc import Sequence

import numpy as np

from perducer_core.core.hashing import derive_seed

RESAMPLES = 2000  # a judgement: it leaves 50 in each tail
_BATCH = 100  # Resamples drawn at a time, to bound memory.


def estimate(
    name: str, values: np.ndarray, *, readers: Sequence[str], articles: Sequence[str], seed: int
) -> dict[str, float]:
    """The mean and its interval as `name`, `name_low` and `name_high`, as far as they are defined."""
    if not len(values):
        return {}
    bounds = interval(values, readers=readers, articles=articles, seed=seed)
    mean = {name: float(values.mean())}
    return mean if bounds is None else mean | {f"{name}_low": bounds[0], f"{name}_high": bounds[1]}


def interval(
    values: np.ndarray, *, readers: Sequence[str], articles: Sequence[str], seed: int
) -> tuple[float, float] | None:
    """The wider of two percentile bootstraps, one of whole readers and one of whole articles.

    A lone reader or article cannot be resampled, so the other kind decides. With one of each there is none.
    """
    found = [
        _bootstrap(values, labels, derive_seed(seed, "bootstrap", kind))
        for kind, labels in (("readers", readers), ("articles", articles))
        if len(set(labels)) > 1
    ]
    return max(found, key=lambda bounds: bounds[1] - bounds[0], default=None)


def _bootstrap(values: np.ndarray, labels: Sequence[str], seed: int) -> tuple[float, float]:
    _, cluster = np.unique(np.array(labels, dtype=object), return_inverse=True)
    sums, sizes = np.bincount(cluster, weights=values), np.bincount(cluster)  # [clusters]
    random = np.random.default_rng(seed)
    draws = (random.integers(len(sums), size=(_BATCH, len(sums))) for _ in range(RESAMPLES // _BATCH))
    means = np.concatenate([sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1) for drawn in draws])
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)
