"""The process that keeps up with RSS and Atom feeds. It contacts only the hosts that the operator names."""

import asyncio
import json
import logging
import os
import sys
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cache
from threading import Lock

import httpx2
import sqlalchemy as sa
from bs4.dammit import UnicodeDammit

from perducer_core import __version__
from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.core.hashing import digest
from perducer_core.runtime.parallel import end_with
from perducer_core.serving.feed.articles import DAY, WANTED, Refusal, put_article
from perducer_core.serving.feed.database import FAULTS, Database, cause
from perducer_core.serving.feed.entries import Entry, fitted, plain, read_entries
from perducer_core.serving.feed.schema import ARTICLES, FOLLOWED

logger = logging.getLogger("perducer")
logging.getLogger("httpx2").setLevel(logging.WARNING)  # It would log whole addresses.

MAX_BYTES = 10_000_000  # of a feed or a page, unpacked
SECONDS = 20.0  # for a feed or a page, with its redirects. No page is begun later than this after its feed.
MAX_PAGES = 20  # for a feed in a poll
_TRIES = 3  # for a page, each in another poll
_REDIRECTS, _THREADS = 5, 16
_CONDITIONS = {b"etag": b"If-None-Match", b"last-modified": b"If-Modified-Since"}
_STORED = sa.select(*ARTICLES.c["doc_id", "entry", "title", "url", "published"])
_tls = cache(httpx2.create_ssl_context)


class _Unfetched(PerDucerError):
    def __init__(self, message: str, *, until: float = 0) -> None:
        super().__init__(message)
        self.until = until  # from Retry-After


@dataclass
class _Feed:
    url: httpx2.URL = field(repr=False)
    conditions: dict[bytes, bytes] = field(default_factory=dict)
    shared: dict[str, str] = field(default_factory=dict)  # its digests of other feeds' articles, by doc_id
    fault: str = ""  # in the copy that was last read
    error: str = ""
    tally: str = ""
    failures: int = 0  # in a row
    checked: float = 0
    due: float = 0
    pages_due: float = 0

    @property
    def prefix(self) -> str:
        """Of its articles' ids. A new password, or a move to https, does not change it."""
        return digest(_host(self.url), self.url.raw_path.decode())[:8]

    @property
    def name(self) -> str:
        path, _, query = self.url.raw_path.decode().partition("?")
        return f"{_host(self.url)}{path}" + (f" ({self.prefix})" if query else "")


