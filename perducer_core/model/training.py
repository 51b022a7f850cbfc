"""The training loop: epochs, validation and checkpoints.

The order of the examples and their dropout follow from the seed alone. So a resumed run repeats an unbroken
one exactly, and several processes make the same update as one, up to rounding. A high learning rate
amplifies that rounding from update to update.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, tee
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from perducer_core import distributed
from perducer_core.device import choose_device
from perducer_core.errors import PerDucerError
from perducer_core.model.batches import Example
from perducer_core.model.checkpoint import restore_checkpoint, save_checkpoint
from perducer_core.model.decoders import DocumentDecoder
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.trainer import Schedule, Trainer

CHECKPOINT_SECONDS = 180
_WHITENING_EXAMPLES = 256
_VALIDATION_BATCH = 32  # at least

Fetch = Callable[[Sequence[Example], Iterable[Sequence[int]]], Iterator[list[Example]]]
"""Gives the examples at each list of indices, in order. It may read ahead."""


class Epoch(NamedTuple):
    """A point of the learning curve. The keyphrase losses are means for a summary."""

    epoch: int
    keyphrase_loss: float
    position_loss: float
    validation_loss: float


def fetch_plainly(examples: Sequence[Example], batches: Iterable[Sequence[int]]) -> Iterator[list[Example]]:
    return ([examples[index] for index in indices] for indices in batches)


def train(
    config: NetworkConfig,
    embeddings: np.ndarray,
    training: Sequence[Example],
    validation: Sequence[Example],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    fetch: Fetch = fetch_plainly,
    progress: Callable[[range], Iterable[int]] = iter,
) -> tuple[Network, list[Epoch]]:
    """The network as it was after the epoch with the lowest validation loss, and the learning curve.

    It continues from `checkpoint` if that file exists, and keeps it up to date. `progress` wraps the numbers
    of the updates that are left. Under torch.distributed, every process must make the same call.
    """
    torch.manual_seed(schedule.seed)
    rng = np.random.default_rng(schedule.seed)
    network = Network(config)
    if isinstance(network.decoder, DocumentDecoder):
        [sample] = fetch(training, [rng.permutation(len(training))[:_WHITENING_EXAMPLES].tolist()])
        _fit_whitening(network.decoder, sample)
        del sample
    trainer = Trainer(network, torch.from_numpy(embeddings).to(choose_device()), schedule)

    done = torch.tensor(0)  # updates
    curve = torch.zeros(schedule.epochs, 3, device=trainer.device)
    best = {name: value.clone() for name, value in trainer.averaged.state_dict().items()}
    state = trainer.state() | {f"best.{name}": value for name, value in best.items()}
    state |= {"done": done, "curve": curve}
    restore_checkpoint(state, checkpoint)

    per_epoch = math.ceil(len(training) / schedule.batch_size)
    plan, plan_ahead = tee(islice(_plan(len(training), schedule, rng), int(done), None))
    batches = fetch(training, (indices for indices, _ in plan_ahead))
    held_out = list(_shares(np.arange(len(validation)), max(schedule.batch_size, _VALIDATION_BATCH)))
    saved_at = time.monotonic()
    updates = progress(range(int(done), schedule.epochs * per_epoch))
    for update, (_, seeds), examples in zip(updates, plan, batches, strict=True):
        epoch, ends_epoch = update // per_epoch, (update + 1) % per_epoch == 0
        curve[epoch, :2] += trainer.step(examples, seeds) / per_epoch
        done += 1
        if ends_epoch:
            curve[epoch, 2] = trainer.validation_loss(fetch(validation, held_out))
            if _best_epoch(curve[: epoch + 1, 2].tolist()) == epoch:
                for name, value in trainer.averaged.state_dict().items():
                    best[name].copy_(value)
        if checkpoint and (ends_epoch or time.monotonic() - saved_at >= CHECKPOINT_SECONDS):
            save_checkpoint(state, checkpoint)
            saved_at = time.monotonic()

    if _best_epoch(curve[:, 2].tolist()) is None:
        raise PerDucerError(
            "training diverged: no epoch had a finite loss. Lower the profile's learning_rate."
        )
    trainer.averaged.load_state_dict(best)
    return trainer.averaged, [Epoch(number, *losses) for number, losses in enumerate(curve.tolist(), 1)]


def _plan(count: int, schedule: Schedule, rng: np.random.Generator) -> Iterator[tuple[list[int], list[int]]]:
    """For each update, this process's examples and their dropout seeds."""
    for epoch in range(schedule.epochs):
        seeds = np.random.default_rng([schedule.seed, epoch + 1]).integers(2**31, size=count)
        for indices in _shares(rng.permutation(count), schedule.batch_size):
            yield indices, seeds[indices].tolist()


def _shares(order: np.ndarray, batch_size: int) -> Iterator[list[int]]:
    """This process's part of each batch."""
    rank, processes = distributed.rank(), distributed.world_size()
    return (
        order[start + rank : start + batch_size : processes].tolist()
        for start in range(0, len(order), batch_size)
    )


def _best_epoch(losses: list[float]) -> int | None:
    """The first with the lowest finite loss."""
    finite = [epoch for epoch, loss in enumerate(losses) if math.isfinite(loss)]
    return min(finite, key=losses.__getitem__, default=None)


def _fit_whitening(decoder: DocumentDecoder, examples: Sequence[Example]) -> None:
    candidates = [
        target.candidates for example in examples for target in example.targets if target.candidates
    ]
    for scale, features in zip(decoder.scales, zip(*candidates, strict=True), strict=False):
        scale.fit(torch.from_numpy(np.concatenate(features)).float())  # type: ignore[operator]
