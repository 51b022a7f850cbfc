"""Training's state on disk. It only ever saves time, so no fault in it stops a run."""

import sys
import zlib
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from perducer_core import distributed
from perducer_core.errors import PerDucerError
from perducer_core.files import atomic

FORMAT_VERSION = "1"


def save_checkpoint(state: Mapping[str, Tensor], path: Path) -> None:
    if not distributed.is_leader():
        return
    tensors = {name: value.cpu().contiguous() for name, value in state.items()}
    try:
        with atomic(path) as temporary:
            save_file(tensors, temporary, _stamp(tensors))
    except (OSError, SafetensorError, PerDucerError) as error:
        print(f"warning: training goes on without a new checkpoint: {error}", file=sys.stderr)


def restore_checkpoint(state: Mapping[str, Tensor], path: Path | None) -> bool:
    """Fill the tensors from a whole checkpoint, if there is one, and give every process the leader's.

    Returns whether this process read one.
    """
    restored = False
    if distributed.is_leader() and path is not None:
        try:
            for name, value in _read(path, state).items():
                state[name].copy_(value)
            restored = True
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, SafetensorError, ValueError) as error:
            print(f"warning: {path} is damaged ({error}), so training starts again.", file=sys.stderr)
    if distributed.world_size() > 1:
        for tensor in state.values():
            sent = tensor.contiguous()
            torch.distributed.broadcast(sent, 0)
            tensor.copy_(sent)
    return restored


def _read(path: Path, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    with safe_open(path, "pt") as stored:
        tensors, stamp = {name: stored.get_tensor(name) for name in state}, stored.metadata()
    if any(
        (tensors[name].shape, tensors[name].dtype) != (own.shape, own.dtype) for name, own in state.items()
    ):
        raise ValueError("it holds another network")
    if stamp != _stamp(tensors):
        raise ValueError("its checksum or version is wrong")
    return tensors


def _stamp(tensors: Mapping[str, Tensor]) -> dict[str, str]:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().data, checksum)
    return {"format_version": FORMAT_VERSION, "crc32": str(checksum)}
