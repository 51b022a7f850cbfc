"""The training loop of PerDucer and of every trained baseline: epochs, validation and checkpoints.

The order of the examples and their dropout follow from the seed alone. So a resumed run repeats an unbroken
one exactly, and several processes make the same update as one, up to rounding. A high learning rate
amplifies that rounding from update to update.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from perducer_core.core import ranks
from perducer_core.core.errors import PerDucerError
from perducer_core.model.training.checkpoints import restore_checkpoint, save_checkpoint
from perducer_core.model.training.learner import Item, Learner

CHECKPOINT_SECONDS = 180  # This and the next two are judgements.
_VALIDATION_BATCH = 32  # at least
_SORTED_BATCHES = 32  # batches whose examples are sorted by length together


def run_epochs(
    learner: Learner[Item],
    training: Sequence[Item],
    validation: Sequence[Item],
    *,
    epochs: int,
    batch_size: int,
    seed: int,
    rng: np.random.Generator,
    checkpoint: Path | None = None,
    save_each_epoch: bool = True,
    lengths: Sequence[int] = (),
    patience: int | None = None,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Tensor:
    """Leave the weights as they were after the epoch with the lowest validation loss.

    Returns each epoch's training losses, then its validation loss: [epochs, losses + 1]. It continues from
    `checkpoint` if that file exists, and keeps it up to date. `progress` wraps the numbers of the updates
    that are left. Given the examples' `lengths`, a batch holds similar ones, and so little padding.
    It stops early once the best epoch lies `patience` epochs back.
    Under torch.distributed, every process must make the same call.
    """
    curve = torch.zeros(epochs, learner.objective.reported + 1, device=learner.device)
    best = {name: value.clone() for name, value in learner.weights().items()}
    state = learner.state() | {f"best.{name}": value for name, value in best.items()}
    state["curve"] = curve
    restore_checkpoint(state, checkpoint)

    per_epoch = math.ceil(len(training) / batch_size)
    plan = islice(_plan(len(training), epochs, batch_size, seed, rng, lengths), int(learner.updates), None)
    held_out = list(_shares(np.arange(len(validation)), max(batch_size, _VALIDATION_BATCH)))
    saved_at = time.monotonic()
    updates = progress(range(int(learner.updates), epochs * per_epoch))
    for update, (indices, seeds) in zip(updates, plan, strict=True):
        epoch, ends_epoch = update // per_epoch, (update + 1) % per_epoch == 0
        if patience and update % per_epoch == 0 and _stalled(curve[:epoch, -1].tolist(), patience):
            curve = curve[:epoch]
            break
        curve[epoch, :-1] += learner.step([training[index] for index in indices], seeds) / per_epoch
        if ends_epoch:
            curve[epoch, -1] = learner.validation_loss([validation[i] for i in each] for each in held_out)
            if _best_epoch(curve[: epoch + 1, -1].tolist()) == epoch:
                for name, value in learner.weights().items():
                    best[name].copy_(value)
        due = (ends_epoch and save_each_epoch) or time.monotonic() - saved_at >= CHECKPOINT_SECONDS
        if checkpoint and due:
            save_checkpoint(state, checkpoint)
            saved_at = time.monotonic()

    if _best_epoch(curve[:, -1].tolist()) is None:
        raise PerDucerError("training diverged: no epoch had a finite loss. Lower its learning_rate.")
    for name, value in learner.weights().items():
        value.copy_(best[name])
    return curve


def _plan(
    count: int, epochs: int, batch_size: int, seed: int, rng: np.random.Generator, lengths: Sequence[int]
) -> Iterator[tuple[list[int], list[int]]]:
    """For each update, this process's examples and their dropout seeds."""
    for epoch in range(epochs):
        seeds = np.random.default_rng([seed, epoch + 1]).integers(2**31, size=count)
        order, size = rng.permutation(count), _SORTED_BATCHES * batch_size
        if lengths:
            whole = order[: count - count % batch_size]
            for pool in (whole[start : start + size] for start in range(0, len(whole), size)):
                by_length = pool[np.argsort(np.take(lengths, pool), kind="stable")]
                pool[:] = rng.permutation(by_length.reshape(-1, batch_size)).ravel()
        for indices in _shares(order, batch_size):
            yield indices, seeds[indices].tolist()


def _shares(order: np.ndarray, batch_size: int) -> Iterator[list[int]]:
    """This process's part of each batch."""
    rank, processes = ranks.rank(), ranks.world_size()
    return (
        order[start + rank : start + batch_size : processes].tolist()
        for start in range(0, len(order), batch_size)
    )


def _stalled(losses: list[float], patience: int) -> bool:
    return len(losses) - 1 - (_best_epoch(losses) or 0) >= patience


def _best_epoch(losses: list[float]) -> int | None:
    """The first with the lowest finite loss."""
    finite = [epoch for epoch, loss in enumerate(losses) if math.isfinite(loss)]
    return min(finite, key=losses.__getitem__, default=None)
