"""The training loop of PerDucer and of every trained baseline: epochs, validation and checkpoints.

The order of the examples and their dropout follow from the seed alone. So a resumed run repeats an unbroken
one exactly, and several processes make the same update as one, up to rounding. A high learning rate
amplifies that rounding from update to update.
"""

import gc
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, tee
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from perducer_core.core import ranks
from perducer_core.core.errors import PerDucerError
from perducer_core.training.checkpoints import restore_checkpoint, save_checkpoint
from perducer_core.training.learner import Item, Learner

CHECKPOINT_SECONDS = 180
_VALIDATION_BATCH = 32  # at least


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
    workers: int = 0,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Tensor:
    """Leave the weights as they were after the epoch with the lowest validation loss.

    Returns each epoch's training losses, then its validation loss: [epochs, losses + 1]. It continues from
    `checkpoint` if that file exists, and keeps it up to date. `progress` wraps the numbers of the updates
    that are left. `workers` build examples ahead.
    Under torch.distributed, every process must make the same call.
    """
    curve = torch.zeros(epochs, learner.objective.reported + 1, device=learner.device)
    best = {name: value.clone() for name, value in learner.weights().items()}
    state = learner.state() | {f"best.{name}": value for name, value in best.items()}
    state["curve"] = curve
    restore_checkpoint(state, checkpoint)

    per_epoch = math.ceil(len(training) / batch_size)
    plan, plan_ahead = tee(
        islice(_plan(len(training), epochs, batch_size, seed, rng), int(learner.updates), None)
    )
    batches = _load(training, (indices for indices, _ in plan_ahead), workers)
    held_out = list(_shares(np.arange(len(validation)), max(batch_size, _VALIDATION_BATCH)))
    saved_at = time.monotonic()
    updates = progress(range(int(learner.updates), epochs * per_epoch))
    for update, (_, seeds), examples in zip(updates, plan, batches, strict=True):
        epoch, ends_epoch = update // per_epoch, (update + 1) % per_epoch == 0
        curve[epoch, :-1] += learner.step(examples, seeds) / per_epoch
        if ends_epoch:
            curve[epoch, -1] = learner.validation_loss(_load(validation, held_out, 0))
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


def _load(examples: Sequence[Item], batches: Iterable[list[int]], workers: int) -> Iterator[list[Item]]:
    """The workers are forks, which share the examples' gigabytes of tables but none of polars' threads."""
    if workers:
        examples[0]  # What is worked out on first use may query a table, which would hang in a fork.
    loader = DataLoader(
        cast(Dataset, examples),
        batch_sampler=batches,
        collate_fn=list,
        num_workers=workers,
        multiprocessing_context="fork" if workers else None,
        worker_init_fn=_start_worker,
        generator=torch.Generator(),  # It would otherwise draw from the one that dropout uses.
    )
    return iter(loader)


def _start_worker(_: int) -> None:
    from threadpoolctl import threadpool_limits

    gc.freeze()  # A collection would write to every inherited object, and so copy it.
    threadpool_limits(1)


def _plan(
    count: int, epochs: int, batch_size: int, seed: int, rng: np.random.Generator
) -> Iterator[tuple[list[int], list[int]]]:
    """For each update, this process's examples and their dropout seeds."""
    for epoch in range(epochs):
        seeds = np.random.default_rng([seed, epoch + 1]).integers(2**31, size=count)
        for indices in _shares(rng.permutation(count), batch_size):
            yield indices, seeds[indices].tolist()


def _shares(order: np.ndarray, batch_size: int) -> Iterator[list[int]]:
    """This process's part of each batch."""
    rank, processes = ranks.rank(), ranks.world_size()
    return (
        order[start + rank : start + batch_size : processes].tolist()
        for start in range(0, len(order), batch_size)
    )


def _best_epoch(losses: list[float]) -> int | None:
    """The first with the lowest finite loss."""
    finite = [epoch for epoch, loss in enumerate(losses) if math.isfinite(loss)]
    return min(finite, key=losses.__getitem__, default=None)
