"""The editors' page, and its login. It has forms and no script."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal
from urllib.parse import urlencode

import sqlalchemy as sa
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from perducer_core.serving.feed import articles, front_page
from perducer_core.serving.feed.access import LOGIN, LOGOUT, PAGE, Access, to_login
from perducer_core.serving.feed.database import in_time
from perducer_core.serving.feed.pages import Pages
from perducer_core.serving.feed.requests import Search, VariantId
from perducer_core.serving.feed.schema import FOLLOWED

_ON_A_PAGE = 20


class View(BaseModel):
    search: Search = ""
    waiting: bool = False
    page: int = Field(default=1, ge=1, le=10**6)

    def link(self, **changes: object) -> str:
        """Relative, so that a proxy may put the service under a path."""
        query = urlencode(self.model_copy(update=changes).model_dump(exclude_defaults=True))
        return f"{PAGE.lstrip('/')}?{query}".rstrip("?")


class Decision(BaseModel):
    variant_id: VariantId
    action: Literal["approve", "block", "edit"]
    headline: Search = ""
    revision: int | None = None


def review_page(pages: Pages, access: Access) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    render = partial(front_page.render, "review.html", front_page.FORMS)

    def listing(view: View, status: int = 200, **values: object) -> Response:
        skip = (view.page - 1) * _ON_A_PAGE
        with pages.database.read() as connection:
            doc_ids = articles.newest(
                connection, search=view.search.strip(), waiting=view.waiting, skip=skip, count=_ON_A_PAGE + 1
            )
            found = articles.read_articles(connection, doc_ids, pages.personalizer.keys)
            unwritten = articles.count(connection, articles.UNWRITTEN)
            failing = connection.execute(sa.select(FOLLOWED).where(FOLLOWED.c.error.is_not(None))).all()
        return render(
            status,
            failing=failing,
            articles=[found[doc_id] for doc_id in doc_ids[:_ON_A_PAGE] if doc_id in found],
            has_more=len(doc_ids) > _ON_A_PAGE,
            unwritten=unwritten,
            view=view,
            shows=pages.shows,
            limit=pages.personalizer.limit,
            **values,
        )

    def decide(view: View, decision: Decision) -> Response:
        headline = " ".join(decision.headline.split()) if decision.action == "edit" else None
        try:
            if headline == "":
                raise articles.Refusal(422, "The headline is empty. Write one, or block the variant.")
            variant = articles.decide(
                pages.database,
                decision.variant_id,
                "blocked" if decision.action == "block" else "approved",
                headline=headline,
                revision=decision.revision,
                limit=pages.personalizer.limit,
            )
        except articles.Refusal as refusal:
            return listing(view, refusal.status, error=str(refusal), typed=headline)
        return RedirectResponse(f"{view.link()}#variant-{variant.variant_id}", 303)

    async def for_editor(request: Request, answer: Callable[[], Response]) -> Response:
        return await in_time(lambda: to_login() if access.has_logged_out(request) else answer())

    @router.get("/")
    async def home() -> Response:
        return RedirectResponse(View().link(), 303)

    @router.get(PAGE)
    async def show(request: Request, view: Annotated[View, Query()]) -> Response:
        return await for_editor(request, partial(listing, view))

    @router.post(PAGE)
    async def take(
        request: Request, view: Annotated[View, Query()], form: Annotated[Decision, Form()]
    ) -> Response:
        return await for_editor(request, partial(decide, view, form))

    @router.get(LOGIN)
    async def ask_for_token() -> Response:
        return render(login=True)

    @router.post(LOGIN)
    async def log_in(request: Request, token: Annotated[str, Form()] = "") -> Response:
        if await access.log_in(request, response := await home(), token):
            return response
        return render(
            401, login=True, error="That is not the editors' token. Ask whoever runs this service for it."
        )

    @router.post(LOGOUT)
    async def log_out(request: Request) -> Response:
        await in_time(partial(access.log_out, request, response := to_login()))
        return response

    return router
