"""The entries of an RSS or Atom document, as plain text within the service's limits."""

import calendar
import html
import io
import re
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin

import feedparser
from feedparser.encodings import convert_to_utf8

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.datasets.ids import known_time
from perducer_core.serving.feed.requests import MAX_CHARACTERS, MAX_SUMMARY, ArticleRequest, article_text
from perducer_core.serving.inputs import MAX_WORDS, as_plain_text
from perducer_core.text.words import spaced

MAX_ENTRIES = 200  # the newest of a feed
_MAX_TAGS = 500_000
# A longer description is no summary, and a longer one still is the whole article. Both are judgements.
_SUMMARY_WORDS, _WHOLE_WORDS = 100, 160
_OPENING, _TITLE = 80, 500  # characters of a title that is made, and of one that is given

_LESS_THAN = "\ue001"  # of private use; it carries a real "<" past the HTML reader
_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|rdf)\s*>", re.I)
_COUNTS = re.compile(
    r"(?:\b(?:\d[\d,]{0,9}|no) comments?|\bcomments\W{1,3}\d+|^points: \d+)[ )\]]*$", re.I | re.M
)
_READ_ON = re.compile(r"(?:^|\n\n)(?:Continue reading|Read more)\b.{0,100}$")
_TRAILS_OFF = re.compile(r"(?:…|\.\.\.).{0,30}$", re.S)
_NOT_FEEDS = {
    rb"\s*(?:<\?xml[^>]*>)?\s*\{": "JSON Feed is not read. Give the site's RSS or Atom address.",
    rb"(?is).*<opml": "It is an OPML list of feeds. Give each xmlUrl in it to --follow.",
    rb"(?is).*<(?:!doctype )?html": "It is a web page. Give the address of the site's RSS or Atom feed.",
    rb"": "It is neither RSS nor Atom. Check the address.",
}


class Entry(NamedTuple):
    key: str  # what the feed knows it by
    digest: str  # of what a correction would change
    title: str
    text: str
    is_whole: bool  # or else the text may only stand for the linked page
    description: str
    url: str | None
    published: float | None
    updated: float | None

    @property
    def date(self) -> float | None:
        return self.published or self.updated

    def summary(self, body: str) -> str:
        """The description, unless it is the article itself or an opening that breaks off."""
        text = self.description
        is_all = len(text) > 0.8 * len(body) and (self.is_whole or body != text)
        if text[:40].split()[:-1] == body[:40].split()[:-1] and (is_all or _TRAILS_OFF.search(text)):
            return ""
        return text if len(text) <= MAX_SUMMARY and _words(text) <= _SUMMARY_WORDS else ""


def read_entries(
    data: bytes, left_out: Counter[str], *, charset: str | None, base: str
) -> tuple[list[Entry], str]:
    """The entries, newest first, and what is wrong with the document, if anything."""
    charset = charset or {b"\xff\xfe": "utf-16le", b"\xfe\xff": "utf-16be"}.get(data[:2], "")
    # Half a character at the end would have all the rest read in another encoding.
    data = convert_to_utf8(_xml_in(charset), data.rstrip(bytes(range(128, 256))), {})
    if data.count(b"<") > _MAX_TAGS:
        raise PerDucerError(f"It has over {_MAX_TAGS:,} tags. Follow a feed with fewer entries.")
    # feedparser fetches no entity, but expands those that a feed declares, to any size.
    data = data.replace(b"<!ENTITY", b"&lt;!ENTITY")
    if b"<description" in data:  # It would take a picture's caption for the article.
        data = data.replace(b"media:description", b"media:caption")
    parsed = feedparser.parse(
        io.BytesIO(data), response_headers=_xml_in("utf-8"), sanitize_html=False, resolve_relative_uris=False
    )
    if not parsed.get("version"):
        raise PerDucerError(next(say for sign, say in _NOT_FEEDS.items() if re.match(sign, data[:4000])))
    items, fault = parsed.entries, ""
    if parsed.bozo and not _END.search(data[-4000:]):
        fault = "It breaks off, so its last entry is left out. Tell its publisher if this lasts."
        left_out["cut off"] += len(items[-1:])
        items = items[:-1]
    elif parsed.bozo:
        fault = "It is not well-formed XML, and is read as far as it can be. Tell its publisher."
    items.sort(key=lambda item: -(_time(item, "published") or _time(item, "updated") or 0))
    left_out[f"older than the newest {MAX_ENTRIES}"] += len(items[MAX_ENTRIES:])
    entries: dict[tuple[str, str], Entry] = {}
    for item in items[:MAX_ENTRIES]:
        try:
            entry = _entry(item, base)
        except PerDucerError:
            left_out["with too much or too tangled HTML"] += 1
            continue
        if not entry.title:
            left_out["without text"] += 1
        elif entries.setdefault((entry.key, entry.digest), entry) is not entry:
            left_out["repeated"] += 1
    return list(entries.values()), fault


