"""Finished work, kept outside the project and shared by all runs, keyed by what was computed."""

import os
import sqlite3
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import diskcache
from tqdm import tqdm

from perducer_core.core import ranks
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.paths import cache_folder

Key = TypeVar("Key")
Value = TypeVar("Value")
Compute = Callable[[list[str]], Sequence[bytes]]
SortKey = Callable[[str], Any]

_SENT_AT_ONCE = 1000  # entries, from the first process to the others
_GIGABYTES = "10"  # By estimate, all of PENS would take under half of this.
PAID = "served"  # the store of a served model's replies, which cost money and so are never evicted
_EVICTABLE = ".evictable"  # marks the other stores, since PERDUCER_CACHE may hold other programs' too


class Cache:
    """Bytes by text. `identity` is all else that the bytes depend on: model, settings and code."""

    def __init__(self, name: str, *identity: object) -> None:
        self.name = name
        self.identity = digest(*identity)

    def map(self, texts: Sequence[str], compute: Compute, *, chunk: int, order: SortKey = len) -> list[bytes]:
        """Each text's stored value, computing the missing ones `chunk` at a time, sorted by `order`.

        Where several processes work together, all must make the same call, and they take the chunks in
        turn. A call for a single text, or from inside `compute`, concerns only the process that makes it.
        """
        keys = {text: digest(self.identity, text) for text in texts}
        together = ranks.world_size() > 1 and len(keys) > 1
        rank, processes = (ranks.rank(), ranks.world_size()) if together else (0, 1)
        found = self._read_together(sorted(keys.values())) if together else read(self.name, keys.values())
        # Only the last chunk is short, and each is committed whole. So whichever of them an interrupted run
        # had finished, the rest fall into the same chunks again.
        missing = sorted((text for text in keys if keys[text] not in found), key=lambda x: (order(x), x))
        quiet = len(missing) <= chunk or ranks.is_alone()
        with tqdm(total=len(missing), desc=self.name, delay=2, mininterval=2, disable=quiet) as progress:
            for start in range(0, len(missing), chunk * processes):
                batch = missing[start + rank * chunk : start + (rank + 1) * chunk]
                with ranks.alone():
                    values = compute(batch) if batch else []
                entries = {keys[text]: value for text, value in zip(batch, values, strict=True)}
                entries = ranks.gather_entries(entries) if together else entries
                write(self.name, entries)
                found |= entries
                progress.update(len(entries))
        return [found[keys[text]] for text in texts]

    def _read_together(self, keys: list[str]) -> dict[str, bytes]:
        """The first process's entries, so that all agree on what is missing."""
        ranks.agree(f"what to compute ({self.name})", keys)
        found: dict[str, bytes] = {}
        for start in range(0, len(keys), _SENT_AT_ONCE):
            own = read(self.name, keys[start : start + _SENT_AT_ONCE]) if ranks.is_leader() else {}
            found |= ranks.gather_entries(own)
        return found


class BatchLru(Generic[Key, Value]):
    """An `lru_cache` for a function of a list, so that whatever is missing is computed in one batch."""

    def __init__(self, compute: Callable[[list[Key]], Sequence[Value]], *, size: int) -> None:
        self._compute = compute
        self._size = size
        self._values: OrderedDict[Key, Value] = OrderedDict()

    def __call__(self, keys: Sequence[Key]) -> list[Value]:
        if missing := [key for key in dict.fromkeys(keys) if key not in self._values]:
            self._values.update(zip(missing, self._compute(missing), strict=True))
        found = [self._values[key] for key in keys]
        for key in keys:
            self._values.move_to_end(key)
        while len(self._values) > self._size:
            self._values.popitem(last=False)
        return found


def read(name: str, keys: Iterable[str]) -> dict[str, bytes]:
    with _store(name) as store:
        return {key: value for key in keys if (value := store.get(key, retry=True)) is not None}


def write(name: str, entries: Mapping[str, bytes]) -> None:
    """Commit all of the entries or none."""
    with _store(name) as store, store.transact(retry=True):
        for key, value in entries.items():
            store[key] = value
    _evict()


def _evict() -> None:
    """Past the limit, the largest store loses its oldest entries, until there is a tenth of it to spare."""
    limit = _limit()
    files = (mark.with_name(diskcache.core.DBNAME) for mark in cache_folder().glob(f"*/{_EVICTABLE}"))
    sizes = {path.parent.name: path.stat().st_size for path in files if path.exists()}
    if (excess := sum(sizes.values()) - limit) <= 0:
        return
    excess += limit // 10
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        with _store(name) as store:
            kept = max(sizes[name] - excess, 0)
            store.reset("size_limit", kept, update=False)
            store.cull(retry=True)
        if kept:
            return
        excess -= sizes[name]


def _limit() -> int:
    given = os.environ.get("PERDUCER_CACHE_GB") or _GIGABYTES
    if not given.replace(".", "", 1).isdecimal():
        raise PerDucerError(f"PERDUCER_CACHE_GB is {given!r}. Give a number of gigabytes, such as 10.")
    return int(float(given) * 1e9)


@contextmanager
def _store(name: str) -> Iterator[diskcache.Cache]:
    folder = cache_folder() / name
    try:
        yield _open(folder.absolute())
    except (sqlite3.Error, OSError) as error:
        raise PerDucerError(
            f"{folder}: cannot use this cache ({error}). Free some disk space, delete the folder if it is "
            "damaged, or set PERDUCER_CACHE to a writable one."
        ) from error


class _BytesOnly(diskcache.Disk):
    """diskcache would unpickle an entry that someone had put there."""

    def fetch(self, mode: int, filename: str | None, value: bytes, read: bool) -> bytes | None:
        return bytes(value) if mode == diskcache.core.MODE_RAW else None


@lru_cache(32)
def _open(folder: Path) -> diskcache.Cache:
    if folder.name != PAID:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _EVICTABLE).touch()
    # Every value stays in the database, where a transaction covers it. Only `_evict` culls.
    return diskcache.Cache(
        folder,
        disk=_BytesOnly,
        eviction_policy="least-recently-stored",
        cull_limit=0,
        disk_min_file_size=2**30,
    )