class Follower:
    def __init__(self, database: Database, urls: Sequence[str], *, hosts: Sequence[str] = ()) -> None:
        check_addresses(urls, hosts)
        self._database = database
        self._feeds = {feed.name: feed for feed in map(_Feed, map(httpx2.URL, urls))}
        self._hosts = {_host(httpx2.URL(each)) for each in (*urls, *(f"http://{host}" for host in hosts))}
        self._storing = Lock()

    def poll(self) -> None:
        """Look once at each feed that is not being left to rest. Only the database's faults are raised."""
        with self._database.write() as connection:
            connection.execute(FOLLOWED.delete().where(FOLLOWED.c.feed.not_in(self._feeds)))
        with ThreadPoolExecutor(_THREADS) as pool:
            for each in [pool.submit(self._poll, feed) for feed in self._feeds.values()]:
                each.result()

    def _poll(self, feed: _Feed) -> None:
        if feed.due <= time.time():
            feed.checked = time.time()
            try:
                self._read(feed)
                error, feed.failures = feed.fault, 0
            except FAULTS:
                raise
            except Exception as fault:  # feedparser raises all kinds, and their words may quote an address.
                unread = f"It could not be read ({type(fault).__name__}). Check it with a feed validator."
                error = str(fault) if isinstance(fault, PerDucerError) else unread
                feed.failures += 1
                rest = min(30 * 2**feed.failures, 3600) if feed.failures > 2 else 0
                feed.due = max(time.time() + rest, getattr(fault, "until", 0))
            if error != feed.error:
                logger.log(
                    logging.WARNING if error else logging.INFO,
                    "%s: %s",
                    feed.name,
                    error or "It is well again.",
                )
                feed.error = error
        values = {"checked": feed.checked, "error": feed.error or None}
        new = self._database.insert(FOLLOWED).values(feed=feed.name, **values)
        with self._database.write() as connection:
            connection.execute(new.on_conflict_do_update(index_elements=["feed"], set_=values))

    def _read(self, feed: _Feed) -> None:
        response, data = asyncio.run(_fetch(feed.url, self._hosts, feed.conditions))
        if response.status_code == 304:
            return
        feed.conditions, left_out = {}, Counter[str]()
        base = str(response.url.copy_with(userinfo=b"", query=None, fragment=None))
        entries, feed.fault = read_entries(data, left_out, charset=response.charset_encoding, base=base)
        stored, is_done = self._take(feed, entries, left_out)
        if is_done:
            sent = ((name.lower(), value) for name, value in response.headers.raw)
            feed.conditions = {_CONDITIONS[name]: value for name, value in sent if name in _CONDITIONS}
        tally = "".join(f" Left out: {count:,} {reason}." for reason, count in (+left_out).items())
        if stored or tally != feed.tally:
            counts = ", ".join(f"{count:,} {kind}" for kind, count in stored.items())
            logger.info("%s: Stored %s.%s", feed.name, counts or "nothing", tally)
            feed.tally = tally

    def _take(self, feed: _Feed, entries: list[Entry], left_out: Counter[str]) -> tuple[Counter[str], bool]:
        """How many were stored, by kind, and whether nothing is left for the next poll.

        An article's `entry` holds its digest and date of change, the tries left for its page, and whether
        its body is whole.
        """
        stored, is_done = Counter[str](), True
        pages, deadline = MAX_PAGES, time.time() + SECONDS
        for entry, doc_id, before in self._identified(feed, entries):
            host = _link_host(entry.url)
            has_page = not entry.is_whole and host in self._hosts
            version = (
                f"{entry.digest}-{max(entry.updated or 0, entry.published or 0):.0f}"
                if has_page
                else entry.digest
            )
            was, left, was_whole = before.entry.split() if before and before.entry else ("", "0", "0")
            if was == version and left == "0":
                continue
            if not before and (other := self._elsewhere(feed, entry)):
                if feed.shared.setdefault(other.doc_id, entry.digest) == entry.digest:
                    left_out["already stored"] += 1
                else:  # The feed that brought it may have dropped it before this correction.
                    feed.shared[other.doc_id] = entry.digest
                    self._put(
                        other.doc_id, entry, fitted(entry.text) or entry.title, None, other.entry or "- 0 0"
                    )
                    stored["corrected"] += 1
                continue
            tries, page = (int(left) if was == version else _TRIES if has_page else 0), ""
            kept = self._body(doc_id) if has_page and was_whole == "1" else ""
            if has_page and pages and feed.pages_due <= time.time() < deadline:
                pages, tries = pages - 1, tries - 1
                try:
                    page, tries = self._page(entry, kept), 0
                except PerDucerError as error:
                    feed.fault = feed.fault or f"An entry's page was not read. {error}"
                    feed.pages_due = getattr(error, "until", 0)
                kept = (
                    kept if tries else ""
                )  # Its page is gone or has shrunk, and so may have been taken down.
            elif was == version:
                is_done = False
                continue
            is_whole = bool(page or kept or entry.is_whole)
            body = kept if kept and not page else fitted(page or entry.text) or entry.title
            try:
                with self._storing:  # Another feed may have brought it meanwhile.
                    if not before and self._elsewhere(feed, entry):
                        left_out["already stored"] += 1
                        continue
                    published = entry.published if before else entry.date
                    self._put(doc_id, entry, body, published, f"{version} {tries} {is_whole:d}")
            except Refusal:
                left_out["for a later poll"] += 1
                feed.fault = "Too many articles are waiting, so its new ones wait too. Check the worker."
                is_done, pages = False, 0
                continue
            needs = f" (its page needs --allow-host {host})" if host and not has_page else ""
            stored["whole" if is_whole else f"as the feed's summary{needs}"] += 1
            is_done &= not tries
        return stored, is_done

    def _put(self, doc_id: str, entry: Entry, body: str, published: float | None, state: str) -> None:
        put_article(
            self._database,
            doc_id,
            title=entry.title,
            body=body,
            url=entry.url,
            published=published,
            summary=entry.summary(body),
            entry=state,
        )

    def _identified(self, feed: _Feed, entries: list[Entry]) -> Iterator[tuple[Entry, str, sa.Row | None]]:
        """Each with its doc_id, and its row if it has one.

        Of entries that share a key, all but the first to arrive get ids from more of their fields. They keep
        those when the others have left the feed. An entry with a new key is its link's earlier article, if no
        other entry is.
        """
        choices = {
            entry: [
                f"{feed.prefix}-{digest(entry.key, *more)[:16]}"
                for more in ([], [entry.url, entry.published], [entry.digest])
            ]
            for entry in entries
        }
        with self._database.read() as connection:
            asked = ARTICLES.c.doc_id.in_({each for ids in choices.values() for each in ids})
            links = Counter(entry.url for entry in entries)
            linked = ARTICLES.c.url.in_([url for url, count in links.items() if url and count == 1])
            wanted = asked | (linked & ARTICLES.c.doc_id.startswith(feed.prefix))
            rows = {row.doc_id: row for row in connection.execute(_STORED.where(wanted))}
        taken, sharing, own = set(rows), Counter(entry.key for entry in entries), {}
        for is_exact in (True, False):  # Unchanged entries choose first.
            for entry, ids in choices.items():
                for row in (rows[each] for each in reversed(ids) if each in rows and entry not in own):
                    is_alike = sharing[entry.key] == 1 or _agreement(entry, row) > 1
                    if (row.entry or "").startswith(entry.digest) if is_exact else is_alike:
                        own[entry] = rows.pop(row.doc_id)
        by_link = {row.url: row for row in rows.values() if row.url and links[row.url] == 1}
        for entry, ids in choices.items():
            if entry not in own and (earlier := by_link.get(entry.url)) and _agreement(entry, earlier) > 1:
                own[entry] = earlier
            doc_id = own[entry].doc_id if entry in own else next((x for x in ids if x not in taken), ids[-1])
            taken.add(doc_id)
            yield entry, doc_id, own.get(entry)

    def _elsewhere(self, feed: _Feed, entry: Entry) -> sa.Row | None:
        """The article that another feed gave with its link and title or date, or this one with all three."""
        if not entry.url:
            return None
        since = min(entry.date or time.time(), time.time()) - WANTED
        with self._database.read() as connection:
            rows = connection.execute(
                _STORED.where(ARTICLES.c.published > since, ARTICLES.c.url == entry.url)
            ).all()
        return next((x for x in rows if _agreement(entry, x) > 1 + x.doc_id.startswith(feed.prefix)), None)

    def _body(self, doc_id: str) -> str:
        with self._database.read() as connection:
            return connection.scalar(sa.select(ARTICLES.c.body).filter_by(doc_id=doc_id)) or ""

    def _page(self, entry: Entry, kept: str) -> str:
        """Its text, unless it is not HTML, or has no more than the feed."""
        response, data = asyncio.run(_fetch(httpx2.URL(entry.url or ""), self._hosts, {}, only="html"))
        declared = list(filter(None, [response.charset_encoding]))
        page = UnicodeDammit(data, declared, is_html=True).unicode_markup or ""
        text = plain(page)
        if len(text) < len(kept) and "</html>" not in page.lower():
            raise PerDucerError("It breaks off. Tell its publisher if this lasts.")
        return text if len(text) >= len(entry.text) else ""


