"""A store of finished work, outside the project and shared by all runs, keyed by what was computed."""

import json
import os
import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import platformdirs
from tqdm import tqdm

from perducer_core import distributed
from perducer_core.seeds import digest
from perducer_core.store import PAGE, Store

Compute = Callable[[list[str]], Sequence[bytes]]
Order = Callable[[str], Any]
"""A sort key for texts. Neighbours are computed together."""

_ABSENT = -1  # in place of a checksum


def cache_folder() -> Path:
    return Path(os.environ.get("PERDUCER_CACHE") or platformdirs.user_cache_dir("perducer"))


def code_digest(*modules: str) -> str:
    """A hash of library modules, such as "text/words.py", so that editing them retires their results."""
    return digest([(Path(__file__).parent / module).read_text(encoding="utf-8") for module in modules])


class Cache:
    """Bytes by text. `identity` is all else that the bytes depend on: model revision, settings, code."""

    def __init__(self, name: str, *identity: object) -> None:
        self.name = name
        self.identity = digest(*identity)

    def map(self, texts: Sequence[str], compute: Compute, *, chunk: int, order: Order = len) -> list[bytes]:
        """Each text's stored value, computing the missing ones `chunk` at a time, sorted by `order`.

        Where several processes work together, all must make the same call, and they take the chunks in
        turn. A call for a single text, or from inside `compute`, concerns only the process that makes it.
        """
        keys = self._keys(texts)
        values = dict(self._entries(keys, compute, chunk, order))
        return [values[keys[text]] for text in texts]

    def _keys(self, texts: Sequence[str]) -> dict[str, str]:
        """`digest(self.identity, text)` for each text, spelt out because that is twice as fast."""
        return {
            text: sha256(f'["{self.identity}", {json.dumps(text)}]'.encode()).hexdigest() for text in texts
        }

    def _entries(
        self, keys: dict[str, str], compute: Compute, chunk: int, order: Order
    ) -> Iterator[tuple[str, bytes]]:
        """Every (key, value): stored here, then stored by another process, then computed. The last counts."""
        store = Store(cache_folder() / f"{self.name}.sqlite")
        checksums = {}
        for key, value in store.read(keys.values()):
            checksums[key] = zlib.crc32(value)
            yield key, value

        together = distributed.world_size() > 1 and len(keys) > 1
        rank, ranks = (distributed.rank(), distributed.world_size()) if together else (0, 1)
        if together:
            wanted = sorted(keys.values())
            distributed.agree(f"what to compute ({self.name})", wanted)
            for key, value in _reconcile(store, wanted, checksums):
                checksums[key] = zlib.crc32(value)
                yield key, value

        if len(checksums) == len(keys):
            return
        # Only the last chunk is short, and each is committed whole. So whichever of them an interrupted run
        # had finished, the rest fall into the same chunks again.
        missing = [text for text, key in keys.items() if key not in checksums]
        missing.sort(key=lambda text: (order(text), text))
        quiet = len(missing) <= chunk
        with tqdm(
            total=len(missing), desc=self.name, delay=2, mininterval=2, leave=None, disable=quiet
        ) as progress:
            for start in range(0, len(missing), chunk * ranks):
                batch = missing[start + rank * chunk : start + (rank + 1) * chunk]
                with distributed.alone():
                    values = compute(batch) if batch else []
                entries = {keys[text]: value for text, value in zip(batch, values, strict=True)}
                store.write(entries)
                if together:
                    entries = _share(store, entries)
                progress.update(len(entries))
                yield from entries.items()


def _reconcile(store: Store, keys: list[str], checksums: dict[str, int]) -> Iterator[tuple[str, bytes]]:
    """Where the processes' stores differ, give all of them the entry of the first process that has one."""
    here = array("q", (checksums.get(key, _ABSENT) for key in keys))
    held = [array("q", each) for each in distributed.gather(here.tobytes())]
    senders = [
        (key, next(rank for rank, checksum in enumerate(row) if checksum != _ABSENT))
        for key, *row in zip(keys, *held, strict=True)
        if len(set(row)) > 1
    ]
    for start in range(0, len(senders), PAGE):
        own = [key for key, sender in senders[start : start + PAGE] if sender == distributed.rank()]
        yield from _share(store, dict(store.read(own))).items()


def _share(store: Store, own: dict[str, bytes]) -> dict[str, bytes]:
    """Every process's entries, with those of the others stored here too."""
    entries = distributed.gather_entries(own)
    store.write({key: value for key, value in entries.items() if key not in own})
    return entries
