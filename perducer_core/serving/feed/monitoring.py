"""What `/health` and `/metrics` say. Neither waits long for the database, nor needs it."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

import anyio
import prometheus_client as prometheus
import sqlalchemy as sa
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from perducer_core.serving.feed import articles
from perducer_core.serving.feed.abtest import ARMS
from perducer_core.serving.feed.database import FAULTS, Database, Result, cause, in_time
from perducer_core.serving.feed.pages import REASONS
from perducer_core.serving.feed.schema import ARTICLES, FOLLOWED, VERSION

FRESH_SECONDS = 1  # for which a probe's result stands, since anyone may ask
FULL_SECONDS = 10  # for which a write that found no room counts. The probe's own is so small that it may fit.
_PROBE_SECONDS = 2
# Anyone may read these, so they are our words and not the driver's, which can name a host.
_WRITE_FAULTS = {
    "is full|No space|I/O error": (_FULL := "Its disk is full or failing."),
    "read-?only": "It is read-only.",
}
_COUNTED = {
    ("perducer_articles_waiting", "Articles with no variants yet"): articles.UNWRITTEN,
    ("perducer_articles_failing", "Articles that the worker could not finish"): ARTICLES.c.error.is_not(None),
    ("perducer_variants_pending", "Variants with no decision"): articles.PENDING,
    ("perducer_followed_failing", "Followed feeds with a fault"): FOLLOWED.c.error.is_not(None),
}


class Health(NamedTuple):
    status: str  # ok; degraded, when feeds get titles and nothing can be stored; or down
    database: str = ""  # what is wrong with it


class Monitor:
    def __init__(self, database: Database, registry: prometheus.CollectorRegistry) -> None:
        self._database = database
        self._registry = registry
        self._health, self._probed = Health("ok"), -math.inf
        self._probing, self._threads = asyncio.Lock(), anyio.CapacityLimiter(2)  # Feeds cannot take these.

        def labelled(kind: type, name: str, about: str, **labels: tuple[str, ...]) -> Any:
            """Each series starts at zero, or `increase` would miss its first step."""
            metric = kind(name, about, list(labels), registry=registry)
            for values in product(*labels.values()):
                metric.labels(*values)
            return metric

        counter, histogram = prometheus.Counter, prometheus.Histogram
        self.headlines = labelled(counter, "perducer_headlines", "Headlines sent", arm=ARMS, reason=REASONS)
        self.highlights = labelled(counter, "perducer_highlights", "Highlights sent", arm=ARMS)
        self.events = labelled(counter, "perducer_events", "Events received", outcome=("stored", "repeated"))
        self.abandoned = labelled(counter, "perducer_feeds_abandoned", "Feeds whose callers left", arm=ARMS)
        self.feeds = labelled(histogram, "perducer_feed_seconds", "Time to make a feed", arm=ARMS)
        self.faults = prometheus.Counter("perducer_database_faults", "Answers of 503", registry=registry)
        self._requests = labelled(
            histogram, "perducer_request_seconds", "Time to answer", route=(), status=()
        )
        self._up, self._writable, *self._counts = (
            prometheus.Gauge(*names, registry=registry)
            for names in (
                ("perducer_database_up", "Whether the database answers"),
                ("perducer_database_writable", "Whether it takes writes"),
                *_COUNTED,
            )
        )

    async def health(self) -> Health:
        async with self._probing:
            if time.monotonic() > self._probed + FRESH_SECONDS:
                self._health, self._probed = await self._probe(), time.monotonic()
        return self._health

    async def figures(self) -> bytes:
        status, counts = (await self.health()).status, [math.nan] * len(_COUNTED)
        self._up.set(status != "down")
        self._writable.set(status == "ok")
        if status != "down":
            with suppress(*FAULTS):
                counts = await self._ask(self._count)
        for gauge, count in zip(self._counts, counts, strict=True):
            gauge.set(count)
        return prometheus.generate_latest(self._registry)

    def timed(self, app: ASGIApp) -> ASGIApp:
        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            async def observe(message: Message) -> None:
                if status := message.get("status"):
                    route = getattr(scope.get("route"), "path_format", None)  # A real path would hold an id.
                    name = f"{scope['method']} {route}" if route and status != 405 else "other"
                    self._requests.labels(name, status).observe(time.perf_counter() - start)
                await send(message)

            start = time.perf_counter()
            await app(scope, receive, observe)

        return answer

    async def _probe(self) -> Health:
        try:
            await self._ask(lambda: self._database.scalar(sa.select(VERSION.c.version)))
        except FAULTS:
            return Health("down", "It does not answer.")
        try:
            await self._ask(lambda: self._database.change(VERSION.update().values(probed=time.time())))
        except FAULTS as error:
            return Health("degraded", _write_fault(error))
        when, failure = self._database.last_failure or (-math.inf, Exception())
        is_full = time.monotonic() < when + FULL_SECONDS and _write_fault(failure) == _FULL
        return Health("degraded", _FULL) if is_full else Health("ok")

    async def _ask(self, question: Callable[[], Result]) -> Result:
        return await in_time(question, seconds=_PROBE_SECONDS, threads=self._threads)

    def _count(self) -> list[float]:
        with self._database.read() as connection:
            return [articles.count(connection, condition) for condition in _COUNTED.values()]


def _write_fault(error: Exception) -> str:
    known = (words for pattern, words in _WRITE_FAULTS.items() if re.search(pattern, cause(error)))
    return next(known, "It takes no writes, and may be locked.")
