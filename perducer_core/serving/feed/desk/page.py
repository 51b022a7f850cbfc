"""What all of the desk's pages share. Their style and script are inline, and allowed by their hashes."""

from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256
from urllib.parse import urlencode

from fastapi import Response
from markupsafe import Markup

from perducer_core.serving.feed import front_page

_INLINE = {
    kind: Markup((front_page.TEMPLATES / "desk" / name).read_text("utf-8"))
    for kind, name in (("style", "desk.css"), ("script", "desk.js"))
}
_ALLOWED = [
    f"{kind}-src 'sha256-{b64encode(sha256(x.encode()).digest()).decode()}'" for kind, x in _INLINE.items()
]
_HEADERS = front_page.page_headers("; ".join([*_ALLOWED, "connect-src 'self'"])) | {
    "Referrer-Policy": "same-origin"
}


def render(name: str, /, status: int = 200, **values: object) -> Response:
    return front_page.render(
        f"desk/{name}.html", _HEADERS, status, **_INLINE, link=link, when=_when, **values
    )


def link(page: str, /, **query: object) -> str:
    """Relative, so that a proxy may put the service under a path."""
    return f"{page}?{urlencode({key: each for key, each in query.items() if each}, doseq=True)}".rstrip("?")


def _when(seconds: float) -> Markup:
    """The script puts it in the editor's own zone."""
    moment = datetime.fromtimestamp(int(seconds), UTC)
    return Markup('<time datetime="{}">{:%d %b %Y, %H:%M} UTC</time>').format(moment.isoformat(), moment)
