"""The service's database, in SQLite or PostgreSQL, and the deadline within which a request must use it."""

import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from threading import Event, Semaphore
from typing import Any, TypeVar

import anyio
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic
from perducer_core.serving.feed import schema
from perducer_core.serving.feed.schema import TABLES, VERSION

FAULTS = (sa.exc.DBAPIError, sa.exc.TimeoutError, TimeoutError)
"""What a database raises when it is away, frozen, read-only or full."""

SECONDS = 5  # for which a request waits
_MIGRATION_LOCK = 0x50657244  # any number that all processes agree on
_BUSY_SECONDS = 10
_CONNECTIONS = 15
# libpq would wait two hours on a connection whose other end has vanished.
_LIBPQ = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000}
# With these, SQLAlchemy takes part of a password for the host: ann:pa@ss@host, and host:1/news?password=pa@ss
_STRAY_AT = re.compile(r"://[^/]*:[^@]*@.*@|[?&]password=.*@")

Result = TypeVar("Result")
_GIVEN_UP: ContextVar[Event | None] = ContextVar("given_up", default=None)


async def in_time(
    work: Callable[[], Result], *, seconds: float | None = None, threads: anyio.CapacityLimiter | None = None
) -> Result:
    """The result of `work`, which runs in a thread, or else a TimeoutError.

    A thread cannot be stopped, so it is told, and then stores nothing more.
    """
    given_up = Event()

    def run() -> Result:
        _GIVEN_UP.set(given_up)
        return work()

    try:
        with anyio.fail_after(seconds or SECONDS):
            return await anyio.to_thread.run_sync(run, abandon_on_cancel=True, limiter=threads)
    finally:
        given_up.set()


def stop_if_given_up() -> None:
    if (given_up := _GIVEN_UP.get()) and given_up.is_set():
        raise TimeoutError


