"""The training loop. One causal pass over a trajectory supervises all of its summaries."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from perducer_core.device import choose_device, frozen_dtype
from perducer_core.errors import PerDucerError
from perducer_core.model.batches import Batch, Example, collate
from perducer_core.model.decoders import DocumentDecoder
from perducer_core.model.losses import candidate_loss, position_loss, vocabulary_loss
from perducer_core.model.network import Network, NetworkConfig

MAX_GRADIENT_NORM = 5.0
_WHITENING_EXAMPLES = 256


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    position_weight: float
    averaging: float  # the decay of a running mean of the weights, which is what is kept; 0 keeps the latest
    seed: int


class Epoch(NamedTuple):
    """A point of the learning curve. The keyphrase losses are means for a summary."""

    epoch: int
    keyphrase_loss: float
    position_loss: float
    validation_loss: float


def train(
    config: NetworkConfig,
    embeddings: np.ndarray,
    training: Sequence[Example],
    validation: Sequence[Example],
    schedule: Schedule,
    *,
    on_batch: Callable[[], object] = lambda: None,
) -> tuple[Network, list[Epoch]]:
    """The network as it was after the epoch with the lowest validation loss, and the learning curve."""
    torch.manual_seed(schedule.seed)
    rng = np.random.default_rng(schedule.seed)
    device = choose_device()
    network = Network(config)
    if isinstance(network.decoder, DocumentDecoder):
        _fit_whitening(
            network.decoder, [training[i] for i in rng.permutation(len(training))[:_WHITENING_EXAMPLES]]
        )
    network.to(device)
    table = torch.from_numpy(embeddings).to(device)
    optimizer = torch.optim.AdamW(
        network.parameters(), lr=schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    scaler = torch.amp.GradScaler(device.type, enabled=_low_precision(device) == torch.float16)

    averaged = copy.deepcopy(network)
    curve: list[Epoch] = []
    best_loss, best_weights = math.inf, None
    for epoch in range(1, schedule.epochs + 1):
        network.train()
        seen = []
        for batch in _batches(training, rng.permutation(len(training)), table, schedule.batch_size):
            with _autocast(device):
                states, losses = _keyphrase_losses(network, batch)
                position = position_loss(network.position(states).float(), batch.step_mask)
            loss = (1 - schedule.position_weight) * losses.mean() + schedule.position_weight * position
            optimizer.zero_grad()
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
            scaler.step(optimizer)
            scaler.update()
            _follow(averaged, network, schedule.averaging)
            seen.append(torch.stack([losses[-1].mean(), position]).detach())
            on_batch()
        checked = validation_loss(averaged, validation, table, batch_size=schedule.batch_size)
        curve.append(Epoch(epoch, *torch.stack(seen).mean(0).tolist(), checked))  # type: ignore[call-arg]
        if checked < best_loss:
            best_loss, best_weights = checked, copy.deepcopy(averaged.state_dict())
    if best_weights is None:
        raise PerDucerError(
            "training diverged: no epoch had a finite loss. Lower the profile's learning_rate."
        )
    network.load_state_dict(best_weights)
    return network.eval(), curve


@torch.no_grad()
def validation_loss(
    network: Network, examples: Sequence[Example], table: Tensor, *, batch_size: int
) -> float:
    network.eval()
    batches = _batches(examples, np.arange(len(examples)), table, max(batch_size, 32))
    with _autocast(table.device):
        return torch.cat([_keyphrase_losses(network, batch)[1][-1] for batch in batches]).mean().item()


@torch.no_grad()
def _follow(averaged: Network, network: Network, decay: float) -> None:
    for mean, latest in zip(averaged.parameters(), network.parameters(), strict=True):
        mean.lerp_(latest, 1 - decay)


def _keyphrase_losses(network: Network, batch: Batch) -> tuple[Tensor, Tensor]:
    """States [batch, steps, width] and losses [levels, targets]."""
    states, _ = network.encoder(batch.nodes, batch.actions)
    logits = network.decode(states[batch.target_rows, batch.target_steps], batch.candidates).float()
    return states, (vocabulary_loss if batch.candidates is None else candidate_loss)(logits, batch.labels)


def _batches(examples: Sequence[Example], order: np.ndarray, table: Tensor, size: int) -> Iterator[Batch]:
    for start in range(0, len(order), size):
        yield collate([examples[index] for index in order[start : start + size]], table)


def _fit_whitening(decoder: DocumentDecoder, examples: Sequence[Example]) -> None:
    candidates = [
        target.candidates for example in examples for target in example.targets if target.candidates
    ]
    for scale, features in zip(decoder.scales, zip(*candidates, strict=True), strict=False):
        scale.fit(torch.from_numpy(np.concatenate(features)).float())  # type: ignore[operator]


def _low_precision(device: torch.device) -> torch.dtype | None:
    if device.type != "cuda":
        return None
    return torch.bfloat16 if frozen_dtype(device) == torch.bfloat16 else torch.float16


def _autocast(device: torch.device) -> torch.autocast:
    dtype = _low_precision(device)
    return torch.autocast(device.type, dtype=dtype, enabled=dtype is not None)
