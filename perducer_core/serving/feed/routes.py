"""The JSON routes and Prometheus figures."""

import logging
import time
from collections import Counter
from typing import Annotated, Any

import prometheus_client as prometheus
import sqlalchemy as sa
from fastapi import Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from perducer_core import __version__
from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import articles, readers
from perducer_core.serving.feed.access import Access, Gate
from perducer_core.serving.feed.database import cause
from perducer_core.serving.feed.headlines import Feed
from perducer_core.serving.feed.requests import (
    MAX_BYTES,
    MAX_EVENTS,
    ArticleRequest,
    DecisionRequest,
    EventRequest,
    FeedRequest,
    Id,
    VariantId,
)
from perducer_core.serving.feed.review import review_page

logger = logging.getLogger("perducer")

_FAULTS_SHOWN = 5


def make_app(feed: Feed, access: Access, registry: prometheus.CollectorRegistry) -> FastAPI:
    app = FastAPI(
        title="PerDucer",
        version=__version__,
        docs_url=None,  # Both pages load scripts from other sites.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    database = feed.database
    seconds = prometheus.Histogram(
        "perducer_request_seconds", "Time to answer", ["route", "status"], registry=registry
    )
    sent = prometheus.Counter("perducer_headlines", "Headlines sent", ["arm", "reason"], registry=registry)
    received = prometheus.Counter("perducer_events", "Events received", ["outcome"], registry=registry)
    unwritten = prometheus.Gauge(
        "perducer_articles_waiting", "Articles with no variants yet", registry=registry
    )
    undecided = prometheus.Gauge("perducer_variants_pending", "Variants with no decision", registry=registry)

    @app.put("/articles/{doc_id:path}", status_code=202)
    def put_article(doc_id: Id, article: ArticleRequest) -> dict[str, Any]:
        articles.put_article(database, doc_id, **article.model_dump(), limit=feed.personalizer.limit)
        return get_article(doc_id)

    @app.get("/articles/{doc_id:path}")
    def get_article(doc_id: Id) -> dict[str, Any]:
        with database.read() as connection:
            found = articles.read_articles(connection, [doc_id], model=feed.personalizer.model).get(doc_id)
        if found is None:
            raise articles.Refusal(404, f"There is no article {doc_id!r}. Send it with PUT.")
        shown = {name: getattr(found, name) for name in ("doc_id", "title", "personalize", "ready", "error")}
        return shown | {"variants": [each._asdict() for each in found.variants]}

    @app.put("/variants/{variant_id}")
    def decide(variant_id: VariantId, decision: DecisionRequest) -> dict[str, Any]:
        limit = feed.personalizer.limit
        return articles.decide(database, variant_id, **decision.model_dump(), limit=limit)._asdict()

    @app.post("/events")
    def add_events(events: Annotated[list[EventRequest], Body(max_length=MAX_EVENTS)]) -> dict[str, int]:
        rows = [
            readers.NewEvent(
                each.user_id,
                each.doc_id,
                each.action,
                each.time.timestamp() if each.time else None,
                each.event_id,
            )
            for each in events
        ]
        stored = readers.add_events(database, rows)
        counts = {"stored": stored, "repeated": len(events) - stored}
        for outcome, count in counts.items():
            received.labels(outcome).inc(count)
        return counts

    @app.post("/feed")
    def headlines(asked: FeedRequest) -> Response:
        found = [each._asdict() for each in feed.headlines(asked.user_id, asked.doc_ids)]
        for labels, count in Counter((each["arm"], each.pop("reason")) for each in found).items():
            sent.labels(*labels).inc(count)
        return JSONResponse(found)

    @app.delete("/readers/{user_id:path}")
    def erase(user_id: Id) -> dict[str, int]:
        return readers.erase(database, user_id)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics")
    def metrics() -> Response:
        with database.read() as connection:
            for gauge, condition in ((unwritten, articles.UNWRITTEN), (undecided, articles.PENDING)):
                gauge.set(articles.count(connection, condition))
        return Response(prometheus.generate_latest(registry), media_type=prometheus.CONTENT_TYPE_LATEST)

    app.include_router(review_page(feed, access))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)
    app.add_middleware(Gate, access=access)
    app.add_middleware(_timed, seconds=seconds)
    for kind in (RequestValidationError, PerDucerError, sa.exc.OperationalError, sa.exc.TimeoutError):
        app.add_exception_handler(kind, _explain)
    return app


def _timed(app: ASGIApp, seconds: prometheus.Histogram) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def observe(message: Message) -> None:
            if status := message.get("status"):
                route = getattr(scope.get("route"), "path_format", None)  # A real path would hold an id.
                name = f"{scope['method']} {route}" if route and status != 405 else "other"
                seconds.labels(name, status).observe(time.perf_counter() - start)
            await send(message)

        start = time.perf_counter()
        await app(scope, receive, observe)

    return answer


async def _explain(_: Request, error: Exception) -> Response:
    """One short message, which never repeats the caller's text."""
    if isinstance(error, RequestValidationError):
        faults = [
            f"{'.'.join(map(str, each['loc'][1:] or each['loc']))!a:.80}: "
            f"{each['msg'].removeprefix('Value error, ').rstrip('.')}."
            for each in error.errors()[:_FAULTS_SHOWN]
        ]
        return JSONResponse({"detail": " ".join([*faults, "Nothing was stored."])}, 422)
    if isinstance(error, PerDucerError):
        status = error.status if isinstance(error, articles.Refusal) else 422
        return JSONResponse({"detail": str(error)}, status, {"Retry-After": "60"} if status == 429 else None)
    logger.error("The database did not answer (%s).", cause(error))
    return JSONResponse({"detail": "The database did not answer. Try again."}, 503, {"Retry-After": "1"})
