"""A store of finished work, outside the project and shared by all runs, keyed by what was computed."""

import os
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import platformdirs
from tqdm import tqdm

from perducer_core.errors import PerDucerError
from perducer_core.seeds import digest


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

    def map(
        self, texts: Sequence[str], compute: Callable[[list[str]], Sequence[bytes]], *, chunk: int
    ) -> list[bytes]:
        """Each text's stored value, computing the missing ones `chunk` at a time, shortest first.

        Every chunk is committed when it is done, so an interrupted run resumes with the same chunks.
        """
        path = cache_folder() / f"{self.name}.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
        keys = {text: digest(self.identity, text) for text in texts}
        try:
            with closing(sqlite3.connect(path, timeout=120)) as store:
                # A power cut may then cost the last entries, which the checksums catch.
                store.execute("PRAGMA synchronous = OFF")
                store.execute(
                    "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, crc INT)"
                )
                found = {text: value for text in keys if (value := _get(store, keys[text])) is not None}
                missing = sorted(keys.keys() - found.keys(), key=lambda text: (len(text), text))
                quiet = len(missing) <= chunk
                with tqdm(
                    total=len(missing), desc=self.name, delay=2, mininterval=2, disable=quiet
                ) as progress:
                    for start in range(0, len(missing), chunk):
                        batch = missing[start : start + chunk]
                        found.update(zip(batch, compute(batch), strict=True))
                        rows = [(keys[text], found[text], zlib.crc32(found[text])) for text in batch]
                        with store:
                            store.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                        progress.update(len(batch))
        except sqlite3.Error as error:
            raise PerDucerError(
                f"{path}: cannot use this cache ({error}). Free some disk space, or delete the file: "
                "it holds only work that can be done again."
            ) from error
        return [found[text] for text in texts]


def _get(store: sqlite3.Connection, key: str) -> bytes | None:
    """The stored value, unless it is absent or damaged."""
    row = store.execute("SELECT value, crc FROM entries WHERE key = ?", (key,)).fetchone()
    return row[0] if row and zlib.crc32(row[0]) == row[1] else None
