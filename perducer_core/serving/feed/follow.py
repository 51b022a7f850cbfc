"""The process that keeps up with RSS and Atom feeds."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock

import httpx2
import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.core.hashing import digest
from perducer_core.serving.feed.articles import WANTED, Refusal, put_article
from perducer_core.serving.feed.database import FAULTS, Database, cause
from perducer_core.serving.feed.entries import Entry, fitted, plain, read_entries
from perducer_core.serving.feed.fetching import SECONDS, check_addresses, decoded, fetch, host_of, link_host
from perducer_core.serving.feed.options import join_server
from perducer_core.serving.feed.schema import ARTICLES, FOLLOWED

logger = logging.getLogger("perducer")

MAX_FETCHES = 20  # for a feed in a poll. None is begun over SECONDS after the feed.
_TRIES = 3  # for a page, each in another poll
_THREADS = 16
_CONDITIONS = {b"etag": b"If-None-Match", b"last-modified": b"If-Modified-Since"}
_STORED = sa.select(*ARTICLES.c["doc_id", "entry", "title", "url", "published"])


@dataclass
class _Source:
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


@dataclass
class _Poll:
    """One reading of one feed."""

    deadline: float  # for beginning a page
    pages: int  # that may still be fetched
    left_out: Counter[str]  # entries, by reason
    stored: Counter[str] = field(default_factory=Counter)  # entries, by kind
    is_done: bool = True  # whether nothing is left for the next poll


class Follower:
    def __init__(self, database: Database, urls: Sequence[str], *, hosts: Sequence[str] = ()) -> None:
        check_addresses(urls, hosts)
        self._database = database
        self._feeds = {feed.name: feed for feed in map(_Source, map(httpx2.URL, urls))}
        self._hosts = {host_of(httpx2.URL(each)) for each in (*urls, *(f"http://{host}" for host in hosts))}
        self._storing = Lock()

    def poll(self) -> None:
        """Look once at each feed that is not being left to rest. Only the database's faults are raised."""
        self._database.change(FOLLOWED.delete().where(FOLLOWED.c.feed.not_in(self._feeds)))
        with ThreadPoolExecutor(_THREADS) as pool:
            for each in [pool.submit(self._poll, feed) for feed in self._feeds.values()]:
                each.result()

    def _poll(self, feed: _Source) -> None:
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
                level = logging.WARNING if error else logging.INFO
                logger.log(level, "%s: %s", feed.name, error or "It is well again.")
                feed.error = error
        values = {"checked": feed.checked, "error": feed.error or None}
        new = self._database.insert(FOLLOWED).values(feed=feed.name, **values)
        self._database.change(new.on_conflict_do_update(index_elements=["feed"], set_=values))

    def _read(self, feed: _Source) -> None:
        response, data = asyncio.run(fetch(feed.url, self._hosts, feed.conditions))
        if response.status_code == 304:
            return
        feed.conditions, left_out = {}, Counter[str]()
        base = str(response.url.copy_with(userinfo=b"", query=None, fragment=None))
        entries, feed.fault = read_entries(data, left_out, charset=response.charset_encoding, base=base)
        poll = _Poll(time.time() + SECONDS, MAX_FETCHES, left_out)
        for entry, doc_id, before in self._identified(feed, entries):
            if not before and (other := self._elsewhere(feed, entry)):
                self._share(feed, poll, entry, other)
            else:
                self._take(feed, poll, entry, doc_id, before)
        if poll.is_done:
            sent = ((name.lower(), value) for name, value in response.headers.raw)
            feed.conditions = {_CONDITIONS[name]: value for name, value in sent if name in _CONDITIONS}
        tally = "".join(f" Left out: {count:,} {reason}." for reason, count in (+left_out).items())
        if poll.stored or tally != feed.tally:
            counts = ", ".join(f"{count:,} {kind}" for kind, count in poll.stored.items())
            logger.info("%s: Stored %s.%s", feed.name, counts or "nothing", tally)
            feed.tally = tally

    def _take(self, feed: _Source, poll: _Poll, entry: Entry, doc_id: str, before: sa.Row | None) -> None:
        """Store a new or changed entry, with its page's text if it needs that.

        An article's `entry` holds its version, the tries left for its page, and whether its body is whole.
        """
        host = link_host(entry.url)
        has_page = not entry.is_whole and host in self._hosts
        changed = max(entry.updated or 0, entry.published or 0)
        version = f"{entry.digest}-{changed:.0f}" if has_page else entry.digest
        was, left, was_whole = before.entry.split() if before and before.entry else ("", "0", "0")
        if was == version and left == "0":
            return
        tries = int(left) if was == version else _TRIES if has_page else 0
        page, kept = "", ""
        if has_page and was_whole == "1":
            kept = self._database.scalar(sa.select(ARTICLES.c.body).filter_by(doc_id=doc_id)) or ""
        if has_page and poll.pages and feed.pages_due <= time.time() < poll.deadline:
            poll.pages, tries = poll.pages - 1, tries - 1
            try:
                page, tries = self._page(entry, kept), 0
            except PerDucerError as error:
                feed.fault = feed.fault or f"An entry's page was not read. {error}"
                feed.pages_due = getattr(error, "until", 0)
            if not tries:  # A page that is gone or has shrunk may have been taken down.
                kept = ""
        elif was == version:
            poll.is_done = False
            return
        is_whole = bool(page or kept or entry.is_whole)
        body = kept or fitted(page or entry.text) or entry.title
        try:
            with self._storing:  # Another feed may have brought it meanwhile.
                if not before and self._elsewhere(feed, entry):
                    poll.left_out["already stored"] += 1
                    return
                published = entry.published if before else entry.date
                self._put(doc_id, entry, body, published, f"{version} {tries} {is_whole:d}")
        except Refusal:
            poll.left_out["for a later poll"] += 1
            feed.fault = "Too many articles are waiting, so its new ones wait too. Check the worker."
            poll.is_done, poll.pages = False, 0
            return
        needs = f" (its page needs --allow-host {host})" if host and not has_page else ""
        poll.stored["whole" if is_whole else f"as the feed's summary{needs}"] += 1
        poll.is_done &= not tries

    def _share(self, feed: _Source, poll: _Poll, entry: Entry, other: sa.Row) -> None:
        """Either feed may correct a story that both carry, since the first may have dropped it by then."""
        if feed.shared.setdefault(other.doc_id, entry.digest) == entry.digest:
            poll.left_out["already stored"] += 1
        else:
            feed.shared[other.doc_id] = entry.digest
            self._put(other.doc_id, entry, fitted(entry.text) or entry.title, None, other.entry or "- 0 0")
            poll.stored["corrected"] += 1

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

    def _identified(self, feed: _Source, entries: list[Entry]) -> Iterator[tuple[Entry, str, sa.Row | None]]:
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
        asked = ARTICLES.c.doc_id.in_({each for ids in choices.values() for each in ids})
        links = Counter(entry.url for entry in entries)
        linked = ARTICLES.c.url.in_([url for url, count in links.items() if url and count == 1])
        wanted = asked | (linked & ARTICLES.c.doc_id.startswith(feed.prefix))
        rows = {row.doc_id: row for row in self._database.rows(_STORED.where(wanted))}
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

    def _elsewhere(self, feed: _Source, entry: Entry) -> sa.Row | None:
        """The article that another feed gave with its link and title or date, or this one with all three."""
        if not entry.url:
            return None
        since = min(entry.date or time.time(), time.time()) - WANTED
        rows = self._database.rows(_STORED.where(ARTICLES.c.published > since, ARTICLES.c.url == entry.url))
        return next((x for x in rows if _agreement(entry, x) > 1 + x.doc_id.startswith(feed.prefix)), None)

    def _page(self, entry: Entry, kept: str) -> str:
        """Its text, unless it is not HTML, or has no more than the feed."""
        response, data = asyncio.run(fetch(httpx2.URL(entry.url or ""), self._hosts, {}, only="html"))
        text = plain(page := decoded(data, response.charset_encoding))
        if len(text) < len(kept) and "</html>" not in page.lower():
            raise PerDucerError("It breaks off. Tell its publisher if this lasts.")
        return text if len(text) >= len(entry.text) else ""


def _agreement(entry: Entry, row: sa.Row) -> int:
    return sum([entry.url == row.url, entry.title == row.title, entry.date == row.published])


def main() -> None:
    options = join_server(niceness=10)  # before the writer, so that downloads meet their deadline
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    logger.propagate = False
    follower = Follower(Database(options.url, migrate=False), options.follow, hosts=options.hosts)
    while True:
        try:
            follower.poll()
        except FAULTS as error:
            logger.error("The database failed the follower (%s).", cause(error))
        time.sleep(options.poll_seconds)


if __name__ == "__main__":
    with plain_errors():
        main()
