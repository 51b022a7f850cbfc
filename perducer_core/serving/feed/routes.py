"""The JSON routes."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import anyio
import prometheus_client as prometheus
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.convertors import PathConvertor, register_url_convertor

from perducer_core import __version__
from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import abtest, articles, decisions, readers
from perducer_core.serving.feed.access import HEALTH, Access, Gate, is_for_editor, refused
from perducer_core.serving.feed.database import FAULTS, cause, in_time
from perducer_core.serving.feed.desk.routes import desk
from perducer_core.serving.feed.front_page import front_page, public_address
from perducer_core.serving.feed.monitoring import Monitor
from perducer_core.serving.feed.pages import Pages
from perducer_core.serving.feed.requests import (
    MAX_EVENTS,
    MAX_FEED,
    ArticleRequest,
    DecisionRequest,
    EventRequest,
    FeedRequest,
    Id,
    StoredId,
    VariantId,
    article_text,
    refuse_new_faulty_ids,
)
from perducer_core.serving.inputs import as_plain_text

logger = logging.getLogger("perducer")

ERASURE_SECONDS = 30  # half of what proxies wait by default
_FAULTS_SHOWN = 5
_CLIENT_CLOSED = 499  # nginx's status for it. Only the figures see it.


class _IdConvertor(PathConvertor):
    """Starlette's own stops before a line end, and so would take "ann\\n" for "ann"."""

    regex = "(?s:.*)"


register_url_convertor("id", _IdConvertor())


