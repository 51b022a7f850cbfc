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
    contexts: np.ndarray  # [candidates, sentence_dim], the meaning of the sentences that hold each
    support: np.ndarray  # [2], how many events and how many summaries the history holds


class Target(NamedTuple):
    """A summarize step whose summary is to be predicted."""

    step: int
    candidates: Candidates | None  # None for the vocabulary decoder
    labels: np.ndarray  # 1 for each candidate that the summary keeps, or the gold phrases' indices


class Example(NamedTuple):
    nodes: np.ndarray  # [steps + 1], rows of the embedding table; the first is the user node
    actions: np.ndarray  # [steps]
    targets: list[Target]


class CandidateBatch(NamedTuple):
    """`Candidates` with a leading [targets] axis, padded with zeros."""

    general: Tensor
    clicks: Tensor
    summaries: Tensor
    contexts: Tensor
    support: Tensor


class Batch(NamedTuple):
    nodes: Tensor  # [batch, steps + 1, node_dim]
    actions: Tensor  # [batch, steps]
    step_mask: Tensor  # [batch, steps], false on padding
    target_rows: Tensor  # [targets]
    target_steps: Tensor  # [targets]
    candidates: CandidateBatch | None
    labels: Tensor  # [targets, most labels], -1 on padding
    lengths: list[int]  # each row's real steps, known without asking the device


def collate(examples: Sequence[Example], embeddings: Tensor, *, multiple: int = 1) -> Batch:
    """Pad on the right to a `multiple` of steps, on the device of the node embeddings [nodes, node_dim]."""
    device = embeddings.device
    lengths = [len(example.actions) for example in examples]
    steps = -(-max(lengths) // multiple) * multiple
    actions = _pad([example.actions for example in examples], device, fill=-1, length=steps)
    targets = [target for example in examples for target in example.targets]
    candidates = [target.candidates for target in targets if target.candidates is not None]
    return Batch(
        nodes=embeddings[_pad([example.nodes for example in examples], device, length=steps + 1)].float(),
        actions=actions.clamp(min=0),
        step_mask=actions >= 0,
        target_rows=send(np.array([row for row, each in enumerate(examples) for _ in each.targets]), device),
        target_steps=send(np.array([target.step for target in targets]), device),
        candidates=collate_candidates(candidates, device) if candidates else None,
        labels=_pad([target.labels for target in targets], device, fill=-1),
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