def _agreement(entry: Entry, row: sa.Row) -> int:
    return sum([entry.url == row.url, entry.title == row.title, entry.date == row.published])


async def _fetch(
    url: httpx2.URL, hosts: Collection[str], conditions: dict[bytes, bytes], *, only: str = ""
) -> tuple[httpx2.Response, bytes]:
    """The body is empty if its type lacks `only`. This is asynchronous so that one deadline covers it all."""
    client = httpx2.AsyncClient(
        headers={"User-Agent": f"PerDucer/{__version__}"}, verify=_tls(), timeout=None
    )
    try:
        async with asyncio.timeout(SECONDS), client:
            request = client.build_request("GET", url, headers=conditions)
            for _ in range(_REDIRECTS + 1):
                if (host := _host(request.url)) not in hosts:
                    raise _Unfetched(
                        f"It redirects to {host:.300}. To allow that, give --allow-host {host:.300}."
                    )
                async with aclosing(await client.send(request, stream=True)) as response:
                    if not response.next_request:
                        return response, await _content(response, only)
                    request = response.next_request
            raise _Unfetched(f"It redirects over {_REDIRECTS} times. Check the address.")
    except TimeoutError:
        raise _Unfetched(f"It took over {SECONDS:g} seconds. Check that the site is up.") from None
    except httpx2.ConnectError as error:
        raise _Unfetched(
            f"It cannot be reached ({error}). Check the address, and that the site is up."
        ) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, OverflowError, ValueError) as error:
        raise _Unfetched(
            f"Its answer was broken ({type(error).__name__}). Check that the site is up."
        ) from None


