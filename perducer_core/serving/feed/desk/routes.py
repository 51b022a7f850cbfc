"""The desk's pages and forms. Each answer is a whole page, from which the script takes what changed."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

import anyio
import sqlalchemy as sa
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from perducer_core.serving.feed import analysis, articles, decisions
from perducer_core.serving.feed.access import LOGIN, LOGOUT, PAGE, SCREENS, Access, to_login
from perducer_core.serving.feed.articles import Refusal
from perducer_core.serving.feed.database import in_time
from perducer_core.serving.feed.desk import queue
from perducer_core.serving.feed.desk.page import link, render
from perducer_core.serving.feed.desk.results import Results
from perducer_core.serving.feed.desk.stories import marked, read_stories
from perducer_core.serving.feed.front_page import ON_A_PAGE
from perducer_core.serving.feed.pages import Pages
from perducer_core.serving.feed.requests import MAX_LINE, StoredId, Text, VariantId
from perducer_core.serving.feed.schema import ARTICLES, FOLLOWED, SLOT, VARIANTS

_STORIES, _MATCHES, _HEADLINES = 20, 8, 50  # on a page of the queue, of the preview and of the results
_OPENED, _NAME = 20, 60  # the most articles of a made-up reader, and characters of an editor's name
_COUNTING_SECONDS = 50  # under what proxies wait by default

PageNumber = Annotated[int, Query(ge=1, le=10**6)]


class Decision(BaseModel):
    action: Literal["approve", "block", "undo"]
    variant_id: VariantId
    seen: str = Field(min_length=1)
    headline: Text = ""
    confirmed: bool = False


class Switch(BaseModel):
    action: Literal["on", "off"]


def desk(pages: Pages, access: Access) -> APIRouter:
    router, database = APIRouter(include_in_schema=False), pages.database
    results, counters = Results(database, pages.options.experiment), anyio.CapacityLimiter(1)

    async def signed_in(request: Request, answer: Callable[[], Response]) -> Response:
        return await in_time(lambda: to_login(request) if access.has_logged_out(request) else answer())

    def page(request: Request, name: str, status: int = 200, /, **values: object) -> Response:
        with database.read() as connection:
            waiting = queue.waiting(connection)
        limit = min(pages.personalizer.limit or MAX_LINE, MAX_LINE)
        common = {"editor": _editor(request), "waiting": waiting, "options": pages.options, "limit": limit}
        return render(name, status, language=pages.personalizer.manifest.task.language, **common, **values)

    @router.get("/")
    async def home() -> Response:
        return RedirectResponse(PAGE[1:], 303)

    @router.get("/waiting")
    async def count(request: Request) -> Response:
        return await signed_in(request, partial(page, request, "base"))

    @router.get(PAGE)
    async def show_queue(
        request: Request,
        search: Text = "",
        everything: Annotated[bool, Query(alias="all")] = False,
        number: Annotated[PageNumber, Query(alias="page")] = 1,
        since: Annotated[int | None, Query(ge=1, lt=2**40)] = None,
    ) -> Response:
        search = search.strip()[:MAX_LINE]
        since = None if search or everything else since or int(time.time())

        def answer() -> Response:
            skip = (number - 1) * _STORIES
            with database.read() as connection:
                doc_ids = queue.listed(connection, search=search, since=since, skip=skip, count=_STORIES + 1)
                found: dict[str, Any] = {
                    "stories": read_stories(connection, pages, doc_ids[:_STORIES], editor=_editor(request)),
                    "unwritten": articles.count(connection, articles.UNWRITTEN),
                    "failing": connection.execute(
                        sa.select(FOLLOWED).where(FOLLOWED.c.error.is_not(None))
                    ).all(),
                }
            view = {"search": search, "all": everything and "true", "since": since}
            return page(
                request, "queue", view=view, number=number, has_more=bool(doc_ids[_STORIES:]), **found
            )

        return await signed_in(request, answer)

    def story(
        request: Request, doc_id: str, slot: int | None, status: int = 200, **values: object
    ) -> Response:
        with database.read() as connection:
            found = read_stories(connection, pages, [doc_id], editor=_editor(request), slot=slot)
            body = connection.scalar(sa.select(ARTICLES.c.body).filter_by(doc_id=doc_id))
        if not found:
            raise Refusal(404, "This article has been withdrawn, or was never sent.")
        rows = (*found[0].headlines, *found[0].highlights, *found[0].failed)
        row = next((each for each in rows if each.variant.place == slot), None)
        source = row and (row.variant.headline if row.is_highlight else row.variant.evidence)
        text = marked(body or "", source or "")
        return page(request, "story", status, story=found[0], chosen=row, text=text, **values)

    @router.get("/story")
    async def show_story(request: Request, id: StoredId, row: VariantId | None = None) -> Response:
        return await signed_in(request, partial(story, request, id, row))

    def decide(request: Request, doc_id: str, form: Decision) -> Response:
        stored = sa.select(SLOT, VARIANTS.c.headline).filter_by(variant_id=form.variant_id, doc_id=doc_id)
        if not (found := database.rows(stored)):
            raise Refusal(404, "This article has no such headline any more.")
        slot, opened = found[0]
        by: dict[str, Any] = {"editor": _editor(request), "seen": form.seen}
        typed = " ".join(form.headline.split())
        edit = typed if "headline" in form.model_fields_set and typed != opened else None
        try:
            if form.action == "undo":
                decisions.undo(database, form.variant_id, **by)
            elif form.action == "block":
                decisions.decide(database, form.variant_id, "blocked", **by)
            else:
                by |= {"headline": edit, "limit": pages.personalizer.limit, "is_confirmed": form.confirmed}
                decisions.decide(database, form.variant_id, "approved", **by)
        except Refusal as refusal:
            return story(request, doc_id, slot, refusal.status, refusal=str(refusal), typed=edit)
        return RedirectResponse(f"{link('story', id=doc_id, row=slot)}#row-{slot}", 303)

    @router.post("/story")
    async def take_decision(request: Request, id: StoredId, form: Annotated[Decision, Form()]) -> Response:
        return await signed_in(request, partial(decide, request, id, form))

    @router.post("/switch")
    async def switch(request: Request, id: StoredId, form: Annotated[Switch, Form()]) -> Response:
        def answer() -> Response:
            decisions.switch(database, id, personalize=form.action == "on", editor=_editor(request))
            return RedirectResponse(link("story", id=id), 303)

        return await signed_in(request, answer)

    @router.get("/preview")
    async def preview(
        request: Request, read: Annotated[tuple[StoredId, ...], Query()] = (), search: Text = ""
    ) -> Response:
        read = tuple(dict.fromkeys(read))[-_OPENED:]
        items = await pages.preview(read, top=ON_A_PAGE)

        def answer() -> Response:
            typed = search.strip()[:MAX_LINE]
            with database.read() as connection:
                matches = queue.listed(connection, search=typed, count=_MATCHES) if typed else []
                named = ARTICLES.c.doc_id.in_([*read, *matches, *(each.doc_id for each in items)])
                titles = dict(
                    map(tuple, connection.execute(sa.select(*ARTICLES.c["doc_id", "title"]).where(named)))
                )
            opened = [each for each in read if each in titles]
            return page(
                request, "preview", items=items, read=opened, search=typed, matches=matches, titles=titles
            )

        return await signed_in(request, answer)

    @router.get("/results")
    async def show_results(
        request: Request, number: Annotated[PageNumber, Query(alias="page")] = 1
    ) -> Response:
        try:
            found = await in_time(results.figures, seconds=_COUNTING_SECONDS, threads=counters)
        except TimeoutError:
            raise Refusal(503, "The results are still being counted. Reload in a minute.") from None
        rest = found.headlines[(number - 1) * _HEADLINES :]
        paging = {"headlines": rest[:_HEADLINES], "number": number, "has_more": bool(rest[_HEADLINES:])}
        return await signed_in(
            request, partial(page, request, "results", found=found, analysis=analysis, **paging)
        )

    @router.get(LOGIN)
    async def ask_for_token(then: str = "") -> Response:
        return render("login", then=then)

    @router.post(LOGIN)
    async def log_in(
        request: Request,
        then: str = "",
        name: Annotated[Text, Form()] = "",
        token: Annotated[str, Form()] = "",
    ) -> Response:
        name = " ".join(name.split())
        is_ours = re.fullmatch(r"\w+(\?[!-~]*)?", then) and f"/{then.partition('?')[0]}" in SCREENS
        response, error = (
            RedirectResponse(then if is_ours else PAGE[1:], 303),
            "Give your name, which is kept with your decisions.",
        )
        if 0 < len(name) <= _NAME:
            if await access.log_in(request, response, token, editor=name):
                return response
            error = "That is not the editors' token. Ask whoever runs this service for it."
        return render("login", 401, then=then, name=name, error=error)

    @router.post(LOGOUT)
    async def log_out(request: Request) -> Response:
        await in_time(partial(access.log_out, request, response := to_login(request)))
        return response

    return router


def _editor(request: Request) -> str | None:
    """None for a holder of the callers' token who has not signed in."""
    login = getattr(request.state, "login", None)
    return login.editor if login else None
