"""The service's tables and their migrations, in SQLite or PostgreSQL. Times are seconds since 1970."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from perducer_core.core.errors import PerDucerError

_TABLES = sa.MetaData()
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_MIGRATION_LOCK = 0x50657244  # any number that all processes agree on

VERSION = sa.Table("schema_version", _TABLES, sa.Column("version", sa.Integer, nullable=False))

ARTICLES = sa.Table(
    "articles",
    _TABLES,
    sa.Column("doc_id", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, default=1),  # counts changes to the title or the body
    sa.Column("updated", sa.Double, index=True),
    sa.Column("personalize", sa.Boolean, default=True),
    sa.Column("written", sa.Boolean, default=False, index=True),  # whether this body has its variants
    sa.Column("due", sa.Double, default=0),  # Until then, no other worker takes it.
    sa.Column("attempts", sa.Integer, default=0),
    sa.Column("error", sa.Text),
    sa.Column("title", sa.Text),
    sa.Column("lead", sa.Text, default=""),  # the evidence for the title and an editor's own variants
    sa.Column("body", sa.Text),
)

# A row's text never changes and no row is deleted, so an exposure always names what was shown.
VARIANTS = sa.Table(
    "variants",
    _TABLES,
    sa.Column("variant_id", _SERIAL, primary_key=True),
    sa.Column("doc_id", sa.Text, index=True),
    sa.Column("status", sa.Text),  # pending, approved, blocked or rejected
    sa.Column("withdrawn", sa.Boolean, default=False),
    sa.Column("edited", sa.Boolean, default=False),
    sa.Column("headline", sa.Text),
    sa.Column("angle", sa.Text),
    sa.Column("evidence", sa.Text),
    sa.Column("rejected", sa.Text),
    sa.Column("likelihood", sa.Double),
)

EVENTS = sa.Table(
    "events",
    _TABLES,
    sa.Column("number", _SERIAL, primary_key=True),
    sa.Column("user_id", sa.Text),
    sa.Column("doc_id", sa.Text),
    sa.Column("action", sa.Text),
    sa.Column("time", sa.Double),
    sa.Column("received", sa.Double),
    sa.Column("event_id", sa.Text),
    sa.UniqueConstraint("user_id", "event_id"),
    sa.Index("ix_events_history", "user_id", "time", "number", "doc_id", "action"),
)

# The first time that a reader was sent each headline.
EXPOSURES = sa.Table(
    "exposures",
    _TABLES,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("experiment", sa.Text, primary_key=True),
    sa.Column("doc_id", sa.Text, primary_key=True),
    sa.Column("variant_id", sa.BigInteger, primary_key=True),  # 0 for the title
    sa.Column("eligible", sa.Boolean, primary_key=True),  # whether the arms could have differed
    sa.Column("arm", sa.Text),
    sa.Column("time", sa.Double),
    sqlite_with_rowid=False,
)

# The last two tables hold what a model has worked out from the others, and can work out again.
PREPARED = sa.Table(
    "prepared",
    _TABLES,
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("doc_id", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer),
    sa.Column("made", sa.Double),
    sa.Column("for_history", sa.LargeBinary),
    sa.Column("for_ranking", sa.LargeBinary),
    sa.Index("ix_prepared_revision", "model", "doc_id", "revision", "made"),
)

READERS = sa.Table(
    "readers",
    _TABLES,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("since", sa.Double),
    sa.Column("stale", sa.Boolean, index=True),  # whether the worker should look at the state
    sa.Column("model", sa.Text),
    sa.Column("length", sa.Integer),  # the number of events in the state
    sa.Column("digest", sa.Text),  # of those events
    sa.Column("state", sa.LargeBinary),
)

MIGRATIONS: list[Callable[[sa.Connection], None]] = []
"""The first takes version 1 to version 2, and so on. A new database is made at the latest version."""


class Database:
    """`url` is SQLAlchemy's, or the path of a SQLite file."""

    def __init__(self, url: str, *, create: bool = False) -> None:
        self.url = _parse(url)
        self._is_sqlite = self.url.get_backend_name() == "sqlite"
        if self._is_sqlite and not create and not Path(self.url.database or "").is_file():
            raise PerDucerError(
                f"{self.url.database}: no such database. Give --database as `perducer serve` had it."
            )
        self._turn = Lock()  # SQLite's own waiting is by sleeping, which is far slower.
        self.insert = sqlite.insert if self._is_sqlite else postgresql.insert
        try:
            self._engine = sa.create_engine(
                self.url,
                connect_args={"timeout": 10} if self._is_sqlite else {"connect_timeout": 10},
                hide_parameters=True,  # An error must not put readers' ids in a log.
                pool_pre_ping=not self._is_sqlite,
            )
            if self._is_sqlite:
                sa.event.listen(self._engine, "connect", _configure_sqlite)
            self._migrate(create=create)
        except (sa.exc.SQLAlchemyError, ImportError) as error:
            raise PerDucerError(
                f"{self.url}: cannot use this database ({cause(error)}). Check --database."
            ) from error

    def read(self) -> sa.Connection:
        return self._engine.connect()

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction, which is on the disk when the block ends."""
        with self._turn if self._is_sqlite else Lock(), self._engine.begin() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def scrub(self) -> None:
        """Empty SQLite's log, which would otherwise keep copies of deleted rows."""
        if self._is_sqlite:
            with self._turn, self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self, *, create: bool) -> None:
        latest = len(MIGRATIONS) + 1
        with self.write() as connection:
            if not self._is_sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if VERSION.name not in (names := sa.inspect(connection).get_table_names()):
                if not create or _TABLES.tables.keys() & names:
                    raise PerDucerError(
                        f"{self.url} is not a database of `perducer serve`. Give it one of its own."
                    )
                _TABLES.create_all(connection)
                connection.execute(VERSION.insert().values(version=latest))
            version = connection.execute(sa.select(VERSION.c.version)).scalar_one()
            if version > latest:
                raise PerDucerError(
                    f"{self.url}: its schema is version {version}, and this release reads {latest}. "
                    "Upgrade PerDucer."
                )
            for migrate in MIGRATIONS[version - 1 :]:
                migrate(connection)
                connection.execute(VERSION.update().values(version=VERSION.c.version + 1))


def cause(error: Exception) -> str:
    """The first line of what the driver said."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _parse(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(url) if "://" in url else sa.URL.create("sqlite", database=url)
    except (sa.exc.ArgumentError, ValueError):
        parsed = sa.URL.create("unknown")
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise PerDucerError("--database takes a SQLite file's path, or postgresql://USER@HOST:PORT/NAME.")
    return parsed


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
