"""Training one phase of a baseline. It resumes if interrupted, and is never repeated once finished."""

import math
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from perducer_core.baselines.fold import FoldData
from perducer_core.core.code import code_digest
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.settings import TrainConfig
from perducer_core.runtime.device import choose_device, device_key
from perducer_core.training.checkpoints import (
    checkpoint_path,
    remove_checkpoints,
    restore_checkpoint,
    save_checkpoint,
)
from perducer_core.training.learner import Item, Learner, Loss, MeanLoss
from perducer_core.training.loop import run_epochs


def fit(
    fold_data: FoldData,
    name: str,
    module: nn.Module,
    loss: Loss[Item],
    training: Sequence[Item],
    validation: Sequence[Item],
    train_config: TrainConfig,
    *,
    depends_on: object,
    validation_loss: Loss[Item] | None = None,
    rates: Callable[[str], float] = lambda _: 1.0,
    keep: bool = True,
) -> list[tuple[float, float]]:
    """Leave `module` in eval mode with its best epoch's weights. Returns each epoch's two losses.

    `name` is FOLDER/PHASE. The result is stored under it, the fold's data, the training settings, the
    module's starting weights, that folder's code and `depends_on`, which holds whatever else shapes the loss
    or the examples.
    `rates` gives a parameter's share of the learning rate, by its name. Without `keep`, nothing is stored.
    """
    if not training:
        raise PerDucerError(f"{name} has nothing to train on in this data set; see docs/experiments.md.")
    seed = derive_seed(fold_data.settings.seed, name)
    rng = np.random.default_rng(seed)
    training = _sample(training, train_config.max_examples, rng)
    validation = _sample(validation, train_config.max_validation, rng)
    trained = [key for key, each in module.named_parameters() if each.requires_grad]
    start = folder_digest(name.partition("/")[0]), weights_digest(module), trained
    path = checkpoint_path(
        name.replace("/", "-"), start, fold_data.fingerprint, seed, train_config.model_dump(), depends_on
    )
    updates = train_config.epochs * math.ceil(len(training) / train_config.batch_size)
    learner = Learner(
        module.to(choose_device()),
        MeanLoss(
            loss, pass_size=train_config.pass_size or train_config.batch_size, validation=validation_loss
        ),
        rate=partial(learning_rate, train_config, updates=updates),
        weight_decay=train_config.weight_decay,
        max_gradient_norm=train_config.max_gradient_norm,
        rate_factor=rates,
    )
    curve = torch.full((train_config.epochs, 2), math.nan)
    finished = {f"weights.{key}": each for key, each in learner.weights().items()} | {"curve": curve}
    if not (keep and restore_checkpoint(finished, path)):
        unfinished = path.with_suffix(".partial.safetensors")
        curve[:] = run_epochs(
            learner,
            training,
            validation,
            epochs=train_config.epochs,
            batch_size=train_config.batch_size,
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
        "exponential": 0.98 ** (update // 1000),
    }
    return config.learning_rate * shares[config.decay]


def weights_digest(module: nn.Module) -> str:
    """For `depends_on` and cache keys, where a result follows from a trained module."""
    tensors = (each.detach().cpu().contiguous().view(-1).view(torch.uint8) for each in module.parameters())
    return digest([zlib.crc32(each.numpy().data) for each in tensors])


def folder_digest(folder: str) -> str:
    """For cache keys: the device, and the code in one folder of baselines/ with all that it imports."""
    modules = sorted(path.stem for path in (Path(__file__).parent / folder).glob("[a-z]*.py"))
    return digest(
        device_key(), code_digest(__name__, *(f"{__package__}.{folder}.{name}" for name in modules))
    )


def _sample(items: Sequence[Item], most: int | None, rng: np.random.Generator) -> Sequence[Item]:
    if most is None or len(items) <= most:
        return items
    return [items[index] for index in np.sort(rng.choice(len(items), most, replace=False)).tolist()]


def _report(name: str, losses: list[tuple[float, float]]) -> None:
    line = f"{name}: training loss {losses[0][0]:.3f} to {losses[-1][0]:.3f}"
    if scored := [(loss, epoch) for epoch, (_, loss) in enumerate(losses, 1) if math.isfinite(loss)]:
        line += "; kept epoch {1} of {2}, with validation loss {0:.3f}".format(*min(scored), len(losses))
    print(line, file=sys.stderr)
