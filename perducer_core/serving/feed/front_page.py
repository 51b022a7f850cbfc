"""What a reader's link opens: their page as HTML and Atom, and the way to an article."""

import logging
import re
import time
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, uuid5

import jinja2
import regex
import sqlalchemy as sa
from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from perducer_core.graph.trajectory import CLICK
from perducer_core.serving.feed import readers
from perducer_core.serving.feed.articles import as_time
from perducer_core.serving.feed.database import FAULTS, cause, in_time
from perducer_core.serving.feed.links import ATOM, GO, READ, Links
from perducer_core.serving.feed.pages import Item, Pages
from perducer_core.serving.feed.schema import ARTICLES

logger = logging.getLogger("perducer")

ON_A_PAGE = 20
_AHEAD = ("sec-purpose", "purpose", "x-purpose", "x-moz")  # how browsers say that they fetch in advance
# Feed readers fetch an entry's link for its full text, and chat programs for a preview.
_ROBOT = re.compile(
    r"[Bb]ot\b|\+http|(?i:crawl|spider|preview|feed|rss|miniflux|inoreader|newsb|liferea|akregator|reeder|"
    r"netnewswire|whatsapp)"
)


def page_headers(sources: str) -> dict[str, str]:
    """A page may load or run only what `sources` allows, and cannot be framed."""
    return {
        "Content-Security-Policy": (
            f"default-src 'none'; {sources}; img-src data:; form-action 'self'; "
            "frame-ancestors 'none'; base-uri 'none'"
        ),
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
        "X-Robots-Tag": "noindex, nofollow",
    }


SECRET = page_headers("style-src 'unsafe-inline'") | {"Referrer-Policy": "no-referrer"}
"""For an answer whose own address is a secret."""

TEMPLATES = Path(__file__).with_name("templates")
_NOT_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff\p{Cs}]")
_JINJA = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def front_page(pages: Pages, links: Links) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    route = partial(router.api_route, methods=["GET", "HEAD"])

    async def show(request: Request, template: str, *, base: str, is_seen: bool) -> Response:
        (link,) = request.state.signed
        try:
            if (user_id := await in_time(partial(links.reader, link))) is None:
                return no_such_link()
            items = await pages.page(user_id, top=ON_A_PAGE, by_link=True, is_seen=is_seen)
        except FAULTS as error:
            return _unavailable(error)
        return render(
            template,
            SECRET,
            items=[_shown(each, each.url and base + links.path(GO, link, each.doc_id)) for each in items],
            page=base + links.path(READ, link),
            id=uuid5(NAMESPACE_URL, link).urn,
            now=as_time(time.time()),
            language=pages.personalizer.manifest.task.language,
        )

    @route(READ + "{token}")
    async def page(request: Request) -> Response:
        return await show(request, "page.html", base="..", is_seen=_is_a_person(request))

    @route(READ + "{token}" + ATOM)
    async def atom(request: Request) -> Response:
        return await show(request, "page.xml", base=public_address(request), is_seen=False)

    def destination(link: str, doc_id: str) -> tuple[str | None, str | None]:
        stored = sa.select(ARTICLES.c.url).where(ARTICLES.c.doc_id == doc_id, ~ARTICLES.c.withdrawn)
        return links.reader(link), pages.database.scalar(stored)

    @route(GO + "{token}")
    async def go(request: Request) -> Response:
        link, doc_id = request.state.signed
        try:
            user_id, url = await in_time(partial(destination, link, doc_id))
        except FAULTS as error:
            return _unavailable(error)
        if user_id is None:
            return no_such_link()
        if url is None:
            return render("page.html", SECRET, 404, notice="This article has been withdrawn.")
        try:
            if _is_a_person(request):
                click = readers.NewEvent(user_id, doc_id, CLICK)
                await in_time(partial(readers.add_events, pages.database, [click], link=link), seconds=2)
        except FAULTS as error:  # The reader still gets their article.
            logger.error("A click could not be stored (%s).", cause(error))
        return RedirectResponse(url, 302, SECRET)

    return router


def render(name: str, /, headers: dict[str, str], status: int = 200, **values: object) -> Response:
    """One of the service's pages. Every value is escaped."""
    text = _NOT_XML.sub("", _JINJA.get_template(name).render(values))
    kind = "application/atom+xml; charset=utf-8" if name.endswith(".xml") else "text/html"
    return Response(text, status, headers, kind)


def public_address(request: Request) -> str:
    """The service's, as the caller knows it. A proxy passes on the Host, the scheme and its prefix."""
    scheme = "https" if request.headers.get("x-forwarded-proto") == "https" else request.url.scheme
    return f"{scheme}://{request.url.netloc}{request.headers.get('x-forwarded-prefix', '')}".rstrip("/")


def no_such_link() -> Response:
    return render(
        "page.html", SECRET, 404, notice="This link is not whole, or has been revoked. Ask for a new one."
    )


def _unavailable(error: Exception) -> Response:
    logger.error("The database failed a reader's link (%s).", cause(error))
    return render("page.html", SECRET, 503, notice="This cannot be shown just now. Try again in a minute.")


def _is_a_person(request: Request) -> bool:
    headers = request.headers
    return (
        request.method == "GET"
        and not any(name in headers for name in _AHEAD)
        and headers.get("sec-fetch-dest", "document") == "document"
        and not _ROBOT.search(headers.get("user-agent", ""))
    )


def _shown(item: Item, href: str | None) -> dict[str, Any]:
    """An entry's id stays the same under a new link, so that a feed reader does not show it twice."""
    site = (urlsplit(item.url or "").hostname or "").removeprefix("www.")
    age = _age(datetime.fromisoformat(item.published)) if item.published else ""
    return item._asdict() | {
        "href": href,
        "site": site,
        "age": age,
        "id": uuid5(NAMESPACE_URL, item.doc_id).urn,
    }


def _age(published: datetime) -> str:
    minutes = int(time.time() - published.timestamp()) // 60
    if minutes >= 7 * 24 * 60:
        return f"{published.day} {published:%B %Y}"
    for unit, size in (("day", 24 * 60), ("hour", 60), ("minute", 1)):
        if (count := minutes // size) > 0:
            return f"{count} {unit}{'s' * (count > 1)} ago"
    return "just now"
