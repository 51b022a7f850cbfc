"""Who may call the service: holders of the token, and never another site through an editor's browser."""

import secrets
from urllib.parse import urlsplit

from itsdangerous import TimestampSigner
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

PAGE, LOGIN = "/review", "/login"
COOKIE, LOGIN_SECONDS = "perducer_editor", 12 * 3600
MAX_IN_FLIGHT = 256  # requests


class Access:
    """Without a token, only a request that names `host` or localhost is let in.

    Any other name means a proxy, or a page that has pointed its own name at this machine.
    """

    def __init__(self, token: str | None, host: str = "127.0.0.1") -> None:
        self.token = token
        self._hosts = {host, "localhost", "127.0.0.1", "::1"}
        self._signer = TimestampSigner(token or "", salt=COOKIE)

    def is_token(self, given: str) -> bool:
        return self.token is not None and secrets.compare_digest(given.encode(), self.token.encode())

    def log_in(self, response: Response, *, secure: bool) -> None:
        signed = self._signer.sign("editor").decode()
        response.set_cookie(COOKIE, signed, LOGIN_SECONDS, secure=secure, httponly=True, samesite="lax")

    def refusal(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if path == "/health":
            return None
        if not self.token and _host_name(headers.get("host", "")) not in self._hosts:
            return _refused(403, "Without PERDUCER_TOKEN, the service answers only as localhost. Set it.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self.is_token(given.strip()):
            return None
        is_page = path in ("/", PAGE, LOGIN)
        if request.method not in ("GET", "HEAD") and _is_forged(request, is_form=is_page):
            return _refused(403, "The request did not come from this site's own page.")
        if not self.token or path == LOGIN:
            return None
        if not is_page:
            message = "Send PERDUCER_TOKEN in the header `Authorization: Bearer TOKEN`."
            return _refused(401, message, {"WWW-Authenticate": "Bearer"})
        is_editor = self._signer.validate(request.cookies.get(COOKIE, ""), max_age=LOGIN_SECONDS)
        return None if is_editor else RedirectResponse(LOGIN.lstrip("/"), 303)


class Gate:
    """Middleware, so that a refusal comes before any of the body is read."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        self._in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._access.refusal(Request(scope)) if scope["type"] == "http" else None
        if not answer and self._in_flight >= MAX_IN_FLIGHT and scope.get("path") != "/health":
            answer = _refused(429, f"{MAX_IN_FLIGHT} requests are waiting. Try again.", {"Retry-After": "1"})
        self._in_flight += 1
        try:
            await (answer or self._app)(scope, receive, send)
        finally:
            self._in_flight -= 1


def _is_forged(request: Request, *, is_form: bool) -> bool:
    """A browser says where each such request comes from, in headers that a page cannot set."""
    if site := request.headers.get("sec-fetch-site"):
        return site != "same-origin"
    if origin := request.headers.get("origin"):
        return origin.partition("://")[2] != request.headers.get("host")
    return is_form  # It is no browser, and only browsers send the page's forms.


def _host_name(header: str) -> str | None:
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None


def _refused(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message}, status, headers)
