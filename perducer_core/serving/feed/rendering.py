"""The service's pages. They run no script, load nothing and escape every value."""

from pathlib import Path

import jinja2
import regex
from starlette.responses import Response

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
SECRET = _HEADERS | {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex, nofollow"}
"""For an answer whose own address is a secret."""
FORMS = _HEADERS | {"Referrer-Policy": "same-origin"}

_NOT_XML = regex.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff\p{Cs}]")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(name: str, headers: dict[str, str], status: int = 200, **values: object) -> Response:
    text = _NOT_XML.sub("", _TEMPLATES.get_template(name).render(values))
    kind = "application/atom+xml; charset=utf-8" if name.endswith(".xml") else "text/html"
    return Response(text, status, headers, kind)
