"""The background work: preparing articles and keeping readers' states current, or writing headlines.

Each has a process of its own, so that no article waits for another's headlines.
Its queue is the articles table, so a crash loses no work. It holds an article by putting off the time at
which it is due, again and again while it works; when it dies, that time comes and any worker takes it up.
"""

import logging
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from threading import Event, Thread
from typing import Any

import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK
from perducer_core.graph.trajectory import Event as ReaderEvent
from perducer_core.serving.engine import Engine
from perducer_core.serving.feed import pruning, readers
from perducer_core.serving.feed.abtest import PERSONAL, assign
from perducer_core.serving.feed.articles import (
    IS_EMBEDDED,
    IS_PICKED,
    IS_PREPARED,
    IS_RANKED,
    IS_UNCHECKED,
    IS_WANTED,
    UNCHECKED,
    UNWRITTEN,
    add_variants,
    set_highlights,
)
from perducer_core.serving.feed.database import FAULTS, Database, cause
from perducer_core.serving.feed.options import Options, join_server
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.prepared import first_schema_key, for_history, for_ranking
from perducer_core.serving.feed.schema import ARTICLES, EMBEDDINGS, PREPARED, VARIANTS
from perducer_core.serving.untrained import EXAMPLE
from perducer_core.serving.writing import SummaryRequest
from perducer_core.summarizers.highlights import READ_LANGUAGES
from perducer_core.summarizers.variants.choose import LEAD, TITLE, Variant
from perducer_core.text.passages import Picked
from perducer_core.text.sentences import sentences
from perducer_core.text.story import story

logger = logging.getLogger("perducer")

LEASE = 15  # seconds. It doubles with each failed attempt, up to about an hour.
_IDLE = 0.25  # seconds between two looks at an empty queue
_ARTICLES, _READERS = 32, 200  # in one step
_CHARACTERS = 6000  # of the articles in one step, for which a new one must wait; a judgement
_PRUNING = 3600  # seconds between two
_UNRANKED = ~IS_EMBEDDED | (IS_RANKED & ~IS_PREPARED)
_UNPREPARED = _UNRANKED | (IS_WANTED & ~IS_PICKED)
PREPARE, WRITE, REHEARSE = "prepare", "write", "rehearse"
_NICENESS = {PREPARE: 5, WRITE: 19, REHEARSE: 19}


