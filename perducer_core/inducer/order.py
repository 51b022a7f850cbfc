"""An article's score on a reader's page: the crowd's click rate, its age and the reader's own interest."""

import json
from collections.abc import Sequence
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
from perducer_core.graph.trajectory import CLICK, Event
from perducer_core.inducer.ranking import Ranker, ReaderState, observe_together
from perducer_core.inducer.texts import Texts
from perducer_core.model.interest import Seen
from perducer_core.model.network import Network

FORMAT_VERSION = 1
_FILE = "order.json"
_CAUTION = 5.0  # the cost of a weight's squared distance from its default; an impression costs about 0.7
_OTHERS = 200  # articles that stand for the rest of the page, against which a reader's scores are scaled
_READERS = 500  # whose states are held at once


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
        scores = (
            network.interest(state.position.memory, *(seen or see(network, meanings)))[0, 0].cpu().numpy()
        )
    else:
        scores = (meanings * state.memory.interest()).sum(1) * bool(state.memory.opened.count)
    return (scores - scores.mean()) / (scores.std() + 1e-6)


@torch.inference_mode()
def see(network: Network, meanings: np.ndarray) -> tuple[Tensor, Seen]:
    """The part of `reader_scores` that is the same for all readers."""
    assert network.interest is not None
    centred = network.interest.centred(torch.from_numpy(meanings).to(network.node_mean.device))
    return centred, network.interest.see(centred)


def past_evidence(network: Network, texts: Texts, past: pl.DataFrame) -> list[np.ndarray]:
    """That of each impression of a PAST_IMPRESSIONS table."""
    doc_ids = sorted(past["doc_id"].explode().drop_nulls().unique(), key=digest)
    meanings = {
        doc_id: texts.embedding(texts.documents[doc_id].body)[network.config.node_dim :].astype(np.float32)
        for doc_id in doc_ids
    }
    found = []
    for part in past.iter_slices(_READERS):
        rankers = [Ranker(network, texts) for _ in range(part.height)]
        histories = [[Event(CLICK, doc_id) for doc_id in each] for each in part["history"]]
        observe_together(list(zip(rankers, histories, strict=True)))
        for ranker, row in zip(rankers, part.iter_rows(named=True), strict=True):
            page = np.stack([meanings[each] for each in (*row["doc_id"], *doc_ids[:_OTHERS])])
            own = reader_scores(network, ranker.state, page)[: len(row["doc_id"])]
            shown, clicked, age = (np.array(row[name]) for name in ("shown", "clicked", "age"))
            found.append(evidence(shown, clicked, age, own))
    return found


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
        value = shares @ np.logaddexp(0, -margins) + _CAUTION * drift @ drift
        return value, 2 * _CAUTION * drift - (shares * expit(-margins)) @ gaps

    bounds = [(0, None) if each > 0 else (None, 0) for each in default]
    return Weights(*minimize(loss, default, jac=True, bounds=bounds).x.round(3).tolist())
