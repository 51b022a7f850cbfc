"""Who may call the service: holders of a secret, and never another site through an editor's browser."""

import asyncio
import secrets
import time
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlencode

import sqlalchemy as sa
from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.desk.page import render
from perducer_core.serving.feed.front_page import no_such_link
from perducer_core.serving.feed.links import GO, READ, Links
from perducer_core.serving.feed.requests import MAX_BYTES
from perducer_core.serving.feed.schema import LOGOUTS

HEALTH, PAGE, LOGIN, LOGOUT = "/health", "/review", "/login", "/logout"
SCREENS = (PAGE, "/story", "/preview", "/results")
DESK = (*SCREENS, "/", "/switch", "/waiting", LOGOUT)  # all that an editor's login opens
COOKIE, LOGIN_SECONDS = "perducer_editor", 12 * 3600
MAX_IN_FLIGHT = 256  # requests
_LOGIN_BYTES = 4096
GUESS_SECONDS, _LONGEST_WAIT = 0.5, 10  # between the answers to two wrong guesses, and for one


class Login(NamedTuple):
    """What an editor's cookie holds."""

    id: str
    editor: str  # the name that they gave
    origin: str  # the page's, as their browser names it. A proxy may hide it from the Host header.


class Access:
    def __init__(self, database: Database, *, api: str, editor: str) -> None:
        self._database = database
        self._api, self._editor = api, editor
        # Changing either logs all out.
        self._cookies = URLSafeTimedSerializer(f"{api} {editor}", salt=" ".join(Login._fields))
        self._next_refusal = 0.0
        self.links = Links(database)

    async def refusal(self, request: Request) -> Response | None:
        if request.scope["path"].startswith((READ, GO)):
            request.state.signed = self.links.signed(request.scope["path"])
            return None if request.state.signed else no_such_link()
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and await self._is_among(given, self._api):
            return None
        if request.scope["path"] not in DESK:
            message = (
                "Send the header `Authorization: Bearer TOKEN`. `perducer token` prints it, in the folder "
                "where the service runs."
            )
            return refused(request, 401, message, {"WWW-Authenticate": "Bearer"})
        if not (login := self._login(request)):
            return to_login(request)
        if request.method not in ("GET", "HEAD") and not _is_from(request, login.origin):
            return refused(request, 403, "The request did not come from this site's own page.")
        request.state.login = login
        return None

    async def log_in(self, request: Request, response: Response, given: str, *, editor: str) -> bool:
        if not await self._is_among(given, self._editor, self._api):
            return False
        login = Login(secrets.token_hex(16), editor, request.headers.get("origin", ""))
        signed, secure = self._cookies.dumps(login), login.origin.startswith("https:")
        # With no path, a browser sends it only under the proxy's prefix.
        response.set_cookie(COOKIE, signed, LOGIN_SECONDS, path=None, secure=secure, httponly=True)
        return True

    def log_out(self, request: Request, response: Response) -> None:
        if login := self._login(request):
            ended = self._database.insert(LOGOUTS).values(login=login.id, expires=time.time() + LOGIN_SECONDS)
            self._database.change(ended.on_conflict_do_nothing())
        response.set_cookie(COOKIE, max_age=0, path=None)

    def has_logged_out(self, request: Request) -> bool:
        """The page asks this itself, so that a request with no secret never reaches the database."""
        login = getattr(request.state, "login", None)
        return bool(login and self._database.rows(sa.select(LOGOUTS).filter_by(login=login.id)))

    def _login(self, request: Request) -> Login | None:
        with suppress(BadData):
            return Login(*self._cookies.loads(request.cookies.get(COOKIE, ""), max_age=LOGIN_SECONDS))
        return None

    async def _is_among(self, given: str, *right: str) -> bool:
        """Wrong guesses queue for their answers, and hold nothing that a right one needs."""
        guess = given.strip().encode(errors="replace")
        if any(secrets.compare_digest(guess, each.encode()) for each in right):
            return True
        now = time.monotonic()
        self._next_refusal = min(max(self._next_refusal, now) + GUESS_SECONDS, now + _LONGEST_WAIT)
        await asyncio.sleep(self._next_refusal - now)
        return False


class Gate:
    """Middleware, so that a refusal comes before any of the body is read. Strangers take no place in line."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = RequestBodyLimitMiddleware(app, max_body_size=MAX_BYTES)
        self._open = RequestBodyLimitMiddleware(app, max_body_size=_LOGIN_BYTES)
        self._access = access
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in (HEALTH, LOGIN):
            return await self._open(scope, receive, send)
        answer = await self._access.refusal(request := Request(scope))
        if not answer and self._in_flight >= MAX_IN_FLIGHT and scope["path"] != "/metrics":
            answer = refused(
                request, 429, f"{MAX_IN_FLIGHT} requests are waiting. Try again.", {"Retry-After": "1"}
            )
        self._in_flight += 1
        try:
            return await (answer or self._app)(scope, receive, send)
        finally:
            self._in_flight -= 1


def to_login(request: Request) -> Response:
    """And then back to the page. Addresses are relative, so that a proxy may put the service under a path."""
    page = f"{request.scope['path'][1:]}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")
    is_usual = f"/{page}" == PAGE or request.scope["path"] not in SCREENS
    return RedirectResponse(LOGIN[1:] + ("" if is_usual else f"?{urlencode({'then': page})}"), 303)


def _is_from(request: Request, origin: str) -> bool:
    """A browser says where a form comes from, in headers that a page cannot set. The first needs TLS."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    return "://" in origin and request.headers.get("origin") == origin


def is_for_editor(request: Request) -> bool:
    return request.scope["path"] in (*DESK, LOGIN)


def refused(request: Request, status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    """A page for an editor, and JSON for a caller."""
    if is_for_editor(request):
        return render("base", status, error=message)
    return JSONResponse({"detail": message}, status, headers)
