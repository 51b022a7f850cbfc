"""The background process: it prepares articles, writes their variants and keeps readers' states current.

Its queue is the articles table, so a crash loses no work. It holds an article by putting off the time at
which it is due, again and again while it works; when it dies, that time comes and any worker takes it up.
"""

import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK
from perducer_core.graph.trajectory import Event as ReaderEvent
from perducer_core.runtime.parallel import end_with
from perducer_core.serving.engine import Engine
from perducer_core.serving.feed import pruning, readers
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.analysis import PERSONAL
from perducer_core.serving.feed.articles import IS_EMBEDDED, IS_LIVE, IS_PREPARED, UNWRITTEN, add_variants
from perducer_core.serving.feed.database import FAULTS, Database, cause
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.prepared import first_schema_key, for_history, for_ranking
from perducer_core.serving.feed.schema import ARTICLES, EMBEDDINGS, PREPARED
from perducer_core.serving.writing import SummaryRequest
from perducer_core.summarizers.variants.choose import LEAD, Variant
from perducer_core.text.sentences import sentences
from perducer_core.text.story import story

logger = logging.getLogger("perducer")

LEASE = 15  # seconds. It doubles with each failed attempt, up to about an hour.
_IDLE = 0.25  # seconds between two looks at an empty queue
_ARTICLES, _READERS = 32, 200  # in one step
_PRUNING = 3600  # seconds between two
_UNPREPARED = ~IS_EMBEDDED | (IS_LIVE & ~IS_PREPARED)
_REHEARSED = Document(
    "Mill to close", "The Harwick mill will close in May. Some 120 workers lose their jobs."
)