async def _content(response: httpx2.Response, only: str) -> bytes:
    if (status := response.status_code) not in (200, 304):
        until, after = 0.0, response.headers.get("Retry-After", "")
        with suppress(ValueError, OverflowError):
            until = (
                time.time() + int(after) if after.isdecimal() else parsedate_to_datetime(after).timestamp()
            )
        fix = (
            "It is asked again later."
            if status == 429 or status >= 500
            else "Check the address and any password."
        )
        said = f"{status} {httpx2.codes.get_reason_phrase(status)}".strip()
        raise _Unfetched(f"The site answers {said}. {fix}", until=min(until, time.time() + DAY))
    data = bytearray()
    if only in response.headers.get("Content-Type", "").lower():
        async for chunk in response.aiter_bytes():
            data += chunk
            if len(data) > MAX_BYTES:
                raise _Unfetched(f"It is over {MAX_BYTES / 1e6:g} MB. Ask its publisher for a shorter one.")
    return bytes(data)


def _host(url: httpx2.URL) -> str:
    host = url.netloc.decode()
    return host.rpartition(":")[0] if url.port in (80, 443) else host


def _link_host(address: str | None) -> str | None:
    with suppress(httpx2.InvalidURL, ValueError):
        url = httpx2.URL(address or "")
        if url.scheme in ("http", "https") and url.host and (url.port or 0) in range(2**16):
            return _host(url)
    return None


def check_addresses(urls: Sequence[str], hosts: Sequence[str]) -> None:
    """A faulty one is named by its place, since it may hold a secret."""
    for place, url in enumerate(urls, 1):
        if not _link_host(url) or "%" in httpx2.URL(url).host:
            raise PerDucerError(
                f"--follow number {place} is not a web address. Give one like https://example.org/feed.xml, "
                "with any / ? or # in its password percent-encoded."
            )
    for place, host in enumerate(hosts, 1):
        if not _link_host(f"http://{host}") or set(host) & set("/@?#*, "):
            raise PerDucerError(
                f"--allow-host number {place} is not a host. Give one like example.org or example.org:8080."
            )


def main() -> None:
    """The server starts this, and gives its settings on stdin, where `ps` cannot show a password."""
    given = json.load(sys.stdin)
    end_with(given["server"])
    if hasattr(os, "nice"):
        os.nice(10)  # before the worker, so that downloads meet their deadline while it is busy
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    logger.propagate = False
    follower = Follower(Database(given["url"], migrate=False), given["follow"], hosts=given["hosts"])
    while True:
        try:
            follower.poll()
        except FAULTS as error:
            logger.error("The database failed the follower (%s).", cause(error))
        time.sleep(given["seconds"])


if __name__ == "__main__":
    with plain_errors():
        main()
