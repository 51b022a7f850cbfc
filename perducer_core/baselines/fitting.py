"""Training one phase of a baseline. It resumes if interrupted, and is never repeated once finished."""

import math
import sys
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from perducer_core.baselines.learner import Item, Loss, ModuleLearner, Regime
from perducer_core.baselines.study import Study
from perducer_core.cache import cache_folder, code_digest
from perducer_core.errors import PerDucerError
from perducer_core.model.checkpoint import restore_checkpoint, save_checkpoint
from perducer_core.model.epochs import run_epochs
from perducer_core.seeds import derive_seed, digest

_LIBRARY = Path(__file__).parent.parent
_SHARED_CODE = ("baselines/fitting.py", "baselines/learner.py", "baselines/study.py", "model/epochs.py")
_ABANDONED_SECONDS = 30 * 24 * 3600


def fit(
    study: Study,
    name: str,
    module: nn.Module,
    loss: Loss[Item],
    training: Sequence[Item],
    validation: Sequence[Item],
    regime: Regime,
    *,
    depends_on: object,
    validation_loss: Loss[Item] | None = None,
    rates: Callable[[str], float] = lambda _: 1.0,
    keep: bool = True,
) -> list[tuple[float, float]]:
    """Leave `module` in eval mode with its best epoch's weights. Returns each epoch's two losses.

    `name` is FOLDER/PHASE. The result is stored under it, the study, the regime, the module's starting
    weights, that folder's code and `depends_on`, which holds whatever else shapes the loss or the examples.
    `rates` gives a parameter's share of the learning rate, by its name. Without `keep`, nothing is stored.
    """
    if not training:
        raise PerDucerError(f"{name} has nothing to train on in this data set; see docs/rivals.md.")
    seed = derive_seed(study.settings.seed, name)
    rng = np.random.default_rng(seed)
    training = _sample(training, regime.max_examples, rng)
    validation = _sample(validation, regime.max_validation, rng)
    path = _path(name, module, study.fingerprint, seed, regime.model_dump(), depends_on)
    updates = regime.epochs * math.ceil(len(training) / regime.batch_size)
    learner = ModuleLearner(
        module, loss, regime, updates=updates, validation_loss=validation_loss, rates=rates
    )

    curve = torch.full((regime.epochs, 2), math.nan)
    finished = {f"weights.{key}": each for key, each in learner.weights().items()} | {"curve": curve}
    if keep and restore_checkpoint(finished, path):
        with suppress(OSError):
            path.touch()
    else:
        unfinished = path.with_suffix(".partial.safetensors")
        curve[:] = run_epochs(
            learner,
            training,
            validation,
            epochs=regime.epochs,
            batch_size=regime.batch_size,
            seed=seed,
            rng=rng,
            checkpoint=unfinished if keep else None,
            save_each_epoch=False,  # A pretrained model's state takes longer to write than a short epoch.
            progress=partial(tqdm, desc=name, unit="update", delay=2, mininterval=2, leave=None),
        )
        if keep:
            save_checkpoint(finished, path)
            _tidy(unfinished)
    module.eval()
    losses = [(own, held_out if validation else math.nan) for own, held_out in curve.tolist()]
    if keep:
        _report(name, losses)
    return losses


def weights_digest(module: nn.Module) -> str:
    """For `depends_on` and cache keys, where a result follows from a trained module."""
    tensors = (each.detach().cpu().contiguous().view(-1).view(torch.uint8) for each in module.parameters())
    return digest([zlib.crc32(each.numpy().data) for each in tensors])


def folder_digest(folder: str) -> str:
    """Of the code in one folder of baselines/."""
    paths = sorted((_LIBRARY / "baselines" / folder).glob("*.py"))
    return code_digest(*_SHARED_CODE, *(path.relative_to(_LIBRARY).as_posix() for path in paths))


def _sample(items: Sequence[Item], most: int | None, rng: np.random.Generator) -> Sequence[Item]:
    if most is None or len(items) <= most:
        return items
    return [items[index] for index in np.sort(rng.choice(len(items), most, replace=False)).tolist()]


def _path(name: str, module: nn.Module, *identity: object) -> Path:
    trained = [key for key, each in module.named_parameters() if each.requires_grad]
    key = digest(folder_digest(name.partition("/")[0]), weights_digest(module), trained, *identity)[:32]
    return cache_folder() / "baselines" / f"{name.replace('/', '-')}-{key}.safetensors"


def _tidy(unfinished: Path) -> None:
    """Remove this checkpoint, and the weights that no run has used for a month."""
    for path in unfinished.parent.glob("*.safetensors"):
        with suppress(OSError):
            if path == unfinished or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()


def _report(name: str, losses: list[tuple[float, float]]) -> None:
    line = f"{name}: training loss {losses[0][0]:.3f} to {losses[-1][0]:.3f}"
    if scored := [(loss, epoch) for epoch, (_, loss) in enumerate(losses, 1) if math.isfinite(loss)]:
        line += "; kept epoch {1} of {2}, with validation loss {0:.3f}".format(*min(scored), len(losses))
    print(line, file=sys.stderr)
