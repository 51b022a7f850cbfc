"""Training PerDucer's own network, from arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from perducer_core.model.batches import Batch, Example, collate, send
from perducer_core.model.decoders import DocumentDecoder
from perducer_core.model.dropout import Dropout
from perducer_core.model.losses import BLOCK, batch_losses
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.runtime.device import autocast, choose_device
from perducer_core.training.learner import Learner, total
from perducer_core.training.loop import run_epochs

MAX_GRADIENT_NORM = 5.0  # The paper gives none. It is a usual limit for recurrent networks.
# Faster than this, the recurrence turns a rounding error into a different model within a dozen updates.
MAX_ENCODER_RATE = 1e-3
_WHITENING_EXAMPLES = 256  # Their thousands of candidates are enough for a covariance of some 40 features.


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


@dataclass
class NetworkObjective:
    """The keyphrase loss, as a mean over the batch's summaries, and the position loss, over its steps."""

    network: Network
    table: Tensor  # [nodes, node_dim], on the network's device
    position_weight: float
    reported: int = 2

    def training(self, examples: Sequence[Example], seeds: Sequence[int]) -> Iterator[tuple[Tensor, Tensor]]:
        device, share = self.table.device, self.position_weight
        sizes = [sum(len(each.targets) for each in examples), sum(len(each.actions) for each in examples)]
        counts = total(send(np.array(sizes, dtype=np.float32), device))
        if not examples:
            return
        order, batch = self._collate(examples)
        keys = send(np.array(seeds, dtype=np.int32)[order], device)
        dropout = Dropout.by_step(self.network.config.dropout, keys, steps=batch.actions.shape[1])
        with autocast(device):
            losses = batch_losses(self.network, batch, dropout if dropout.rate else None)
        loss = (1 - share) / counts[0] * losses.levels + share / counts[1] * losses.position
        yield loss, torch.stack([losses.keyphrase, losses.position]) / counts

    def validation(self, module: nn.Module, examples: Sequence[Example]) -> Iterator[tuple[Tensor, int]]:
        _, batch = self._collate(examples)
        with autocast(self.table.device):
            losses = batch_losses(cast(Network, module), batch, None, positions=False)
        yield losses.keyphrase, len(batch.labels)

    def _collate(self, examples: Sequence[Example]) -> tuple[list[int], Batch]:
        """The longest first, and the examples' places in that order."""
        order = sorted(range(len(examples)), key=lambda index: -len(examples[index].actions))
        multiple = BLOCK if self.table.is_cuda else 1
        return order, collate([examples[index] for index in order], self.table, multiple=multiple)


def network_learner(network: Network, table: Tensor, schedule: Schedule) -> Learner[Example]:
    encoder_share = min(1.0, MAX_ENCODER_RATE / schedule.learning_rate)
    return Learner(
        network.to(table.device),
        NetworkObjective(network, table, schedule.position_weight),
        rate=lambda _: schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        max_gradient_norm=MAX_GRADIENT_NORM,
        rate_factor=lambda name: 1.0 if name.startswith("decoder.") else encoder_share,
        averaging=schedule.averaging,
    )


def train(
    config: NetworkConfig,
    embeddings: np.ndarray,
    training: Sequence[Example],
    validation: Sequence[Example],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    workers: int = 0,
    progress: Callable[[range], Iterable[int]] = iter,
) -> tuple[Network, list[Epoch]]:
    """The network as it was after the epoch with the lowest validation loss, and the learning curve."""
    torch.manual_seed(schedule.seed)
    rng = np.random.default_rng(schedule.seed)
    network = Network(config)
    if isinstance(network.decoder, DocumentDecoder):
        sample = rng.permutation(len(training))[:_WHITENING_EXAMPLES].tolist()
        _fit_whitening(network.decoder, (training[index] for index in sample))
    learner = network_learner(network, torch.from_numpy(embeddings).to(choose_device()), schedule)
    curve = run_epochs(
        learner,
        training,
        validation,
        epochs=schedule.epochs,
        batch_size=schedule.batch_size,
        seed=schedule.seed,
        rng=rng,
        checkpoint=checkpoint,
        workers=workers,
        progress=progress,
    )
    epochs = [Epoch(number, *losses) for number, losses in enumerate(curve.tolist(), 1)]
    return cast(Network, learner.kept).eval(), epochs


def _fit_whitening(decoder: DocumentDecoder, examples: Iterable[Example]) -> None:
    candidates = [target.candidates for each in examples for target in each.targets if target.candidates]
    for scale, features in zip(decoder.scales, zip(*candidates, strict=True), strict=False):
        scale.fit(torch.from_numpy(np.concatenate(features)).float())  # type: ignore[operator]