class Worker:
    def __init__(
        self, folder: Path, database: Database, experiment: Experiment, *, keep_days: float | None = None
    ) -> None:
        self._database = database
        self._experiment = experiment
        self._keep_days = keep_days
        self._personalizer = Personalizer(folder, database)
        self._engine = Engine(folder, self._personalizer.manifest)
        self._keys = self._personalizer.keys
        self._pruned: float | None = None
        self._has_adopted = False
        if not self._engine.writer.has_variants:
            logger.warning(
                "note: this export writes no variants, so only editors' own are chosen among. Written ones "
                "need headlines, `writing: variants`, and a seq2seq, causal or served summarizer."
            )

    def step(self) -> bool:
        """A little of each kind of work, so that none starves the others. False if there was none."""
        if not self._has_adopted:
            pruning.adopt_embeddings(self._database, first_schema_key(self._engine.manifest), self._keys)
            self._has_adopted = True
        prepared = self._attempt(_UNPREPARED, _ARTICLES, self._prepare)
        if not prepared and (self._pruned is None or time.monotonic() > self._pruned + _PRUNING):
            pruning.prune(self._database, self._keys, keep_days=self._keep_days)
            self._pruned = time.monotonic()
        stale = readers.take_stale(self._database, _READERS)
        for user_id, encoded in stale:  # Anyone else's state is made when a feed first needs it.
            if encoded or self._experiment.arm(user_id) == PERSONAL:
                self._personalizer.state(user_id)
        return self._attempt(UNWRITTEN & IS_EMBEDDED, 1, self._write) or prepared or bool(stale)

    def rehearse(self) -> None:
        """Do all that a new export must before it serves, or raise. The serving one is not disturbed."""
        engine = self._engine
        unseen = _REHEARSED._replace(body=f"{_REHEARSED.body} It is {time.ctime()}.")  # by any cache
        engine.observe(reader := engine.new_reader(), [ReaderEvent(CLICK, "")], {"": unseen})
        if engine.by_document and not engine.keyphrases([(reader, unseen)], k=None)[0]:
            raise PerDucerError("its network ranks no phrase of an article. Train it again.")
        self._variants(_REHEARSED.body)
        waiting = sa.select(ARTICLES.c.doc_id).where(_UNPREPARED, readers.WAS_READ)
        # Other processes may be at the same work. In orders of their own, they share it.
        while doc_ids := [row.doc_id for row in self._read(waiting.order_by(sa.func.random()))]:
            for start in range(0, len(doc_ids), _ARTICLES):
                some = ARTICLES.c.doc_id.in_(doc_ids[start : start + _ARTICLES])
                self._prepare(self._read(sa.select(ARTICLES).where(some, _UNPREPARED)))

    def _read(self, query: sa.Select) -> Sequence[sa.Row]:
        with self._database.read() as connection:
            return connection.execute(query, self._keys._asdict()).all()

    def _prepare(self, rows: Sequence[sa.Row]) -> None:
        documents = {row.doc_id: Document(row.title, row.body) for row in rows}
        needs = sa.select(ARTICLES.c.doc_id, IS_LIVE).where(ARTICLES.c.doc_id.in_(documents))
        is_live = dict(map(tuple, self._read(needs)))
        self._engine.seed(list(documents.values()))
        for row in rows:
            document = documents[row.doc_id]
            values = {
                "revision": row.revision,
                "made": time.time(),
                "for_history": for_history(self._engine, document),
            }
            self._store(EMBEDDINGS, values, doc_id=row.doc_id, embedder=self._keys.embedder)
            if is_live.get(row.doc_id):
                values["for_ranking"] = for_ranking(self._engine, document)
                self._store(PREPARED, values, doc_id=row.doc_id, model=self._keys.model)

    def _store(self, table: sa.Table, values: dict[str, Any], **key: str) -> None:
        new = self._database.insert(table).values(**key, **values)
        differs = table.c.revision != values["revision"]
        with self._database.write() as connection:
            connection.execute(new.on_conflict_do_update(index_elements=[*key], set_=values, where=differs))

    def _variants(self, body: str) -> list[Variant]:
        writer, asked = self._engine.writer, SummaryRequest(Document("", body), [], [])
        return writer.variants([asked], max_characters=None)[0] if writer.has_variants else []

    def _write(self, rows: Sequence[sa.Row]) -> None:
        (row,) = rows
        written = self._variants(body := story(row.body))
        leads = [each.evidence for each in written if each.angle == LEAD]
        lead = next(iter(leads or sentences(body, self._engine.manifest.task.language)), "")
        unchanged = ARTICLES.update().filter_by(doc_id=row.doc_id, body=row.body, written=False)
        with self._database.write() as connection:
            done = unchanged.values(written=True, evidence=lead).returning(ARTICLES.c.retitled)
            if article := connection.execute(done).first():
                # The check reads only the body, which may still say what the title no longer does.
                drafts = [each for each in written if each.angle != LEAD]
                add_variants(connection, row.doc_id, drafts, held=article.retitled)

    def _attempt(
        self, needed: sa.ColumnElement, count: int, work: Callable[[Sequence[sa.Row]], None]
    ) -> bool:
        """Work on the newest articles that need it. One that failed before goes alone, after the others."""
        is_due = ARTICLES.c.due <= time.time()
        waiting = sa.select(ARTICLES.c.doc_id, ARTICLES.c.attempts).where(needed, is_due).limit(count)
        if not (found := self._read(waiting.order_by(ARTICLES.c.attempts, ARTICLES.c.wanted.desc()))):
            return False
        doc_ids = [row.doc_id for row in found if not row.attempts] or [found[0].doc_id]
        lease = LEASE * 2 ** min(found[0].attempts, 8)
        rows = self._update(doc_ids, is_due, due=time.time() + lease, attempts=ARTICLES.c.attempts + 1)
        if not (doc_ids := [row.doc_id for row in rows]):
            return True  # Another worker was quicker.
        try:
            with _repeating(lambda: self._update(doc_ids, due=time.time() + lease), seconds=LEASE / 3):
                work(rows)
        except Exception as error:
            expected = isinstance(error, (PerDucerError, *FAULTS))
            logger.error("Could not finish %r, and will try again: %s", doc_ids, error, exc_info=not expected)
            self._update(doc_ids, error=cause(error)[:500])
        else:
            self._update(doc_ids, due=0, attempts=0, error=None)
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


def main() -> None:
    """The server starts this, and gives its settings on stdin, where `ps` cannot show a password."""
    given = json.load(sys.stdin)
    end_with(given["server"])
    if hasattr(os, "nice"):
        os.nice(19)
    database, experiment = Database(given["url"]), Experiment(*given["experiment"])
    worker = Worker(Path(given["folder"]), database, experiment, keep_days=given["keep_days"])
    while True:
        try:
            if given["rehearse"]:
                return worker.rehearse()
            if not worker.step():
                time.sleep(_IDLE)
        except FAULTS as error:
            logger.error("The database failed the worker (%s).", cause(error))
            time.sleep(LEASE / 3)


if __name__ == "__main__":
    with plain_errors():
        main()
