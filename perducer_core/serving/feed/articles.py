"""Stored articles and their variants."""

import time
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import journal, search
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import (
    ARTICLES,
    EMBEDDINGS,
    HIGHLIGHT,
    IS_CURRENT,
    IS_HIGHLIGHT,
    JOURNAL,
    PREPARED,
    VARIANTS,
)
from perducer_core.summarizers.variants.choose import EDITOR, Variant, too_long
from perducer_core.text.words import words

MAX_WAITING = 5000  # articles whose variants are not yet written
DAY, _EPOCH = 86_400, datetime(1970, 1, 1)
WANTED = 14 * DAY  # since an article was last sent or asked for, during which it is kept ready for ranking

Status = Literal["pending", "approved", "blocked", "rejected"]
UNWRITTEN = ~ARTICLES.c.written & ARTICLES.c.personalize & ~ARTICLES.c.withdrawn
UNCHECKED = VARIANTS.c.unchecked & ~VARIANTS.c.withdrawn
PENDING = (VARIANTS.c.status == "pending") & ~VARIANTS.c.withdrawn
_WAS_APPROVED = sa.exists().where(
    JOURNAL.c.doc_id == VARIANTS.c.doc_id,
    JOURNAL.c.variant_id == VARIANTS.c.variant_id,
    JOURNAL.c.action.in_(["approved", "restored"]),
)


