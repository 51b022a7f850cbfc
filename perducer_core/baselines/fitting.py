"""Training and inference for the baselines. Both resume if interrupted, and are never repeated."""

import json
import math
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from perducer_core.baselines.fold import FoldData
from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.device import choose_device, device_key
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.settings import TrainConfig
from perducer_core.model.training.checkpoints import (
    checkpoint_path,
    remove_checkpoints,
    restore_checkpoint,
    save_checkpoint,
)
from perducer_core.model.training.learner import Item, Learner, Loss, MeanLoss
from perducer_core.model.training.loop import run_epochs

Curve = list[tuple[float, float]]
"""Each epoch's training loss and validation loss."""


def fit(
    fold_data: FoldData,
    name: str,
    module: nn.Module,
    loss: Loss[Item],
    training: Sequence[Item],
    validation: Sequence[Any],
    config: TrainConfig,
    *,
    depends_on: object,
    validation_loss: Loss[Any] | None = None,
    rates: Callable[[str], float] = lambda _: 1.0,
    keep: bool = True,
) -> Curve:
    """Leave `module` in eval mode with its best epoch's weights.

    `name` is METHOD/PHASE. The result is stored under it, the fold's data, `config`, the module's starting
    weights, that method's code and `depends_on`, which holds whatever else shapes the loss or the examples.
    `rates` gives a parameter's share of the learning rate, by its name. Without `keep`, nothing is stored.
    """
    if not training:
        raise PerDucerError(f"{name} has nothing to train on in this data set; see docs/experiments.md.")
    seed = derive_seed(fold_data.settings.seed, name)
    rng = np.random.default_rng(seed)
    training = sample_of(training, config.max_examples, rng)
    validation = sample_of(validation, config.max_validation, rng)
    trained = [key for key, each in module.named_parameters() if each.requires_grad]
    start = method_digest(name.partition("/")[0]), weights_digest(module), trained
    path = checkpoint_path(
        name.replace("/", "-"), start, fold_data.fingerprint, seed, config.model_dump(), depends_on
    )
    updates = config.epochs * math.ceil(len(training) / config.batch_size)
    learner = Learner(
        module.to(choose_device()),
        MeanLoss(loss, pass_size=config.pass_size or config.batch_size, validation=validation_loss),
        rate=partial(learning_rate, config, updates=updates),
        weight_decay=config.weight_decay,
        max_gradient_norm=config.max_gradient_norm,
        rate_factor=rates,
    )
    curve = torch.full((config.epochs, 2), math.nan)
    finished = {f"weights.{key}": each for key, each in learner.weights().items()} | {"curve": curve}
    if not (keep and restore_checkpoint(finished, path)):
        unfinished = path.with_suffix(".partial.safetensors")
        curve[:] = run_epochs(
            learner,
            training,
            validation,
            epochs=config.epochs,
            batch_size=config.batch_size,
            seed=seed,
            rng=rng,
            checkpoint=unfinished if keep else None,
            save_each_epoch=False,  # A pretrained model's state takes longer to write than a short epoch.
            progress=partial(tqdm, desc=name, unit="update", delay=2, mininterval=2, leave=None),
        )
        if keep:
            save_checkpoint(finished, path)
            remove_checkpoints(unfinished)
    module.eval()
    losses = [(own, held_out if validation else math.nan) for own, held_out in curve.tolist()]
    if keep:
        _report(name, losses)
    return losses


def learning_rate(config: TrainConfig, update: int, *, updates: int) -> float:
    """For the update numbered from 1, of `updates` in all."""
    if update <= config.warmup:
        return config.learning_rate * update / config.warmup
    shares = {
        "none": 1.0,
        "linear": (updates + 1 - update) / max(1, updates - config.warmup),
        "inverse_sqrt": (max(1, config.warmup) / update) ** 0.5,
        "exponential": 0.98 ** (update // 1000),  # for the `paper` preset of PENS
    }
    return config.learning_rate * shares[config.decay]


def weights_digest(module: nn.Module) -> str:
    """For `depends_on` and cache keys, where a result follows from a trained module."""
    tensors = (each.detach().cpu().contiguous().view(-1).view(torch.uint8) for each in module.parameters())
    return digest([zlib.crc32(each.numpy().data) for each in tensors])


def method_digest(method: str) -> str:
    """For cache keys: the device, and one module or folder of baselines/ with all that it imports."""
    inside = sorted(f"{method}.{path.stem}" for path in (Path(__file__).parent / method).glob("[a-z]*.py"))
    return digest(device_key(), code_digest(*(f"{__package__}.{name}" for name in inside or [method])))


def cached(
    cache: Cache,
    compute: Callable[[list[Item]], Sequence[object]],
    items: Sequence[Item],
    *,
    key: Callable[[Item], str],
    chunk: int,
) -> list[tuple[Any, float]]:
    """Each item's result, which is stored as JSON, and its share of the seconds that its chunk first took."""
    keys = list(map(key, items))
    by_key = dict(zip(keys, items, strict=True))

    def timed(missing: list[str]) -> list[bytes]:
        began = time.perf_counter()
        results = compute([by_key[each] for each in missing])
        seconds = (time.perf_counter() - began) / len(missing)
        return [json.dumps([each, seconds]).encode() for each in results]

    return list(map(json.loads, cache.map(keys, timed, chunk=chunk)))


def padded(rows: Sequence[Sequence[int]], *, fill: int = 0) -> tuple[Tensor, Tensor]:
    """The numbers and their mask, on the device: [rows, longest], with at least one column."""
    values = pad_sequence([torch.tensor(row or [fill]) for row in rows], batch_first=True, padding_value=fill)
    mask = torch.arange(values.shape[1]) < torch.tensor([len(row) for row in rows]).unsqueeze(1)
    return values.to(choose_device()), mask.to(choose_device())


def batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def sample_of(items: Sequence[Item], most: int | None, rng: np.random.Generator) -> Sequence[Item]:
    """At most `most` of the items, in their order."""
    if most is None or len(items) <= most:
        return items
    return [items[index] for index in np.sort(rng.choice(len(items), most, replace=False)).tolist()]


def _report(name: str, losses: Curve) -> None:
    line = f"{name}: training loss {losses[0][0]:.3f} to {losses[-1][0]:.3f}"
    if scored := [(loss, epoch) for epoch, (_, loss) in enumerate(losses, 1) if math.isfinite(loss)]:
        line += "; kept epoch {1} of {2}, with validation loss {0:.3f}".format(*min(scored), len(losses))
    print(line, file=sys.stderr)