class Database:
    """`url` is SQLAlchemy's, or the path of a SQLite file. Only `name` may be printed."""

    def __init__(self, url: str, *, create: bool = False, migrate: bool = True) -> None:
        self.url = _parse(url)
        self._is_sqlite = self.url.get_backend_name() == "sqlite"
        self.name = str(self.url.database)
        if not self._is_sqlite:
            self.name = str(
                sa.URL.create("postgresql", None, None, self.url.host, self.url.port, self.url.database)
            )
        elif create:
            with suppress(OSError):  # It holds readers' histories. SQLite gives its log the same mode.
                Path(self.name).touch(0o600, exist_ok=False)
        elif not Path(self.name).is_file():
            raise PerDucerError(f"{self.name}: no such database. Give --database as `perducer serve` had it.")
        self.last_failure: tuple[float, Exception] | None = None  # of a write, by the monotonic clock
        # SQLite's own waiting is far slower. Writers that wait for a lock must leave connections to read.
        self._writers = Semaphore(1 if self._is_sqlite else _CONNECTIONS - 5)
        self.insert = sqlite.insert if self._is_sqlite else postgresql.insert
        with self.explained():
            self._engine = sa.create_engine(
                self.url,
                connect_args={"timeout": _BUSY_SECONDS} if self._is_sqlite else _LIBPQ,
                hide_parameters=True,  # An error must not put readers' ids in a log.
                pool_pre_ping=not self._is_sqlite,
                pool_size=5,
                pool_use_lifo=True,
                max_overflow=_CONNECTIONS - 5,
                pool_timeout=SECONDS,
            )
            if self._is_sqlite:
                sa.event.listen(self._engine, "connect", _configure_sqlite)
            if migrate:
                self._migrate(create=create)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """For commands, which stop at a fault."""
        try:
            yield
        except (sa.exc.SQLAlchemyError, ImportError) as error:
            raise PerDucerError(
                f"{self.name}: cannot use this database ({cause(error)}). Check it, and --database."
            ) from error

    def read(self) -> sa.Connection:
        return self._engine.connect()

    def rows(self, query: sa.Executable, values: Mapping[str, Any] | None = None) -> Sequence[sa.Row]:
        with self.read() as connection:
            return connection.execute(query, values).all()

    def scalar(self, query: sa.Executable) -> Any:
        with self.read() as connection:
            return connection.scalar(query)

    def change(self, statement: sa.Executable) -> int:
        """The number of rows that it changed, in a transaction of its own."""
        with self.write() as connection:
            return connection.execute(statement).rowcount

    @contextmanager
    def write(self, *, even_if_late: bool = False, flushed: bool = True) -> Iterator[sa.Connection]:
        """One transaction, which is on the disk when the block ends, unless its request has been given up.

        One that is not `flushed` outlasts a crash of ours, but a power cut only once another has followed it.
        """
        check = (lambda: None) if even_if_late else stop_if_given_up
        try:
            with self._turn(), self._engine.begin() as connection:
                check()
                if self._is_sqlite:
                    connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if flushed else 'NORMAL'}")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                elif not flushed:
                    connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
                yield connection
                check()
        except sa.exc.DBAPIError as error:
            self.last_failure = time.monotonic(), error
            # It is read-only. New connections may find a primary.
            if isinstance(error, sa.exc.InternalError):
                self._engine.dispose()
            raise

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if not self._writers.acquire(timeout=_BUSY_SECONDS):
            raise TimeoutError
        try:
            yield
        finally:
            self._writers.release()

    def empty_log(self, *, seconds: float = 0.02) -> bool:
        """Whether SQLite's log, which has copies of deleted rows, is now empty. An open read prevents it.

        Writers wait meanwhile.
        """
        if not self._is_sqlite:
            return True
        with self._turn(), self.read() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def vacuum(self) -> None:
        """Write the tables anew, so that no free space holds a deleted row. Writers wait meanwhile."""
        with self.read().execution_options(isolation_level="AUTOCOMMIT") as connection:
            rewritten = "" if self._is_sqlite else "(FULL, ANALYZE) readers, events, exposures"
            connection.exec_driver_sql(f"VACUUM {rewritten}")
        if not self.empty_log(seconds=_BUSY_SECONDS):
            raise PerDucerError(f"{self.name}: another program is reading it. Run this again when that ends.")

    def back_up(self, path: Path) -> None:
        """One moment's contents, in one file. Nothing waits for it."""
        if not self._is_sqlite:
            raise PerDucerError(
                f"{self.name} is in PostgreSQL. Back it up with pg_dump; see docs/deploying.md."
            )
        if path.exists():
            raise PerDucerError(f"{path} exists, and would be lost. Give a new file's name.")
        with atomic(path) as temporary, self.read() as connection:
            temporary.touch(0o600)
            connection.exec_driver_sql("VACUUM INTO ?", (str(temporary),))

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self, *, create: bool) -> None:
        latest = len(schema.MIGRATIONS) + 1
        with self.read() as connection:
            if _version(connection) == latest:  # A copy that cannot be written can still be read.
                return
        with self.write() as connection:
            if not self._is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if (version := _version(connection)) is None:
                if not create or TABLES.tables.keys() & sa.inspect(connection).get_table_names():
                    raise PerDucerError(
                        f"{self.name} is not a database of `perducer serve`. Give it one of its own."
                    )
                TABLES.create_all(connection)
                connection.execute(VERSION.insert().values(version=(version := latest)))
            if version > latest:
                raise PerDucerError(
                    f"{self.name}: its schema is version {version}, and this release reads {latest}. "
                    "Upgrade PerDucer."
                )
            for migrate in schema.MIGRATIONS[version - 1 :]:
                migrate(connection)
                connection.execute(VERSION.update().values(version=VERSION.c.version + 1))


def cause(error: Exception) -> str:
    """The first line of what the driver said."""
    return str(getattr(error, "orig", error)).partition("\n")[0] or "no answer in time"


def _version(connection: sa.Connection) -> int | None:
    has_one = sa.inspect(connection).has_table(VERSION.name)
    return connection.scalar(sa.select(VERSION.c.version)) if has_one else None


def _parse(url: str) -> sa.URL:
    if _STRAY_AT.search(url):
        raise PerDucerError("--database has an @ in its password. Write it as %40, or set PGPASSWORD.")
    parsed = sa.URL.create("unknown")
    with suppress(sa.exc.ArgumentError, ValueError):
        if "://" in url:
            parsed = sa.make_url(url)
        elif not re.search(r"password\s*=|:[^\\].*@", url):  # A mistyped address must not name a file.
            parsed = sa.URL.create("sqlite", database=url)
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise PerDucerError("--database takes a SQLite file's path, or postgresql://USER@HOST:PORT/NAME.")
    return parsed


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