def plain(text: str) -> str:
    return re.sub(r"[\0-\x08\x0e-\x1f]", "", as_plain_text(text, source="It")).strip()


def fitted(text: str) -> str:
    """As many of its paragraphs as the service takes. Any "<" in it is no longer markup."""
    size = min(MAX_CHARACTERS, len(text) * MAX_WORDS // max(_words(text), 1))
    while text := _cut(text, size):
        with suppress(PerDucerError):
            article_text(text.replace("<", "("))
            break
        size = len(text) * 4 // 5
    return text


def _entry(item: Any, base: str) -> Entry:
    # A detail's own value can be that of a deeper element, such as an author's job title.
    given = {
        name: {**item.get(f"{name}_detail", {}), "value": item.get(name, "")} for name in ("title", "summary")
    }
    title = _text(given["title"], is_title=True)
    description = _READ_ON.sub("", _text(given["summary"])).strip()
    text = max([description, *map(_text, item.get("content", []))], key=len)
    text, goes_on = _READ_ON.subn("", text)
    is_whole = not goes_on and (text != description or not title or _words(text) > _WHOLE_WORDS)
    if title := " ".join(title.split()):
        title = _shortened(title, _TITLE)
    else:
        title = _shortened(" ".join(text.partition("\n\n")[0].split()), _OPENING)
    url = _link(item, base)
    said = _COUNTS.sub("", f"{title}\n{description}\n{text}")
    key = item.get("id") or url or said
    dates = _time(item, "published"), _time(item, "updated")
    return Entry(key, digest(said, url)[:16], title, text, is_whole, description, url, *dates)


def _text(detail: Any, *, is_title: bool = False) -> str:
    """Feeds mislabel their text, so a closing tag is trusted above the label."""
    value, kind = detail["value"], detail.get("type", "")
    if not re.match("text/|application/xhtml", kind):
        return ""
    if (is_title or kind == "text/plain") and "</" not in html.unescape(value):
        value = re.sub("<|&lt;" if kind == "text/plain" else "&lt;", _LESS_THAN, value)
    return plain(value).replace(_LESS_THAN, "<")


def _link(item: Any, base: str) -> str | None:
    link = item.get("link", "")
    is_guid = link == item.get("id") and not item.get("links")  # Only a whole address then counts.
    with suppress(ValueError):
        link = re.sub(r"^(\w+://)[^/?#]*@", r"\1", urljoin(base, link) if link and not is_guid else link)
        link = re.sub(r"(?<=[?&])utm_\w+=[^&#]*&?", "", link)  # Feeds differ in these.
        link = re.sub(r"[?&]+(?=#|$)", "", link)
        return ArticleRequest(title="-", body="", url=link).url
    return None


def _time(item: Any, name: str) -> float | None:
    with suppress(KeyError, TypeError, ValueError):
        return known_time(calendar.timegm(dict(item)[f"{name}_parsed"]))
    return None


def _xml_in(charset: str) -> dict[str, str]:
    return {"content-type": f"application/xml; charset={charset}"}


def _words(text: str) -> int:
    return len(spaced(text).split())


def _cut(text: str, size: int) -> str:
    """At a paragraph's end, or else a sentence's or a word's, if that keeps at least half."""
    ends = (text.rfind(gap, size // 2, size) + 1 for gap in ("\n", ". ", "。", " "))
    return text if len(text) <= size else text[: next(filter(None, ends), size)].rstrip()


def _shortened(line: str, size: int) -> str:
    return line if len(line) <= size else re.sub(r"(?<![.。…])$", "…", _cut(line, size - 1))
