"""A cache's SQLite file: checksummed bytes by key, safe to share between processes and to lose."""

import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from perducer_core.errors import PerDucerError

Result = TypeVar("Result")

PAGE = 900
"""Keys in one query, which is within every SQLite's limit."""

_PATIENCE = 120  # seconds of waiting for another process's transaction
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_ELSEWHERE = "or set PERDUCER_CACHE to another folder"
_FIXES = {
    sqlite3.SQLITE_FULL: f"Free some disk space, {_ELSEWHERE}. Finished work is kept.",
    sqlite3.SQLITE_IOERR: f"The disk is full or failing. Free some space, {_ELSEWHERE}.",
    sqlite3.SQLITE_READONLY: f"Make the file and its folder writable, {_ELSEWHERE}.",
    sqlite3.SQLITE_CANTOPEN: f"Make the file and its folder writable, {_ELSEWHERE}.",
    sqlite3.SQLITE_BUSY: f"Another process is holding it. Let that one finish, {_ELSEWHERE}.",
}
_UPSERT = (
    "INSERT INTO entries VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value, "
    "crc = excluded.crc WHERE value IS NOT excluded.value OR crc IS NOT excluded.crc"
)


class Store:
    """No connection or lock outlives a call, so slow work between calls holds nobody up."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The entries that are present and whole, in no particular order."""
        ordered, damaged = sorted(keys), 0  # Sorted, to walk the index once.
        for start in range(0, len(ordered), PAGE):
            for key, value, crc in self._select(ordered[start : start + PAGE]):
                if value is not None and zlib.crc32(value) == crc:
                    yield key, value
                else:
                    damaged += 1
        if damaged:
            self._say(f"damaged entries will be computed again ({damaged})")

    def write(self, entries: Mapping[str, bytes]) -> None:
        """Commit all of the entries or none."""
        rows = [(key, value, zlib.crc32(value)) for key, value in entries.items()]
        if rows:
            self._run(lambda connection: connection.executemany(_UPSERT, rows))

    def _select(self, keys: list[str]) -> list[tuple[str, bytes | None, int]]:
        query = (
            "SELECT key, CAST(value AS BLOB), CAST(crc AS INT) FROM entries "
            f"WHERE key IN ({','.join('?' * len(keys))})"
        )
        return self._run(lambda connection: connection.execute(query, keys).fetchall())

    def _run(self, action: Callable[[sqlite3.Connection], Result]) -> Result:
        try:
            try:
                return self._transact(action)
            except sqlite3.Error as error:
                if _code(error) not in _DAMAGE and not _was_replaced(error):
                    raise
            return self._heal(action)
        except (sqlite3.Error, OSError) as error:
            fix = _FIXES.get(_code(error), "Delete the file: it holds only work that can be done again.")
            raise PerDucerError(f"{self.path}: cannot use this cache ({error}). {fix}") from error

    def _transact(self, action: Callable[[sqlite3.Connection], Result]) -> Result:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=_PATIENCE)) as connection, connection:
            # Only a power cut can then do damage, and damage is detected.
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, crc INT)"
            )
            return action(connection)

    def _heal(self, action: Callable[[sqlite3.Connection], Result]) -> Result:
        from filelock import FileLock

        with FileLock(self.path.with_suffix(".lock"), timeout=_PATIENCE):
            try:
                return self._transact(action)  # Another process may have healed it meanwhile.
            except sqlite3.Error as error:
                if _code(error) not in _DAMAGE:
                    raise
                aside = self.path.replace(self.path.with_suffix(".damaged"))
                self._say(f"{error}. Starting it afresh; the old file is {aside.name}, and can be deleted")
            return self._transact(action)

    def _say(self, news: str) -> None:
        print(f"warning: {self.path}: {news}.", file=sys.stderr)


def _code(error: Exception) -> int:
    """SQLite's primary result code, or its nearest one for the system's refusal to make a file."""
    return (
        sqlite3.SQLITE_CANTOPEN
        if isinstance(error, OSError)
        else getattr(error, "sqlite_errorcode", 0) & 0xFF
    )


def _was_replaced(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_READONLY_DBMOVED
