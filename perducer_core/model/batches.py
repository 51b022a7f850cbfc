"""The arrays that the network takes, one trajectory at a time and padded into batches."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

Array = TypeVar("Array", np.ndarray, Tensor)


class Candidates(NamedTuple, Generic[Array]):
    """One article's candidate words, as one reader's history sees them. A batch adds a [targets] axis."""

    general: Array  # [candidates, features], from the article alone
    clicks: Array  # [candidates, features], against the reader's clicks and skips
    summaries: Array  # [candidates, features], against the reader's summaries
    contexts: Array  # [candidates, sentence_dim], how each one's meaning differs from the article's
    support: Array  # [2], how many events and how many summaries the history holds


class Target(NamedTuple):
    """A summarize step whose summary is to be predicted."""

    step: int
    candidates: Candidates[np.ndarray] | None  # None for the vocabulary decoder
    labels: np.ndarray  # 1 for each candidate that the summary keeps, or the gold phrases' indices


class Clicks(NamedTuple, Generic[Array]):
    """The opened articles that are to be predicted. Each field is [clicks], or [batch, most clicks]."""

    steps: Array
    since: Array  # the step before which it is predicted; the skips between the two count against it
    weights: Array  # 0 on padding


NO_CLICKS = Clicks[np.ndarray](np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))


class Example(NamedTuple):
    nodes: np.ndarray  # [steps + 1], rows of the embedding table; the first is the user node
    actions: np.ndarray  # [steps]
    targets: list[Target]
    clicks: Clicks[np.ndarray] = NO_CLICKS


class Batch(NamedTuple):
    rows: Tensor  # [batch, steps + 1], of the embedding table; -1 on padding
    nodes: Tensor  # [batch, steps + 1, node_dim + sentence_dim]
    actions: Tensor  # [batch, steps]
    step_mask: Tensor  # [batch, steps], false on padding
    target_rows: Tensor  # [targets]
    target_steps: Tensor  # [targets]
    candidates: Candidates[Tensor] | None  # padded with zeros
    informed: bool  # whether any target's candidates are scored against the reader's events
    labels: Tensor  # [targets, most labels], -1 on padding
    clicks: Clicks[Tensor]
    lengths: list[int]  # each row's real steps, known without asking the device


class Ragged:
    """Arrays of uneven length, end to end on a device. One that comes twice is kept once."""

    def __init__(self, arrays: Sequence[np.ndarray], device: torch.device, *, fill: int = 0) -> None:
        distinct = {id(each): each for each in arrays}
        starts = dict(zip(distinct, accumulate(map(len, distinct.values()), initial=1), strict=False))
        self.lengths = np.array([len(each) for each in arrays], dtype=np.int64)
        self._starts = np.array([starts[id(each)] for each in arrays], dtype=np.int64)
        padding = np.full((1, *arrays[0].shape[1:]), fill, arrays[0].dtype)
        self._values = torch.from_numpy(np.concatenate([padding, *distinct.values()])).to(device)

    def padded(self, chosen: np.ndarray, length: int = 0) -> Tensor:
        """[chosen, longest or length, ...]"""
        places = np.arange(self.lengths[chosen].max(initial=length))
        rows = (self._starts[chosen, None] + places) * (places < self.lengths[chosen, None])
        return self._values.index_select(0, send(rows.ravel(), self._values.device)).unflatten(0, rows.shape)


class ExampleStore:
    """Examples on the device of the table of embeddings. For a batch, only indices go there."""

    def __init__(self, examples: Sequence[Example], embeddings: Tensor) -> None:
        self._embeddings, device = embeddings, embeddings.device
        nodes, actions, own, clicks = zip(*examples, strict=True)
        targets = [target for each in own for target in each]
        candidates = [target.candidates for target in targets if target.candidates is not None]
        self._nodes, self._actions = Ragged(nodes, device, fill=-1), Ragged(actions, device, fill=-1)
        self.lengths = self._actions.lengths
        self._clicks = [Ragged(field, device) for field in zip(*clicks, strict=True)]
        self._target_counts = np.array(list(map(len, own)))
        self._first_targets = self._target_counts.cumsum() - self._target_counts
        self._target_steps = np.array([target.step for target in targets], dtype=np.int64)
        self._labels = Ragged([target.labels for target in targets] or [NO_CLICKS.steps], device, fill=-1)
        self._candidates = [Ragged(field, device) for field in zip(*candidates, strict=True)]
        self._informed = np.array([bool(each.candidates and each.candidates.support[0]) for each in targets])

    def batch(self, chosen: np.ndarray, *, multiple: int = 1) -> Batch:
        """Padded on the right to a `multiple` of steps."""
        device, counts = self._embeddings.device, self._target_counts[chosen]
        steps = -(-self.lengths[chosen].max() // multiple) * multiple
        rows, actions = self._nodes.padded(chosen, steps + 1), self._actions.padded(chosen, steps)
        owners, places = (np.arange(counts.max()) < counts[:, None]).nonzero()
        targets = self._first_targets[chosen][owners] + places
        candidates = [each.padded(targets).float() for each in self._candidates] if len(targets) else []
        return Batch(
            rows=rows,
            nodes=functional.embedding(rows.clamp(min=0), self._embeddings).float(),
            actions=actions.clamp(min=0),
            step_mask=actions >= 0,
            target_rows=send(np.ascontiguousarray(owners), device),
            target_steps=send(self._target_steps[targets], device),
            candidates=Candidates(*candidates) if candidates else None,
            informed=bool(self._informed[targets].any()),
            labels=self._labels.padded(targets),
            clicks=Clicks(*(each.padded(chosen) for each in self._clicks)),
            lengths=self.lengths[chosen].tolist(),
        )


def collate_candidates(
    candidates: Sequence[Candidates[np.ndarray]], device: torch.device
) -> Candidates[Tensor]:
    fields = (list(map(torch.from_numpy, each)) for each in zip(*candidates, strict=True))
    return Candidates(*(pad_sequence(each, batch_first=True).to(device).float() for each in fields))


def send(array: np.ndarray, device: torch.device) -> Tensor:
    """To the device, without waiting for the work that is queued there."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)
