"""The service's tables and their migrations. Times are seconds since 1970."""

import secrets
from collections.abc import Callable

import sqlalchemy as sa

TABLES = sa.MetaData()
_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")

VERSION = sa.Table(
    "schema_version",
    TABLES,
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("probed", sa.Double),  # The health check writes here, to see whether it can.
    sa.Column("erased", sa.Double),  # when a reader last was
    sa.Column("link_key", sa.Text, default=lambda: secrets.token_hex(32)),  # signs readers' links
)

ARTICLES = sa.Table(
    "articles",
    TABLES,
    sa.Column("doc_id", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, default=1),  # counts changes to the title or the body
    sa.Column("updated", sa.Double, index=True),
    sa.Column("personalize", sa.Boolean, default=True),
    sa.Column("written", sa.Boolean, default=False, index=True),  # whether this body has its variants
    sa.Column("due", sa.Double, default=0),  # Until then, no other worker takes it.
    sa.Column("attempts", sa.Integer, default=0),
    sa.Column("error", sa.Text),
    sa.Column("title", sa.Text),
    sa.Column("evidence", sa.Text, default=""),  # for the title, and a variant that has none yet
    sa.Column("published", sa.Double),  # 0 for one that a log gave no time
    sa.Column("withdrawn", sa.Boolean, server_default=sa.false()),  # It then counts only in histories.
    sa.Column("picked", sa.Integer, server_default="0"),  # the version of the rules that chose its passages
    sa.Column("lead", sa.Text),
    sa.Column("url", sa.Text),
    sa.Column("summary", sa.Text, server_default=""),  # the publisher's own
    sa.Column("entry", sa.Text),  # a hash of its entry in a followed feed
    sa.Column("body", sa.Text),
    sa.Column("wanted", sa.Double),  # when it was last sent or asked for, to within a day
    sa.Column("retitled", sa.Boolean, server_default=sa.false()),  # whether its title was ever corrected
    sa.Column("switched_off", sa.Boolean, server_default=sa.false()),  # whether an editor ended `personalize`
    # The worker's queue is read from this alone, since SQLite would walk through each body to get past it.
    sa.Index(
        "ix_articles_work",
        *("attempts", "wanted", "due", "personalize", "written", "picked", "withdrawn", "revision", "doc_id"),
    ),
    sa.Index("ix_articles_published", "published", "doc_id", "withdrawn"),
    sa.Index("ix_articles_desk", "doc_id", "withdrawn", "personalize", "published"),
)

# Headlines and highlights. A row's text never changes, and it stays as long as its article, so an exposure
# always names what was shown.
VARIANTS = sa.Table(
    "variants",
    TABLES,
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
    # After a correction, only an editor can pass it.
    sa.Column("held", sa.Boolean, server_default=sa.false()),
    # For an editor's own words.
    sa.Column("unchecked", sa.Boolean, server_default=sa.false(), index=True),
    sa.Column("doubt", sa.Text),
    sa.Column("doubted", sa.Boolean, server_default=sa.false()),  # whether that came after the last decision
    sa.Column("slot", sa.BigInteger),  # the first variant of those whose place it took
    sa.Column("replaced", sa.Boolean, server_default=sa.false()),  # whether another has taken its own
    sa.Column("restorable", sa.Boolean, server_default=sa.false()),  # an editor's, which a new body withdrew
    sa.Index("ix_variants_waiting", "doc_id", "status", "doubted", "replaced", "withdrawn", "restorable"),
)
HIGHLIGHT = "(highlight)"  # the angle of a variant that is a passage, and no headline
IS_HIGHLIGHT = VARIANTS.c.angle == HIGHLIGHT
IS_CURRENT = ~VARIANTS.c.replaced & (
    ~VARIANTS.c.withdrawn | VARIANTS.c.restorable
)  # It has a row on the desk.
SLOT = sa.func.coalesce(VARIANTS.c.slot, VARIANTS.c.variant_id).label("place")

JOURNAL = sa.Table(
    "journal",
    TABLES,
    sa.Column("number", _SERIAL, primary_key=True),
    sa.Column("doc_id", sa.Text, index=True),
    sa.Column("time", sa.Double, index=True),
    sa.Column("action", sa.Text),  # approved, blocked, edited, restored, undone, off, on or corrected
    sa.Column("editor", sa.Text),  # the name that they signed in with; null for a caller
    sa.Column("revision", sa.Integer),
    sa.Column("slot", sa.BigInteger),
    sa.Column("variant_id", sa.BigInteger),
    sa.Column("detail", sa.JSON),  # what would undo a decision, or what a correction changed
)

# What the desk's search reads.
WORDS = sa.Table("words", TABLES, sa.Column("doc_id", sa.Text, primary_key=True), sa.Column("words", sa.Text))

EVENTS = sa.Table(
    "events",
    TABLES,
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
    TABLES,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("experiment", sa.Text, primary_key=True),
    sa.Column("doc_id", sa.Text, primary_key=True),
    sa.Column("variant_id", sa.BigInteger, primary_key=True),  # 0 for the title
    sa.Column("eligible", sa.Boolean, primary_key=True),  # whether the arms could have differed
    sa.Column("arm", sa.Text),
    sa.Column("time", sa.Double),
    sa.Column("early", sa.Boolean, server_default=sa.false()),  # before there were readers to stand in
    sa.Column("highlight_id", sa.BigInteger),  # the variant that was first shown as its highlight
    sqlite_with_rowid=False,
)

