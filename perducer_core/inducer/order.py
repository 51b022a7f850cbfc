"""An article's score on a reader's page: the crowd's click rate, its age and the reader's own interest."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor

from perducer_core.core.files import write_json
from perducer_core.core.hashing import digest
from perducer_core.graph.crowd import oldness, popularity
from perducer_core.inducer.ranking import ReaderState
from perducer_core.model.interest import Seen
from perducer_core.model.network import Network

FORMAT_VERSION = 1
_FILE = "order.json"
_PENALTY = 5.0  # on a weight's squared distance from its default, by judgement; an impression costs about 0.7
_OTHERS = 200  # articles


class Weights(NamedTuple):
    """In log odds. The default for age is a judgement, and the others are near the MIND sample's."""

    crowd: float = 0.5
    age: float = -0.3
    reader: float = 0.3

    def save(self, folder: Path) -> None:
        write_json(folder / _FILE, {"format_version": FORMAT_VERSION, **self._asdict()})

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Those beside a network, or the defaults if it has none."""
        stored = json.loads((folder / _FILE).read_bytes()) if (folder / _FILE).is_file() else {}
        return cls(**{name: stored[name] for name in cls._fields if name in stored})


def evidence(shown: np.ndarray, clicked: np.ndarray, age: np.ndarray, reader: np.ndarray) -> np.ndarray:
    """[articles, weights]"""
    return np.column_stack([popularity(shown, clicked), oldness(age), reader])


@torch.inference_mode()
def reader_scores(
    network: Network, state: ReaderState, meanings: np.ndarray, seen: tuple[Tensor, Seen] | None = None
) -> np.ndarray:
    """[articles], in standard deviations, so that a weight means the same for any network and history.

    A network without `Interest` gives the plain likeness to the history, and the paper's gives nothing.
    """
    if network.interest and state.position and state.position.memory:
        scores = network.interest(state.position.memory, *(seen or see(network, meanings)))
        return _standard(scores[0, 0].cpu().numpy())
    return _standard((meanings * state.memory.interest()).sum(1) * bool(state.memory.opened.count))


@torch.inference_mode()
def see(network: Network, meanings: np.ndarray) -> tuple[Tensor, Seen]:
    """The part of `reader_scores` that is the same for all readers."""
    assert network.interest is not None
    centred = network.interest.centred(torch.from_numpy(meanings).to(network.node_mean.device))
    return centred, network.interest.see(centred)


def past_evidence(past: pl.DataFrame, meanings: Callable[[Sequence[str]], np.ndarray]) -> list[np.ndarray]:
    """That of each impression of a PAST_IMPRESSIONS table. `meanings` gives [articles, sentence_dim].

    Plain likeness stands for the reader's score. The network has learnt these very clicks, and so would be
    given more weight than it deserves on new ones.
    """
    if past.is_empty():
        return []
    typical = (others := meanings(other_articles(past))).mean(0)
    found = []
    for row in past.iter_rows(named=True):
        interest = (meanings(row["history"]) - typical).sum(0) if row["history"] else 0 * typical
        own = _standard(np.concatenate([meanings(row["doc_id"]), others]) @ interest)[: len(row["doc_id"])]
        shown, clicked, age = (np.array(row[name]) for name in ("shown", "clicked", "age"))
        found.append(evidence(shown, clicked, age, own))
    return found


def other_articles(past: pl.DataFrame) -> list[str]:
    """They stand for the rest of a page, against which a reader's scores are scaled."""
    return sorted(past["doc_id"].explode().unique(), key=digest)[:_OTHERS]


def _standard(scores: np.ndarray) -> np.ndarray:
    return (scores - scores.mean()) / (scores.std() + 1e-6)


def fit_weights(found: Sequence[np.ndarray], opened: Sequence[Sequence[bool]]) -> Weights:
    """A logistic regression on each impression's pairs of a click and a skip.

    No weight may change its sign. A log that lacks publication times can make old articles look better.
    """
    if not found:
        return Weights()
    pairs = [
        (each[mask][:, None] - each[~mask]).reshape(-1, each.shape[1])
        for each, mask in zip(found, map(np.array, opened), strict=True)
    ]
    gaps, default = np.concatenate(pairs), np.array(Weights())
    shares = np.concatenate([np.full(len(each), 1 / len(each)) for each in pairs])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins, drift = gaps @ weights, weights - default
        value = shares @ np.logaddexp(0, -margins) + _PENALTY * drift @ drift
        return value, 2 * _PENALTY * drift - (shares * expit(-margins)) @ gaps

    bounds = [(0, None) if each > 0 else (None, 0) for each in default]
    return Weights(*minimize(loss, default, jac=True, bounds=bounds).x.round(3).tolist())