def make_app(pages: Pages, access: Access, registry: prometheus.CollectorRegistry) -> FastAPI:
    app = FastAPI(
        title="PerDucer",
        version=__version__,
        docs_url=None,  # Both pages load scripts from other sites.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    database, monitor = pages.database, Monitor(pages.database, registry)
    cleaners, emptying = anyio.CapacityLimiter(2), asyncio.Lock()

    def read(doc_ids: list[str]) -> list[articles.StoredArticle]:
        with database.read() as connection:
            found = articles.read_articles(connection, doc_ids, pages.personalizer.keys)
        return [found[doc_id] for doc_id in doc_ids if doc_id in found]

    def describe(doc_id: str) -> dict[str, Any]:
        if not (found := read([doc_id])):
            raise articles.Refusal(404, f"There is no article {doc_id!r:.200}. Send it with PUT.")
        with suppress(*FAULTS):
            articles.keep_live(database, found)
        return _described(*found)

    @app.put("/articles/{doc_id:id}", status_code=202)
    async def put_article(doc_id: Id, article: ArticleRequest) -> dict[str, Any]:
        article.body = await anyio.to_thread.run_sync(article_text, article.body, limiter=cleaners)
        if article.summary:
            clean = partial(as_plain_text, article.summary, source="The summary")
            article.summary = await anyio.to_thread.run_sync(clean, limiter=cleaners)

        def store() -> dict[str, Any]:
            refuse_new_faulty_ids(database, doc_ids=[doc_id])
            articles.put_article(database, doc_id, **vars(article), limit=pages.personalizer.limit)
            return describe(doc_id)

        return await in_time(store)

    @app.get("/articles")
    async def list_articles(
        page: Annotated[int, Query(ge=1, le=10**9)] = 1, limit: Annotated[int, Query(ge=1, le=MAX_FEED)] = 50
    ) -> list[dict[str, Any]]:
        def listed() -> list[dict[str, Any]]:
            with database.read() as connection:
                doc_ids = articles.newest(connection, skip=(page - 1) * limit, count=limit)
            return list(map(_described, read(doc_ids)))

        return await in_time(listed)

    @app.delete("/articles/{doc_id:id}")
    async def withdraw(doc_id: StoredId) -> dict[str, Any]:
        await in_time(partial(articles.withdraw, database, doc_id))
        return {"doc_id": doc_id, "withdrawn": True}

    @app.get("/articles/{doc_id:id}")
    async def get_article(doc_id: StoredId) -> dict[str, Any]:
        return await in_time(partial(describe, doc_id))

    @app.put("/variants/{variant_id}")
    async def decide(variant_id: VariantId, decision: DecisionRequest) -> dict[str, Any]:
        decide = partial(decisions.decide, database, variant_id, limit=pages.personalizer.limit)
        return (await in_time(partial(decide, **decision.model_dump())))._asdict()

    @app.post("/events")
    async def add_events(
        events: Annotated[list[EventRequest], Body(max_length=MAX_EVENTS)],
    ) -> dict[str, int]:
        def store() -> int:
            user_ids, doc_ids = [each.user_id for each in events], [each.doc_id for each in events]
            refuse_new_faulty_ids(database, user_ids=user_ids, doc_ids=doc_ids)
            return readers.add_events(database, [readers.NewEvent(**vars(each)) for each in events])

        stored = await in_time(store)
        counts = {"stored": stored, "repeated": len(events) - stored}
        for outcome, count in counts.items():
            monitor.events.labels(outcome).inc(count)
        return counts

    @app.post("/feed")
    async def page(request: Request, asked: FeedRequest) -> Response:
        arm = abtest.assign(pages.options, asked.user_id).arm
        making = asyncio.ensure_future(pages.page(asked.user_id, asked.doc_ids, top=asked.top))
        leaving = asyncio.ensure_future(request.receive())  # After the body, only a disconnection can come.
        with monitor.feeds.labels(arm).time():
            await asyncio.wait([making, leaving], return_when=asyncio.FIRST_COMPLETED)
        leaving.cancel()
        if making.cancel():  # Nobody saw it, so it is not logged.
            monitor.abandoned.labels(arm).inc()
            return Response(status_code=_CLIENT_CLOSED)
        found = [each._asdict() for each in making.result()]
        for reason, count in Counter(each.pop("reason") for each in found).items():
            monitor.headlines.labels(arm, reason).inc(count)
        monitor.highlights.labels(arm).inc(sum(bool(each["highlight"]) for each in found))
        return JSONResponse(found)

    @app.put("/links/{user_id:id}")
    async def give_link(request: Request, user_id: Id) -> dict[str, str]:
        logs = pages.personalizer.manifest.logs
        return await in_time(partial(access.links.give, user_id, public_address(request), logs))

    @app.delete("/links/{user_id:id}")
    async def revoke_link(user_id: StoredId) -> dict[str, bool]:
        return {"revoked": await in_time(partial(access.links.revoke, user_id))}

    @app.delete("/readers/{user_id:id}")
    async def erase(user_id: StoredId) -> dict[str, int]:
        counts = await in_time(partial(readers.erase, database, user_id))
        last = time.monotonic() + ERASURE_SECONDS
        async with emptying:  # Each attempt holds writers up for a moment, so they come one at a time.
            while not await in_time(database.empty_log):
                if time.monotonic() > last:
                    message = "A long read keeps the deleted rows in SQLite's log. Send this again."
                    raise articles.Refusal(503, message)
                await asyncio.sleep(0.1)
        return counts

    @app.head(HEALTH, include_in_schema=False)
    @app.get(HEALTH)
    async def health() -> Response:
        found = {name: value for name, value in (await monitor.health())._asdict().items() if value}
        return JSONResponse(found, 200 if found["status"] == "ok" else 503)

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(await monitor.figures(), media_type=prometheus.CONTENT_TYPE_LATEST)

    async def unavailable(request: Request, error: Exception) -> Response:
        logger.error("The database failed a request (%s).", cause(error))
        monitor.faults.inc()
        message = "The database did not answer, or takes no writes; see /health. Try again."
        if is_for_editor(request):
            message = "The database is busy or away, so a decision may not have been saved. Try again."
        return refused(request, 503, message, {"Retry-After": "1"})

    app.include_router(desk(pages, access))
    app.include_router(front_page(pages, access.links))
    app.add_middleware(Gate, access=access)
    app.add_middleware(monitor.timed)
    for kind in (RequestValidationError, PerDucerError, *FAULTS):
        app.add_exception_handler(kind, unavailable if kind in FAULTS else _explain)
    return app


def _described(article: articles.StoredArticle) -> dict[str, Any]:
    plain = ("doc_id", "title", "url", "summary", "lead", "personalize", "error")
    return {name: getattr(article, name) for name in plain} | {
        "ready": article.ready
        and not (article.personalize and any(each.unchecked for each in article.variants)),
        "published": articles.as_time(article.published),
        "variants": [each._asdict() for each in article.variants],
        "highlights": [
            {"variant_id": each.variant_id, "status": each.status, "highlight": each.headline}
            for each in article.highlights
        ],
    }


async def _explain(request: Request, error: Exception) -> Response:
    """One short message, which repeats no more of the caller's text than an id."""
    if not isinstance(error, RequestValidationError):
        status = error.status if isinstance(error, articles.Refusal) else 422
        return refused(request, status, str(error), {"Retry-After": "60"} if status in (429, 503) else None)
    if is_for_editor(request):
        return refused(request, 422, "That address or form is not one of the desk's.")
    faults = [
        f"{'.'.join(map(str, each['loc'][1:] or each['loc']))!a:.80}: "
        f"{each['msg'].removeprefix('Value error, ').rstrip('.')}."
        for each in error.errors()[:_FAULTS_SHOWN]
    ]
    return refused(request, 422, " ".join([*faults, "Nothing was stored."]))
