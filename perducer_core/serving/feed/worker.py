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

import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.graph.documents import Document
from perducer_core.runtime.parallel import end_with
from perducer_core.serving.engine import Engine
from perducer_core.serving.feed import readers
from perducer_core.serving.feed.abtest import PERSONAL, Experiment
from perducer_core.serving.feed.articles import IS_PREPARED, UNWRITTEN, add_variants
from perducer_core.serving.feed.database import ARTICLES, PREPARED, READERS, Database, cause
from perducer_core.serving.feed.headlines import Personalizer
from perducer_core.serving.feed.prepared import prepare
from perducer_core.serving.writing import SummaryRequest
from perducer_core.summarizers.variants.choose import LEAD
from perducer_core.text.sentences import sentences
from perducer_core.text.story import story

logger = logging.getLogger("perducer")

LEASE = 15  # seconds. It doubles with each failed attempt, up to about an hour.
_IDLE = 0.25  # seconds between two looks at an empty queue
_ARTICLES, _READERS = 32, 200  # in one step


class Worker:
    def __init__(self, folder: Path, database: Database, experiment: Experiment) -> None:
        self._database = database
        self._experiment = experiment
        self._personalizer = Personalizer(folder, database)
        self._engine = Engine(folder, self._personalizer.manifest)
        self._model = self._personalizer.model
        self._is_settled = False
        if not self._engine.writer.has_variants:
            logger.warning(
                "note: %s writes no variants, so only editors' own are chosen among. Written ones need "
                "headlines, `writing: variants`, and a seq2seq, causal or served summarizer.",
                folder,
            )

    def step(self) -> bool:
        """A little of each kind of work, so that none starves the others. False if there was none."""
        prepared = self._attempt(~IS_PREPARED, _ARTICLES, self._prepare)
        if not (prepared or self._is_settled):
            self._settle()
        stale = readers.take_stale(self._database, _READERS)
        for user_id in stale:
            if self._experiment.arm(user_id) == PERSONAL:
                self._personalizer.state(user_id)
        return self._attempt(UNWRITTEN & IS_PREPARED, 1, self._write) or prepared or bool(stale)

    def _prepare(self, rows: Sequence[sa.Row]) -> None:
        parts = prepare(self._engine, [Document(row.title, row.body) for row in rows])
        for row, (for_history, for_ranking) in zip(rows, parts, strict=True):
            values = {"revision": row.revision, "made": time.time()}
            values |= {"for_history": for_history, "for_ranking": for_ranking}
            new = self._database.insert(PREPARED).values(model=self._model, doc_id=row.doc_id, **values)
            with self._database.write() as connection:
                connection.execute(
                    new.on_conflict_do_update(
                        index_elements=["model", "doc_id"],
                        set_=values,
                        where=PREPARED.c.revision < row.revision,
                    )
                )

    def _write(self, rows: Sequence[sa.Row]) -> None:
        (row,), writer = rows, self._engine.writer
        body, written = story(row.body), []
        if writer.has_variants:
            (written,) = writer.variants([SummaryRequest(Document("", body), [], [])], max_characters=None)
        leads = [each.evidence for each in written if each.angle == LEAD]
        lead = next(iter(leads or sentences(body, self._engine.manifest.task.language)), "")
        unchanged = ARTICLES.update().filter_by(doc_id=row.doc_id, body=row.body, written=False)
        with self._database.write() as connection:
            if connection.execute(unchanged.values(written=True, lead=lead)).rowcount:
                add_variants(connection, row.doc_id, [each for each in written if each.angle != LEAD])

    def _settle(self) -> None:
        """Once this model has read the articles: rebuild its readers, and forget all but one other model."""
        latest = sa.select(PREPARED.c.model).group_by("model").order_by(sa.func.max(PREPARED.c.made).desc())
        with self._database.write() as connection:
            others = [model for model in connection.scalars(latest) if model != self._model]
            connection.execute(PREPARED.delete().where(PREPARED.c.model.in_(others[1:])))
            connection.execute(READERS.update().where(READERS.c.model != self._model).values(stale=True))
        self._is_settled = True

    def _attempt(
        self, needed: sa.ColumnElement, count: int, work: Callable[[Sequence[sa.Row]], None]
    ) -> bool:
        """Work on the newest articles that need it. One that failed before goes alone, after the others."""
        is_due = ARTICLES.c.due <= time.time()
        waiting = sa.select(ARTICLES.c.doc_id, ARTICLES.c.attempts).where(needed, is_due).limit(count)
        with self._database.read() as connection:
            ordered = waiting.order_by(ARTICLES.c.attempts, ARTICLES.c.updated.desc())
            found = connection.execute(ordered, {"model": self._model}).all()
        if not found:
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
            expected = isinstance(error, PerDucerError | sa.exc.OperationalError)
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
            with suppress(sa.exc.OperationalError):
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
    worker = Worker(Path(given["folder"]), Database(given["url"]), Experiment(*given["experiment"]))
    while True:
        try:
            if not worker.step():
                time.sleep(_IDLE)
        except sa.exc.OperationalError as error:
            logger.error("The database did not answer the worker (%s).", cause(error))
            time.sleep(LEASE / 3)


if __name__ == "__main__":
    with plain_errors():
        main()
