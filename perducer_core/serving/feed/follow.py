"""The process that keeps up with RSS and Atom feeds."""

import asyncio
import json
import logging
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock

import httpx2
import sqlalchemy as sa
from bs4.dammit import UnicodeDammit

from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.core.hashing import digest
from perducer_core.runtime.parallel import end_with
from perducer_core.serving.feed.articles import WANTED, Refusal, put_article
from perducer_core.serving.feed.database import FAULTS, Database, cause
from perducer_core.serving.feed.entries import Entry, fitted, plain, read_entries
from perducer_core.serving.feed.fetching import SECONDS, check_addresses, fetch, host_of, link_host
from perducer_core.serving.feed.schema import ARTICLES, FOLLOWED

logger = logging.getLogger("perducer")

MAX_PAGES = 20  # for a feed in a poll. None is begun over SECONDS after the feed.
_TRIES = 3  # for a page, each in another poll
_THREADS = 16
_CONDITIONS = {b"etag": b"If-None-Match", b"last-modified": b"If-Modified-Since"}
_STORED = sa.select(*ARTICLES.c["doc_id", "entry", "title", "url", "published"])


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
        return digest(host_of(self.url), self.url.raw_path.decode())[:8]

    @property
    def name(self) -> str:
        path, _, query = self.url.raw_path.decode().partition("?")
        return f"{host_of(self.url)}{path}" + (f" ({self.prefix})" if query else "")


class Follower:
    def __init__(self, database: Database, urls: Sequence[str], *, hosts: Sequence[str] = ()) -> None:
        check_addresses(urls, hosts)
        self._database = database
        self._feeds = {feed.name: feed for feed in map(_Feed, map(httpx2.URL, urls))}
        self._hosts = {host_of(httpx2.URL(each)) for each in (*urls, *(f"http://{host}" for host in hosts))}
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
        response, data = asyncio.run(fetch(feed.url, self._hosts, feed.conditions))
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
            host = link_host(entry.url)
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
        response, data = asyncio.run(fetch(httpx2.URL(entry.url or ""), self._hosts, {}, only="html"))
        declared = list(filter(None, [response.charset_encoding]))
        page = UnicodeDammit(data, declared, is_html=True).unicode_markup or ""
        text = plain(page)
        if len(text) < len(kept) and "</html>" not in page.lower():
            raise PerDucerError("It breaks off. Tell its publisher if this lasts.")
        return text if len(text) >= len(entry.text) else ""


def _agreement(entry: Entry, row: sa.Row) -> int:
    return sum([entry.url == row.url, entry.title == row.title, entry.date == row.published])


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