# How many readers met each article in each period, from which the crowd's click rate comes.
TALLIES = sa.Table(
    "tallies",
    TABLES,
    sa.Column("period", sa.Integer, primary_key=True),
    sa.Column("doc_id", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Integer) for name in ("shown", "clicked", "skipped")),
    sqlite_with_rowid=False,
)

FOLLOWED = sa.Table(
    "followed",
    TABLES,
    sa.Column("feed", sa.Text, primary_key=True),  # a name that may be printed
    sa.Column("checked", sa.Double),
    sa.Column("error", sa.Text),
)

# An editor's cookie is signed, and so would stay good until it expires.
LOGOUTS = sa.Table(
    "logouts", TABLES, sa.Column("login", sa.Text, primary_key=True), sa.Column("expires", sa.Double)
)

# What a history needs of an article. Retraining does not change it.
EMBEDDINGS = sa.Table(
    "embeddings",
    TABLES,
    sa.Column("doc_id", sa.Text, primary_key=True),
    sa.Column("embedder", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer),
    sa.Column("made", sa.Double),
    sa.Column("for_history", sa.LargeBinary),
    sa.Index("ix_embeddings_revision", "embedder", "doc_id", "revision", "made"),
)

# All that ranking a live article's phrases needs, under one export.
PREPARED = sa.Table(
    "prepared",
    TABLES,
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
    TABLES,
    sa.Column("user_id", sa.Text, primary_key=True),
    sa.Column("since", sa.Double),
    sa.Column("stale", sa.Boolean, index=True),  # whether the worker should look at the state
    sa.Column("model", sa.Text),
    sa.Column("length", sa.Integer),  # the number of events in the state
    sa.Column("digest", sa.Text),  # of those events
    sa.Column("state", sa.LargeBinary),
    sa.Column("encoded", sa.Double, index=True),  # when the state last gained an event; null without one
    sa.Column("events", sa.Integer, server_default="0"),  # their number
    sa.Column("ticket", sa.Double, index=True),  # random, so that it names nobody once they are erased
    sa.Column("stand_in", sa.Double),  # the ticket of the reader whose history chooses in the `random` arm
    sa.Column("link", sa.Text, index=True),  # random; what their signed link names them by
    sa.Index("ix_readers_pool", "events", "ticket", "user_id"),
)

EVENT_COUNT = sa.select(sa.func.count()).where(EVENTS.c.user_id == READERS.c.user_id).scalar_subquery()

EARLIER_TEST = " (0.4.0)"
"""Ends the name of a test whose `random` arm drew any variant, and so was no control for `personal`."""


def _extend(connection: sa.Connection) -> None:
    """Add the tables, columns and indexes that are missing. No migration drops a column."""
    TABLES.create_all(connection)
    for table in TABLES.tables.values():
        present = {each["name"] for each in sa.inspect(connection).get_columns(table.name)}
        for column in (each for each in table.c if each.name not in present):
            spelled = sa.schema.CreateColumn(column).compile(connection)
            connection.exec_driver_sql(f"ALTER TABLE {table.name} ADD COLUMN {spelled}")
        for index in table.indexes:
            index.create(connection, checkfirst=True)


def _to_version_2(connection: sa.Connection) -> None:
    _extend(connection)
    connection.execute(ARTICLES.update().values(wanted=ARTICLES.c.updated))
    connection.execute(READERS.update().values(events=EVENT_COUNT, ticket=sa.func.random(), state=None))
    renamed = EXPOSURES.update().values(experiment=EXPOSURES.c.experiment + EARLIER_TEST)
    connection.execute(renamed.where(EXPOSURES.c.experiment != ""))
    embedded = sa.select(*PREPARED.c["doc_id", "model", "revision", "made", "for_history"])
    connection.execute(EMBEDDINGS.insert().from_select(list(EMBEDDINGS.c), embedded))


def _to_version_3(connection: sa.Connection) -> None:
    """An article is taken to be as old as its first event, or else as its last change."""
    _extend(connection)
    connection.exec_driver_sql("DROP INDEX IF EXISTS ix_articles_queue")
    connection.execute(VERSION.update().values(link_key=secrets.token_hex(32)))
    connection.execute(
        ARTICLES.update().values(evidence=ARTICLES.c.lead, lead=None, published=ARTICLES.c.updated)
    )
    first = sa.select(EVENTS.c.doc_id, sa.func.min(EVENTS.c.time).label("time")).group_by("doc_id").subquery()
    earlier = (ARTICLES.c.doc_id == first.c.doc_id) & (first.c.time < ARTICLES.c.published)
    connection.execute(ARTICLES.update().where(earlier).values(published=first.c.time))


def _to_version_4(connection: sa.Connection) -> None:
    _extend(connection)
    is_editors = (VARIANTS.c.angle == "(editor)") | VARIANTS.c.edited & VARIANTS.c.likelihood.is_(None)
    connection.execute(VARIANTS.update().where(is_editors, ~VARIANTS.c.withdrawn).values(unchecked=True))


def _to_version_5(connection: sa.Connection) -> None:
    from perducer_core.serving.feed.search import index

    _extend(connection)
    doc_ids, size = connection.scalars(sa.select(ARTICLES.c.doc_id)).all(), 1000
    for start in range(0, len(doc_ids), size):
        index(connection, *doc_ids[start : start + size])


MIGRATIONS: list[Callable[[sa.Connection], None]] = [
    _to_version_2,
    _to_version_3,
    _to_version_4,
    _to_version_5,
]
"""The first takes version 1 to version 2, and so on. A new database is made at the latest version."""