class Worker:
    def __init__(self, folder: Path, database: Database, options: Options) -> None:
        self._database = database
        self._options = options
        self._personalizer = Personalizer(folder, database)
        self._engine = Engine(folder, self._personalizer.manifest.written_by(options.summarizer))
        self._keys = self._personalizer.keys
        self._pruned: float | None = None
        self._has_adopted = False

    def step(self) -> bool:
        """Both kinds of work, in one process."""
        return self.prepare() | self.write()

    def write(self) -> bool:
        """An editor's check goes before slow writing. With nothing to write, it must not hold readers up."""
        check = partial(self._attempt, IS_UNCHECKED & IS_EMBEDDED, 1, self._check)
        if self._engine.writer.has_variants:
            return check() or self._attempt(UNWRITTEN & IS_EMBEDDED, 1, self._write)
        return self._attempt(UNWRITTEN & IS_EMBEDDED, _ARTICLES, self._write) or check()

    def prepare(self) -> bool:
        """A little of each kind of work, so that none starves the others. False if there was none."""
        if not self._has_adopted:
            pruning.adopt_embeddings(self._database, first_schema_key(self._engine.manifest), self._keys)
            self._has_adopted = True
        prepared = self._attempt(_UNPREPARED, _ARTICLES, self._prepare)
        if not prepared and (self._pruned is None or time.monotonic() > self._pruned + _PRUNING):
            pruning.prune(self._database, self._keys, keep_days=self._options.keep_days)
            self._pruned = time.monotonic()
        stale = readers.take_stale(self._database, _READERS)
        for user_id, encoded, link in stale:  # Anyone else's state is made when a feed first needs it.
            if encoded or link or assign(self._options, user_id).arm == PERSONAL:
                self._personalizer.state(user_id)
        has_written = not self._engine.writer.has_variants and self.write()  # That is then no work.
        return prepared or has_written or bool(stale)

    def warm_up(self) -> None:
        """Load the models, on an article that no cache has seen."""
        engine, unseen = self._engine, EXAMPLE._replace(body=f"{EXAMPLE.body} It is {time.ctime()}.")
        engine.observe(reader := engine.new_reader(), [ReaderEvent(CLICK, "")], {"": unseen})
        engine.writer.highlighter.pick(unseen.title, unseen.body, "")
        if engine.by_document and not engine.keyphrases([(reader, unseen)], k=None)[0]:
            raise PerDucerError("its network ranks no phrase of an article. Train it again.")

    def rehearse(self) -> None:
        """Do all that a new export must before it serves, or raise. The serving one is not disturbed."""
        self.warm_up()
        self._variants(SummaryRequest(EXAMPLE._replace(title=""), [], []))
        waiting = sa.select(ARTICLES.c.doc_id).where(_UNRANKED, readers.WAS_READ)
        # Other processes may be at the same work. In orders of their own, they share it.
        while doc_ids := [row.doc_id for row in self._read(waiting.order_by(sa.func.random()))]:
            for start in range(0, len(doc_ids), _ARTICLES):
                some = ARTICLES.c.doc_id.in_(doc_ids[start : start + _ARTICLES])
                self._prepare(self._read(sa.select(ARTICLES).where(some, _UNRANKED)), picks=False)

    def _read(self, query: sa.Select) -> Sequence[sa.Row]:
        return self._database.rows(query, self._keys._asdict())

    def _prepare(self, rows: Sequence[sa.Row], *, picks: bool = True) -> None:
        documents = {row.doc_id: Document(row.title, row.body) for row in rows}
        needs = sa.select(ARTICLES.c.doc_id, IS_RANKED).where(ARTICLES.c.doc_id.in_(documents), _UNRANKED)
        is_ranked = dict(map(tuple, self._read(needs)))
        self._engine.seed([documents[doc_id] for doc_id in is_ranked])
        for row in rows:
            document, stamp = documents[row.doc_id], {"doc_id": row.doc_id, "revision": row.revision}
            made: list[tuple[sa.Table, dict[str, Any]]] = []
            if row.doc_id in is_ranked:
                embedded = for_history(self._engine, document)
                made.append((EMBEDDINGS, {"embedder": self._keys.embedder, "for_history": embedded}))
            if is_ranked.get(row.doc_id):
                prepared = for_ranking(self._engine, document)
                made.append((PREPARED, {"model": self._keys.model, "for_ranking": prepared}))
            picked = None
            if picks and row.picked != self._keys.picker:
                picked = self._engine.writer.highlighter.pick(row.title, row.body, row.summary)
            with self._database.write() as connection:
                if picked:
                    self._store_passages(connection, row, picked)
                for table, values in made:
                    values |= stamp | {"made": time.time()}
                    new, key = self._database.insert(table).values(values), list(table.primary_key)
                    differs = table.c.revision != row.revision
                    connection.execute(
                        new.on_conflict_do_update(index_elements=key, set_=values, where=differs)
                    )

    def _store_passages(self, connection: sa.Connection, row: sa.Row, picked: Picked) -> None:
        same = {name: getattr(row, name) for name in ("doc_id", "revision", "summary", "personalize")}
        done = ARTICLES.update().filter_by(**same).values(picked=self._keys.picker, lead=picked.lead)
        if connection.execute(done).rowcount and row.personalize:
            is_read = self._engine.manifest.task.language in READ_LANGUAGES
            set_highlights(
                connection, row.doc_id, picked.passages, status="approved" if is_read else "pending"
            )

    def _variants(self, asked: SummaryRequest) -> list[Variant]:
        writer = self._engine.writer
        return writer.variants([asked], max_characters=None)[0] if writer.has_variants else []

    def _write(self, rows: Sequence[sa.Row]) -> None:
        for row in rows:
            written = self._variants(
                SummaryRequest(Document(row.title, row.body), [], [], summary=row.summary)
            )
            leads = [each.evidence for each in written if each.angle == LEAD]
            lead = next(iter(leads or sentences(story(row.body), self._engine.manifest.task.language)), "")
            unchanged = ARTICLES.update().filter_by(doc_id=row.doc_id, body=row.body, written=False)
            with self._database.write() as connection:
                done = unchanged.values(written=True, evidence=lead).returning(ARTICLES.c.retitled)
                if article := connection.execute(done).first():
                    # The check reads only the body, which may still say what the title no longer does.
                    drafts = [each for each in written if each.angle not in (TITLE, LEAD)]
                    add_variants(connection, row.doc_id, drafts, held=article.retitled)

    def _check(self, rows: Sequence[sa.Row]) -> None:
        """A new body withdraws every variant, so a verdict that comes late falls on none that is shown."""
        for row in rows:
            its = sa.select(VARIANTS).where(VARIANTS.c.doc_id == row.doc_id, UNCHECKED)
            same = sa.exists().where(ARTICLES.c.doc_id == row.doc_id, ARTICLES.c.revision == row.revision)
            own = self._read(its.where(same))
            asked = SummaryRequest(Document(row.title, row.body), [], [], [each.headline for each in own])
            (checked,) = self._engine.writer.editors([asked])
            with self._database.write() as connection:
                # A decision locks the article and then its variants, and so must this.
                connection.execute(
                    sa.select(ARTICLES.c.doc_id).filter_by(doc_id=row.doc_id).with_for_update()
                )
                for stored, found in zip(own, checked, strict=True):
                    values = {name: getattr(found, name) for name in ("evidence", "likelihood", "doubt")}
                    this = VARIANTS.update().filter_by(variant_id=stored.variant_id)
                    connection.execute(this.values(unchecked=False, doubted=bool(found.doubt), **values))

    def _attempt(
        self, needed: sa.ColumnElement, count: int, work: Callable[[Sequence[sa.Row]], None]
    ) -> bool:
        """Work on the newest articles that need it. One that failed before goes alone, after the others."""
        is_due = ARTICLES.c.due <= time.time()
        waiting = sa.select(ARTICLES.c.doc_id, ARTICLES.c.attempts).where(needed, is_due).limit(count)
        if not (found := self._read(waiting.order_by(ARTICLES.c.attempts, ARTICLES.c.wanted.desc()))):
            return False
        doc_ids = [row.doc_id for row in found if not row.attempts] or [found[0].doc_id]
        lengths = sa.select(ARTICLES.c.doc_id, sa.func.length(ARTICLES.c.body))
        sizes = dict(map(tuple, self._read(lengths.where(ARTICLES.c.doc_id.in_(doc_ids)))))
        before = accumulate((sizes.get(doc_id, 0) for doc_id in doc_ids), initial=0)
        doc_ids = [doc_id for doc_id, size in zip(doc_ids, before, strict=False) if size < _CHARACTERS]
        lease = LEASE * 2 ** min(found[0].attempts, 8)
        rows = self._update(doc_ids, is_due, due=time.time() + lease, attempts=ARTICLES.c.attempts + 1)
        if not (doc_ids := [row.doc_id for row in rows]):
            return True  # Another worker was quicker.
        held = partial(self._update, doc_ids, ARTICLES.c.attempts > 0)  # A correction ends the hold.
        try:
            with _repeating(lambda: held(due=time.time() + lease), seconds=LEASE / 3):
                work(rows)
        except Exception as error:
            expected = isinstance(error, (PerDucerError, *FAULTS))
            logger.error("Could not finish %r, and will try again: %s", doc_ids, error, exc_info=not expected)
            held(error=cause(error)[:500])
        else:
            held(due=0, attempts=0, error=None)
        return True

    def _update(self, doc_ids: list[str], *conditions: sa.ColumnElement, **values: object) -> list[sa.Row]:
        rows: list[sa.Row] = []
        with self._database.write() as connection:
            for doc_id in sorted(doc_ids):  # Rows are locked in one order, or workers deadlock.
                changed = ARTICLES.update().where(ARTICLES.c.doc_id == doc_id, *conditions).values(values)
                rows += connection.execute(changed.returning(ARTICLES))
        return rows


@contextmanager
def _repeating(action: Callable[[], object], *, seconds: float) -> Iterator[None]:
    def repeat() -> None:
        while not done.wait(seconds):
            with suppress(*FAULTS):
                action()

    done = Event()
    (thread := Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def main(job: str, folder: str) -> None:
    options = join_server(niceness=_NICENESS[job])
    worker = Worker(Path(folder), Database(options.url), options)
    if job == PREPARE:
        with suppress(Exception):  # Each article will meet the same fault, and record it.
            worker.warm_up()
    while True:
        try:
            if job == REHEARSE:
                return worker.rehearse()
            if not (worker.prepare if job == PREPARE else worker.write)():
                time.sleep(_IDLE)
        except FAULTS as error:
            logger.error("The database failed the worker (%s).", cause(error))
            time.sleep(LEASE / 3)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
