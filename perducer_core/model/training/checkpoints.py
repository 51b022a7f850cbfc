"""Training's state on disk. It only ever saves time, so no fault in it stops a run."""

import sys
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from perducer_core.core import ranks
from perducer_core.core.device import device_key
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic
from perducer_core.core.hashing import digest
from perducer_core.core.paths import cache_folder

_ABANDONED_SECONDS = 30 * 24 * 3600


def checkpoint_path(name: str, *identity: object) -> Path:
    """In the cache, as DVC clears a stage's outputs. `identity` is all that the training depends on.

    Two such runs at once may write over each other's file, which is harmless: either's state will do.
    """
    key = digest(*identity, device_key(), torch.__version__.partition("+")[0], np.__version__)[:32]
    ranks.agree("what to train on", key)
    return cache_folder() / "checkpoints" / f"{name}-{key}.safetensors"


def remove_checkpoints(*finished: Path) -> None:
    """These, and any that no run has used for a month."""
    for path in (cache_folder() / "checkpoints").glob("*.safetensors"):
        with suppress(OSError):
            if path in finished or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()


def save_checkpoint(state: Mapping[str, Tensor], path: Path) -> None:
    if not ranks.is_leader():
        return
    tensors = {name: value.cpu().contiguous() for name, value in state.items()}
    try:
        with atomic(path) as temporary:
            save_file(tensors, temporary, {"crc32": _checksum(tensors)})
    except (OSError, SafetensorError, PerDucerError) as error:
        print(f"warning: training goes on without a new checkpoint: {error}", file=sys.stderr)


def restore_checkpoint(state: Mapping[str, Tensor], path: Path | None) -> bool:
    """Fill the tensors from a whole checkpoint, if there is one, and give every process the leader's.

    Returns whether this process read one.
    """
    restored = False
    if ranks.is_leader() and path is not None:
        try:
            for name, value in _read(path, state).items():
                state[name].copy_(value)
            restored = True
            with suppress(OSError):
                path.touch()  # It has been used, and so is not abandoned.
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, SafetensorError, ValueError) as error:
            print(f"warning: {path} is damaged ({error}), so training starts again.", file=sys.stderr)
    if ranks.world_size() > 1:
        for tensor in state.values():
            sent = tensor.contiguous()
            torch.distributed.broadcast(sent, 0)
            tensor.copy_(sent)
    return restored


def _read(path: Path, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    with safe_open(path, "pt") as stored:
        tensors = {name: stored.get_tensor(name) for name in state}
        if (stored.metadata() or {}).get("crc32") != _checksum(tensors):
            raise ValueError("its checksum is wrong")
    if any(tensors[name].shape != own.shape for name, own in state.items()):
        raise ValueError("it holds another network")
    return tensors


def _checksum(tensors: Mapping[str, Tensor]) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, checksum)
    return str(checksum)
