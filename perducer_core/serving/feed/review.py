"""The editors' page, and its login. It has forms and no script."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlencode

import jinja2
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field

from perducer_core.serving.feed import articles
from perducer_core.serving.feed.access import COOKIE, LOGIN, PAGE, Access
from perducer_core.serving.feed.headlines import Feed
from perducer_core.serving.feed.requests import Search, VariantId

_ON_A_PAGE = 20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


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


def review_page(feed: Feed, access: Access) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def render(status: int = 200, **values: object) -> Response:
        return HTMLResponse(_TEMPLATES.get_template("review.html").render(values), status, _HEADERS)

    def listing(view: View, status: int = 200, **values: object) -> Response:
        skip = (view.page - 1) * _ON_A_PAGE
        with feed.database.read() as connection:
            doc_ids = articles.newest(
                connection, search=view.search.strip(), waiting=view.waiting, skip=skip, count=_ON_A_PAGE + 1
            )
            found = articles.read_articles(connection, doc_ids, model=feed.personalizer.model)
            unwritten = articles.count(connection, articles.UNWRITTEN)
        return render(
            status,
            articles=[found[doc_id] for doc_id in doc_ids[:_ON_A_PAGE]],
            has_more=len(doc_ids) > _ON_A_PAGE,
            unwritten=unwritten,
            view=view,
            live=feed.statuses,
            limit=feed.personalizer.limit,
            has_login=bool(access.token),
            **values,
        )

    @router.get("/")
    def home() -> Response:
        return RedirectResponse(View().link(), 303)

    @router.get(PAGE)
    def show(view: Annotated[View, Query()]) -> Response:
        return listing(view)

    @router.post(PAGE)
    def decide(view: Annotated[View, Query()], decision: Annotated[Decision, Form()]) -> Response:
        headline = " ".join(decision.headline.split()) if decision.action == "edit" else None
        try:
            if headline == "":
                raise articles.Refusal(422, "The headline is empty. Write one, or block the variant.")
            variant = articles.decide(
                feed.database,
                decision.variant_id,
                "blocked" if decision.action == "block" else "approved",
                headline=headline,
                limit=feed.personalizer.limit,
            )
        except articles.Refusal as refusal:
            return listing(view, refusal.status, error=str(refusal), typed=headline)
        return RedirectResponse(f"{view.link()}#variant-{variant.variant_id}", 303)

    @router.get(LOGIN)
    def ask_for_token() -> Response:
        return render(login=True) if access.token else home()

    @router.post(LOGIN)
    def log_in_or_out(request: Request, token: Annotated[str | None, Form()] = None) -> Response:
        response = home()
        if token is None:
            response.delete_cookie(COOKIE)
        elif access.is_token(token.strip()):
            access.log_in(response, secure=request.headers.get("origin", "").startswith("https:"))
        else:
            return render(
                401, login=True, error="That is not the token. Ask whoever runs this service for it."
            )
        return response

    return router