class Refusal(PerDucerError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status  # HTTP's


class Keys(NamedTuple):
    """What an export's results are stored under. Each is a hash of their own inputs alone."""

    embedder: str  # of articles' embeddings
    picker: int  # of their leads and passages
    reader: str  # of readers' states
    model: str  # of prepared articles


class StoredVariant(NamedTuple):
    variant_id: int
    status: Status
    headline: str
    angle: str
    evidence: str
    rejected: str | None
    likelihood: float | None
    doubt: str | None  # for an editor's own words: None, or what the check found
    unchecked: bool  # whether the check has yet to read them
    held: bool  # whether a correction keeps --auto-approve from showing it


class StoredArticle(NamedTuple):
    doc_id: str
    revision: int
    title: str
    evidence: str
    personalize: bool
    written: bool
    wanted: float
    error: str | None  # why the last attempt to finish it failed
    lead: str | None
    url: str | None
    published: float
    updated: float
    summary: str
    prepared: bool  # whether its cues can be ranked
    ready: bool  # whether the worker has finished it
    variants: list[StoredVariant]  # its headlines that are not withdrawn, oldest first
    highlights: list[StoredVariant]  # its passages, likewise


def put_article(
    database: Database,
    doc_id: str,
    *,
    title: str,
    body: str,
    variants: Sequence[str] | None = None,
    personalize: bool | None = None,
    url: str | None = None,
    published: float | None = None,
    summary: str | None = None,
    entry: str | None = None,
    limit: int | None = None,
) -> None:
    """None keeps what is stored, so that correcting a sensitive story cannot make it a personalized one.

    A summary does not outlast a correction, since it may hold the same error. `entry` comes with an article
    of a followed feed, which stays withdrawn if it is.
    """
    this, its = ARTICLES.c.doc_id == doc_id, VARIANTS.c.doc_id == doc_id
    with database.write() as connection:
        blank = database.insert(ARTICLES).values(doc_id=doc_id, revision=0, written=True)
        connection.execute(blank.on_conflict_do_nothing())
        before = connection.execute(sa.select(ARTICLES).where(this).with_for_update()).one()
        is_kept = personalize is None or before.switched_off
        changes: dict[str, Any] = {"personalize": before.personalize if is_kept else personalize}
        if published is None or published > time.time():
            published = time.time() if before.published is None else before.published
        is_corrected = (title, body) != (before.title, before.body)
        changes |= {
            "url": url or before.url,
            "published": published,
            "summary": ("" if is_corrected else before.summary) if summary is None else summary,
            "entry": entry or before.entry,
            "withdrawn": before.withdrawn and entry is not None,
        }
        if changes["personalize"] != before.personalize:
            changes["picked"] = 0
        if is_corrected or changes["summary"] != before.summary:
            changes |= {"picked": 0, "lead": None, "due": 0, "attempts": 0, "wanted": time.time()}
            changes["updated"] = time.time()
            connection.execute(VARIANTS.update().where(its, IS_HIGHLIGHT).values(withdrawn=True))
        if before.body is None and changes["personalize"]:  # A correction is never refused.
            waiting = count(connection, UNWRITTEN)
            if waiting >= MAX_WAITING:
                raise Refusal(429, f"{waiting:,} articles are waiting for variants. Send this one later.")
        if variants or (before.withdrawn and not changes["withdrawn"]):
            changes["wanted"] = time.time()
        if body != before.body:
            changes |= {"written": False, "evidence": ""}
            _withdraw_variants(connection, doc_id)
        if is_corrected:
            if before.body is not None:
                journal.record_correction(connection, before, title=title, body=body)
            changes |= {"title": title, "body": body, "revision": before.revision + 1}
            changes |= {"error": None, "retitled": before.retitled or before.title not in (None, title)}
            is_approved = IS_CURRENT & (VARIANTS.c.status == "approved")
            status = sa.case((is_approved, "pending"), else_=VARIANTS.c.status)
            connection.execute(VARIANTS.update().where(its).values(status=status, held=True))
        connection.execute(ARTICLES.update().where(this).values(changes))
        if variants is not None:
            dropped = (VARIANTS.c.angle == EDITOR) & ~VARIANTS.c.edited & VARIANTS.c.headline.not_in(variants)
            connection.execute(VARIANTS.update().where(its, dropped).values(withdrawn=True))
            own = [Variant(each, EDITOR, rejected=too_long(each, limit)) for each in variants]
            add_variants(connection, doc_id, own, unchecked=True)
        elif is_corrected:
            search.index(connection, doc_id)


def _withdraw_variants(connection: sa.Connection, doc_id: str) -> None:
    """What an editor had approved or written goes back to the desk, where it can be restored."""
    is_waiting_again = (VARIANTS.c.status == "pending") & (VARIANTS.c.edited | _WAS_APPROVED)
    is_editors = ~IS_HIGHLIGHT & ((VARIANTS.c.status == "approved") | is_waiting_again)
    live = VARIANTS.update().filter_by(doc_id=doc_id, withdrawn=False)
    connection.execute(live.values(withdrawn=True, restorable=is_editors))


def add_variants(
    connection: sa.Connection,
    doc_id: str,
    variants: Sequence[Variant],
    *,
    held: bool = False,
    unchecked: bool = False,
) -> None:
    """Each text is there once. One that was blocked stays so, even if it comes again for a new body.

    The check never rejects an editor's own, so one from before a correction stays held.
    """
    is_over = VARIANTS.c.withdrawn & VARIANTS.c.replaced  # as is an edit that was undone
    its = sa.select(VARIANTS).where(VARIANTS.c.doc_id == doc_id, ~IS_HIGHLIGHT)
    earlier = connection.execute(its.order_by(is_over.desc(), "variant_id"))
    latest = {row.headline: row for row in earlier}
    for same in filter(None, (latest.get(each.headline) for each in variants if unchecked)):
        if same.status == "rejected" and same.angle != EDITOR:  # An editor has made a failed draft their own.
            failed = VARIANTS.update().filter_by(variant_id=same.variant_id)
            connection.execute(failed.values(withdrawn=True, replaced=True))
            del latest[same.headline]
    present = {text for text, row in latest.items() if not row.withdrawn}
    for variant in sorted(variants, key=lambda each: bool(each.rejected)):
        if variant.headline and variant.headline not in present:
            present.add(variant.headline)
            old = latest.get(variant.headline)
            unjudged = "blocked" if old and old.status == "blocked" else "pending"
            status = "rejected" if variant.rejected else unjudged
            is_held = held or bool(old and old.held and variant.angle == EDITOR)
            values = {"status": status, "held": is_held, "unchecked": unchecked, **variant._asdict()}
            _insert(connection, doc_id, values, after=old)
    search.index(connection, doc_id)


def _insert(connection: sa.Connection, doc_id: str, values: dict[str, Any], *, after: sa.Row | None) -> None:
    """A text that comes again takes the slot of the withdrawn variant that had it."""
    if after and not after.replaced:
        connection.execute(VARIANTS.update().filter_by(variant_id=after.variant_id).values(replaced=True))
        values["slot"] = after.slot or after.variant_id
    connection.execute(VARIANTS.insert().values(doc_id=doc_id, **values))


def set_highlights(
    connection: sa.Connection, doc_id: str, passages: Sequence[str], *, status: Status
) -> None:
    """A passage stays blocked through any correction that leaves most of its words."""
    its = (VARIANTS.c.doc_id == doc_id) & IS_HIGHLIGHT
    connection.execute(
        VARIANTS.update().where(its, VARIANTS.c.headline.not_in(passages)).values(withdrawn=True)
    )
    earlier = connection.execute(sa.select(VARIANTS).where(its).order_by("variant_id")).all()
    present = {row.headline for row in earlier if not row.withdrawn}
    latest = {row.headline: row for row in earlier}
    blocked = [text for text, row in latest.items() if row.status == "blocked"]
    for text in (each for each in passages if each not in present):
        own = "blocked" if any(_is_much_the_same(text, each) for each in blocked) else status
        _insert(
            connection, doc_id, {"angle": HIGHLIGHT, "headline": text, "status": own}, after=latest.get(text)
        )


def _is_much_the_same(*texts: str) -> bool:
    one, other = (set(words(each)) for each in texts)
    return len(one & other) > 0.6 * min(len(one), len(other))  # a judgement


def withdraw(database: Database, doc_id: str) -> None:
    """Its text stays, for the histories that hold it, and so that a followed feed cannot bring it back."""
    if not database.change(ARTICLES.update().filter_by(doc_id=doc_id).values(withdrawn=True)):
        raise Refusal(404, f"There is no article {doc_id!r:.200}.")


_VARIANT = [VARIANTS.c[name] for name in StoredVariant._fields]
_SHOWN = [ARTICLES.c[name] for name in StoredArticle._fields[:-4]]
_IDS: sa.BindParameter[list[str]] = sa.bindparam("doc_ids", expanding=True)

IS_PREPARED = sa.exists().where(
    PREPARED.c.model == sa.bindparam("model"),
    PREPARED.c.doc_id == ARTICLES.c.doc_id,
    PREPARED.c.revision == ARTICLES.c.revision,
)
IS_EMBEDDED = sa.exists().where(
    EMBEDDINGS.c.embedder == sa.bindparam("embedder"),
    EMBEDDINGS.c.doc_id == ARTICLES.c.doc_id,
    EMBEDDINGS.c.revision == ARTICLES.c.revision,
)
IS_PICKED = ARTICLES.c.picked == sa.bindparam("picker")
IS_WANTED = ~ARTICLES.c.withdrawn & (
    ARTICLES.c.wanted > sa.bindparam("since", callable_=lambda: time.time() - WANTED)
)
IS_RANKED = ARTICLES.c.personalize & IS_WANTED
IS_UNCHECKED = ARTICLES.c.doc_id.in_(sa.select(VARIANTS.c.doc_id).where(UNCHECKED)) & IS_RANKED
_IS_READY = IS_EMBEDDED & IS_PICKED & (~ARTICLES.c.personalize | (ARTICLES.c.written & IS_PREPARED))
_READ_ARTICLES = sa.select(*_SHOWN, IS_PREPARED, _IS_READY).where(
    ARTICLES.c.doc_id.in_(_IDS), ~ARTICLES.c.withdrawn
)
_READ_VARIANTS = (
    sa.select(VARIANTS.c.doc_id, *_VARIANT)
    .where(VARIANTS.c.doc_id.in_(_IDS), ~VARIANTS.c.withdrawn)
    .where(VARIANTS.c.status.in_(sa.bindparam("statuses", expanding=True)))
    .order_by(VARIANTS.c.variant_id)
)


def read_articles(
    connection: sa.Connection,
    doc_ids: Collection[str],
    keys: Keys,
    *,
    statuses: Sequence[Status] = ("pending", "approved", "blocked", "rejected"),
) -> dict[str, StoredArticle]:
    asked = {"doc_ids": list(doc_ids), "statuses": statuses, **keys._asdict()}
    rows = connection.execute(_READ_ARTICLES, asked).all()
    found = {row[0]: StoredArticle._make([*row, [], []]) for row in rows}
    for doc_id, *fields in connection.execute(_READ_VARIANTS, asked).all():
        if article := found.get(doc_id):
            variant = StoredVariant(*fields)
            if variant.angle == HIGHLIGHT:
                article.highlights.append(variant)
            else:
                article.variants.append(variant._replace(evidence=variant.evidence or article.evidence))
    return found


def as_time(published: float) -> str | None:
    return f"{(_EPOCH + timedelta(seconds=int(published))).isoformat()}Z" if published else None


def keep_live(database: Database, asked: Iterable[StoredArticle]) -> None:
    """One that had been forgotten is prepared again, and has its title until then."""
    if doc_ids := [each.doc_id for each in asked if each.wanted < time.time() - DAY]:
        named = sa.select(ARTICLES.c.doc_id).where(ARTICLES.c.doc_id.in_(doc_ids))
        free = ARTICLES.c.doc_id.in_(named.with_for_update(skip_locked=True))
        database.change(ARTICLES.update().where(free).values(wanted=time.time()))


def count(connection: sa.Connection, condition: sa.ColumnElement) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(condition)) or 0


def newest(connection: sa.Connection, *, skip: int, count: int) -> list[str]:
    order = ARTICLES.c.published.desc(), ARTICLES.c.doc_id.desc()
    chosen = sa.select(ARTICLES.c.doc_id).where(~ARTICLES.c.withdrawn).order_by(*order)
    return list(connection.scalars(chosen.offset(skip).limit(count)))
