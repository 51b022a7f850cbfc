"""The arrays that the network takes, one trajectory at a time and padded into batches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Candidates(NamedTuple):
    """One article's candidate words, as one reader's history sees them."""

    general: np.ndarray  # [candidates, features], from the article alone
    clicks: np.ndarray  # [candidates, features], against the reader's clicks and skips
    summaries: np.ndarray  # [candidates, features], against the reader's summaries
    contexts: np.ndarray  # [candidates, sentence_dim], how each one's meaning differs from the article's
    support: np.ndarray  # [2], how many events and how many summaries the history holds


class Target(NamedTuple):
    """A summarize step whose summary is to be predicted."""

    step: int
    candidates: Candidates | None  # None for the vocabulary decoder
    labels: np.ndarray  # 1 for each candidate that the summary keeps, or the gold phrases' indices


class Clicks(NamedTuple):
    """The opened articles that are to be predicted. Each field is [clicks]."""

    steps: np.ndarray
    since: np.ndarray  # the step before which it is predicted; any steps between the two are skips
    weights: np.ndarray


NO_CLICKS = Clicks(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))


class Example(NamedTuple):
    nodes: np.ndarray  # [steps + 1], rows of the embedding table; the first is the user node
    actions: np.ndarray  # [steps]
    targets: list[Target]
    clicks: Clicks = NO_CLICKS


class CandidateBatch(NamedTuple):
    """`Candidates` with a leading [targets] axis, padded with zeros."""

    general: Tensor
    clicks: Tensor
    summaries: Tensor
    contexts: Tensor
    support: Tensor


class Batch(NamedTuple):
    rows: Tensor  # [batch, steps + 1], of the embedding table; -1 on padding
    nodes: Tensor  # [batch, steps + 1, node_dim + sentence_dim]
    actions: Tensor  # [batch, steps]
    step_mask: Tensor  # [batch, steps], false on padding
    target_rows: Tensor  # [targets]
    target_steps: Tensor  # [targets]
    candidates: CandidateBatch | None
    informed: bool  # whether any target's candidates are scored against the reader's events
    labels: Tensor  # [targets, most labels], -1 on padding
    click_steps: Tensor  # [batch, most clicks], as are the next two
    click_since: Tensor
    click_weights: Tensor  # 0 on padding
    lengths: list[int]  # each row's real steps, known without asking the device


def collate(examples: Sequence[Example], embeddings: Tensor, *, multiple: int = 1) -> Batch:
    """Pad on the right to a `multiple` of steps, on the device of the table of embeddings."""
    device = embeddings.device
    lengths = [len(example.actions) for example in examples]
    steps = -(-max(lengths) // multiple) * multiple
    actions = _pad([example.actions for example in examples], device, fill=-1, length=steps)
    targets = [target for example in examples for target in example.targets]
    candidates = [target.candidates for target in targets if target.candidates is not None]
    rows = _pad([example.nodes for example in examples], device, fill=-1, length=steps + 1)
    owners = [row for row, each in enumerate(examples) for _ in each.targets]
    clicks = [_pad(field, device) for field in zip(*(each.clicks for each in examples), strict=True)]
    return Batch(
        rows=rows,
        nodes=embeddings[rows].float(),
        actions=actions.clamp(min=0),
        step_mask=actions >= 0,
        target_rows=send(np.array(owners, dtype=np.int64), device),
        target_steps=send(np.array([target.step for target in targets], dtype=np.int64), device),
        candidates=collate_candidates(candidates, device) if candidates else None,
        informed=any(each.support[0] for each in candidates),
        labels=_pad([target.labels for target in targets], device, fill=-1) if targets else rows[:0],
        click_steps=clicks[0],
        click_since=clicks[1],
        click_weights=clicks[2],
        lengths=lengths,
    )


def collate_candidates(candidates: Sequence[Candidates], device: torch.device) -> CandidateBatch:
    return CandidateBatch(*(_pad(field, device).float() for field in zip(*candidates, strict=True)))


def send(array: np.ndarray, device: torch.device) -> Tensor:
    """To the device, without waiting for the work that is queued there."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def _pad(arrays: Sequence[np.ndarray], device: torch.device, *, fill: int = 0, length: int = 0) -> Tensor:
    padded = np.empty((len(arrays), max(length, *map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)], row[len(array) :] = array, fill
    return send(padded, device)
