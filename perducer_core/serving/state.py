"""A reader's stored state: safetensors arrays, stamped with their format, their model and a checksum."""

import hashlib
import json

import numpy as np
import safetensors.numpy
import torch
from safetensors import SafetensorError

from perducer_core.core.errors import PerDucerError
from perducer_core.inducer.ranking import ReaderState
from perducer_core.inducer.reader_features import ReaderFeatures
from perducer_core.model.encoder import EncoderState
from perducer_core.model.inference import Position
from perducer_core.model.interest import Memory

FORMAT_VERSION = 2  # Format 1 has no `interest` arrays, and its networks need none.

_STAMP = "perducer_reader"  # an array of JSON, since safetensors gives metadata only to readers of files
_REBUILD = "Make the reader again from their history."


def encode_state(state: ReaderState, *, model: str) -> bytes:
    arrays = {f"memory.{name}": array for name, array in state.memory.to_arrays().items()}
    if state.position is not None and state.position.state is not None:
        arrays["node"] = state.position.node
        for prefix, part in (("encoder", state.position.state), ("interest", state.position.memory)):
            tensors = part._asdict() if part else {}
            arrays |= {f"{prefix}.{name}": each.cpu().numpy() for name, each in tensors.items()}
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    stamp = {"format_version": FORMAT_VERSION, "model": model, "checksum": _checksum(arrays)}
    return safetensors.numpy.save(arrays | {_STAMP: np.frombuffer(json.dumps(stamp).encode(), np.uint8)})


def decode_state(
    stored: bytes, *, model: str, device: torch.device, source: str, words: bool = True
) -> ReaderState:
    """`source` names the bytes in messages. Without its `words`, which are slow, it is only for ranking."""
    try:
        arrays = safetensors.numpy.load(stored)
        stamp = json.loads(arrays.pop(_STAMP).tobytes())
        if (version := stamp["format_version"]) > FORMAT_VERSION:
            raise PerDucerError(
                f"{source}: its reader format is {version}, and this release reads {FORMAT_VERSION}. "
                "Upgrade PerDucer."
            )
        if stamp["checksum"] != _checksum(arrays):
            raise PerDucerError(f"{source}: this saved reader is damaged. {_REBUILD}")
        if stamp["model"] != model:
            raise PerDucerError(
                f"{source}: it was saved by another model ({stamp['model']}, not {model}). {_REBUILD}"
            )
        encoder, interest = (
            {name: torch.from_numpy(array.copy()).to(device) for name, array in _part(arrays, prefix).items()}
            for prefix in ("encoder.", "interest.")
        )
        memory = Memory(**interest) if interest else None
        position = Position(arrays["node"], EncoderState(**encoder), memory) if encoder else None
        tallies = _part(arrays, "memory.")
        if not words:
            tallies |= dict.fromkeys(("opened.words", "skipped.words"), np.frombuffer(b"{}", np.uint8))
        return ReaderState(position, ReaderFeatures.from_arrays(tallies))
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise PerDucerError(f"{source}: not a whole saved reader ({error}). {_REBUILD}") from error


def _part(arrays: dict[str, np.ndarray], prefix: str) -> dict[str, np.ndarray]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    total = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        total.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        total.update(array.data if array.size else b"")
    return total.hexdigest()
