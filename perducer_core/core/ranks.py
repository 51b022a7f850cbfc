"""The processes that share a stage's work, and what they tell each other. One alone never imports torch."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest

_alone = False


def rank() -> int:
    """This process's place among those that are working together, from 0."""
    return 0 if _alone or not _group() else int(_group().get_rank())


def world_size() -> int:
    return 1 if _alone or not _group() else int(_group().get_world_size())


def is_leader() -> bool:
    """Whether this is the one process that writes the stage's outputs."""
    return not _group() or _group().get_rank() == 0


def is_alone() -> bool:
    return _alone


@contextmanager
def alone() -> Iterator[None]:
    """For work that the other processes are not doing too: inside, this one is rank 0 of 1."""
    global _alone
    before, _alone = _alone, True
    try:
        yield
    finally:
        _alone = before


def gather(value: bytes) -> list[bytes]:
    """Every process's value, by rank. All must call this. Only raw bytes travel, never a pickle."""
    if world_size() == 1:
        return [value]
    import torch

    def exchange(tensor: torch.Tensor) -> list[torch.Tensor]:
        parts = [torch.empty_like(tensor) for _ in range(world_size())]
        _group().all_gather(parts, tensor)
        return parts

    sizes = [int(size) for size in exchange(torch.tensor([len(value)]))]
    padded = torch.frombuffer(bytearray(value.ljust(max(*sizes, 1))), dtype=torch.uint8)
    return [part[:size].numpy().tobytes() for part, size in zip(exchange(padded), sizes, strict=True)]


def gather_entries(entries: dict[str, bytes]) -> dict[str, bytes]:
    """Every process's entries together. All must call this."""
    if world_size() == 1:
        return entries
    sizes = json.dumps({key: len(value) for key, value in entries.items()}).encode()
    merged = {}
    for message in gather(b"".join([sizes, b"\n", *entries.values()])):
        start = message.index(b"\n") + 1
        for key, size in json.loads(message[:start]).items():
            merged[key] = message[start : start + size]
            start += size
    return merged


def agree(subject: str, *values: object) -> None:
    """Stop unless every process has the same JSON-serializable values. All must call this."""
    if world_size() > 1 and len(set(gather(digest(*values).encode()))) > 1:
        raise PerDucerError(
            f"the processes disagree about {subject}. Every machine needs the same command, code, "
            "params.yaml, data/artifacts and models; see docs/operations.md."
        )


def _group() -> Any:
    """torch.distributed, if a process group has been started."""
    module = sys.modules.get("torch.distributed")
    return module if module and module.is_available() and module.is_initialized() else None
