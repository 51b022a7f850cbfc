import gzip
import logging
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace
from xml.sax.saxutils import escape

import httpx2
import pytest
import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.ids import id_fault
from perducer_core.serving.feed import articles, entries, fetching, follow
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.fetching import check_addresses
from perducer_core.serving.feed.follow import Follower
from perducer_core.serving.feed.options import Options
from perducer_core.serving.feed.requests import article_text
from perducer_core.serving.feed.schema import ARTICLES, FOLLOWED

STORY = [
    f"The Harwick mill will close in May, its owner told the {n} workers on Monday." for n in range(20, 26)
]
BODY, HTML = "\n\n".join(STORY), "".join(f"<p>{each}</p>" for each in STORY)
PAGE = f"<!doctype html><html><body><nav>Home</nav><article>{HTML}</article></body></html>"
IS_HTML = {"Content-Type": "text/html"}
MAY, JUNE = "Wed, 01 May 2024 00:00:00 GMT", "Sat, 01 Jun 2024 00:00:00 GMT"


def item(title="Mill to close", *, content=None, **fields):
    fields = {"title": title, "content:encoded": content, **fields}
    return f"<item>{''.join(f'<{k}>{escape(v)}</{k}>' for k, v in fields.items() if v)}</item>"


def rss(*items):
    spaces = (
        'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/"'
    )
    return f'<rss version="2.0" {spaces}><channel>{"".join(items)}</channel></rss>'


def atom(entry):
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>tag:a,2024:1</id>{entry}</entry></feed>'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        site.asked.append((self.path, self.headers))
        answer = site.pages.get(self.path.partition("?")[0], (404, {}, ""))
        with suppress(ConnectionError):
            if callable(answer):
                answer(self)
                return
            status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
            if "ETag" in headers and headers["ETag"] == self.headers["If-None-Match"]:
                status, body = 304, ""
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Start a site. Its `pages` are bodies, (status, headers, body), or functions of the handler."""
    monkeypatch.setenv("no_proxy", "*")
    send, hosts, strays = httpx2.AsyncHTTPTransport.handle_async_request, set(), []

    async def only_to_these(self, request):
        if request.url.netloc.decode() not in hosts:
            strays.append(request.url)
            raise httpx2.ConnectError("not a test's server")
        return await send(self, request)

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", only_to_these)
    with ExitStack() as stack:

        def start():
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            hosts.add(host := f"127.0.0.1:{server.server_port}")
            server.site = SimpleNamespace(host=host, url=f"http://{host}", pages={}, asked=[], server=server)
            Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server.site

        yield start
    assert not strays


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def database(sqlite, caplog):
    caplog.set_level(logging.INFO)
    yield (database := Database(sqlite, create=True))
    database.close()


@pytest.fixture
def poll(database, site):
    """Publish this at /feed and poll it. The articles come back by title."""
    follower = Follower(database, [f"{site.url}/feed"])

    def run(feed=None):
        site.pages["/feed"] = site.pages["/feed"] if feed is None else feed
        follower.poll()
        return stored(database)

    return run


def rows(database, table):
    return database.rows(sa.select(table))


def stored(database):
    found = rows(database, ARTICLES)
    assert len(found) == len({row.title for row in found})
    return {row.title: row for row in found}


def error(database):
    (row,) = rows(database, FOLLOWED)
    return row.error


def paths(site):
    return [path for path, _ in site.asked]


def test_an_entry_becomes_an_article_and_is_corrected_in_place(url, site):
    database = Database(url, create=True)
    fields = {"guid": "1", "link": "/mill", "description": "Jobs <b>go</b>.", "pubDate": MAY, "content": HTML}
    site.pages["/feed"] = rss(item(**fields))
    Follower(database, [f"{site.url}/feed", f"{site.url}/gone"]).poll()
    (first,) = rows(database, ARTICLES)
    assert (first.title, first.body, first.summary) == ("Mill to close", BODY, "Jobs go.")
    assert (first.url, first.published) == (f"{site.url}/mill", 1714521600)
    assert re.fullmatch("[a-f0-9-]{25}", first.doc_id) and not id_fault(first.doc_id)
    assert site.asked[0][1]["User-Agent"].startswith("PerDucer/")

    for change in (
        {"title": "Mill to stay"},
        {"content": f"{HTML}<p>Not so.</p>"},
        {"description": ""},
        {"link": "/b"},
    ):
        site.pages["/feed"] = rss(item(**(fields := fields | change)))
        Follower(database, [f"{site.url}/feed"]).poll()
    (last,) = rows(database, ARTICLES)
    assert (last.doc_id, last.title, last.body) == (first.doc_id, "Mill to stay", f"{BODY}\n\nNot so.")
    assert (last.summary, last.url) == ("", f"{site.url}/b")
    assert [(row.feed, row.error) for row in rows(database, FOLLOWED)] == [(f"{site.host}/feed", None)]
    database.close()


def test_noise_is_no_correction_even_after_a_restart(poll, database, site, monkeypatch):
    def feed(n):
        noise = f'<img src="/pixel?{n}"><p><a href="/c">{n} comments</a></p>'
        return rss(item(link="http://news.example/a", content=HTML + noise, comments=str(n)))

    before = poll(feed(1))
    site.pages["/feed"] = feed(12)
    monkeypatch.setattr(follow, "put_article", None)
    Follower(database, [f"{site.url}/feed"]).poll()
    assert (stored(database), error(database)) == (before, None)


def test_a_withdrawn_article_stays_so(poll, database):
    poll(rss(item(guid="1")))
    database.change(ARTICLES.update().values(withdrawn=True))
    assert poll(rss(item("Corrected", guid="1")))["Corrected"].withdrawn


def test_requests_are_conditional_only_once_all_is_stored(poll, database, site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(articles, "MAX_WAITING", 1)
        feed = rss(item("Old", pubDate=MAY), item("New", pubDate=JUNE))
        assert list(poll((200, {"ETag": '"é"', "Last-Modified": JUNE}, feed))) == ["New"]
        assert "Too many articles are waiting" in error(database)
    assert len(poll()) == len(poll()) == 2 and error(database) is None
    sent = [(headers["If-None-Match"], headers["If-Modified-Since"]) for _, headers in site.asked]
    assert sent == [(None, None), (None, None), ('"é"', JUNE)]


@pytest.mark.parametrize(
    ("feed", "title"),
    [
        (rss(item("<b>Fish</b> &amp; chips")), "Fish & chips"),
        (rss(item("Why <br> is bad, and 1 < 2")), "Why <br> is bad, and 1 < 2"),
        (rss(item("It&#8217;s R&D\n time")), "It’s R&D time"),
        (
            atom('<title type="html">The &lt;i&gt;new&lt;/i&gt; Vec&amp;lt;T&amp;gt;</title>'),
            "The new Vec<T>",
        ),
        (atom('<title type="html">The &amp;lt;br&amp;gt; tag</title>'), "The <br> tag"),
        (
            atom('<title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">A <b>b</b></div></title>'),
            "A b",
        ),
        (rss(item("", description="<p>Good morning!</p><p>More.</p>")), "Good morning!"),
        (rss(item("", description="word " * 30)), "word " * 14 + "word…"),
        (rss("<item><title>Mill</title><source/><author><title>Editor</title></author></item>"), "Mill"),
        (rss(item("long " * 200)), "long " * 98 + "long…"),
        (f'<?xml version="1.0" encoding="gb2312"?>{rss(item("工厂关闭"))}'.encode("gb2312"), "工厂关闭"),
        (rss(item("Café")).encode("utf-16"), "Café"),
        ((200, {"Content-Type": "text/xml; charset=koi8-r"}, rss(item("Завод")).encode("koi8-r")), "Завод"),
    ],
    ids=lambda value: ascii(value)[-20:],
)
def test_titles_are_plain_text(poll, database, feed, title):
    assert (list(poll(feed)), error(database)) == ([title], None)


@pytest.mark.parametrize(
    ("entry", "body", "summary"),
    [
        (item(), "Mill to close", ""),
        (item(description="Jobs go."), "Jobs go.", "Jobs go."),
        (item(description="<p>Jobs go.</p><p>Continue reading...</p>"), "Jobs go.", "Jobs go."),
        (item("", description="Jobs go."), "Jobs go.", ""),
        (item(description=HTML * 2), f"{BODY}\n\n{BODY}", ""),
        (item(description=f"{STORY[0][:60]} […]", content=HTML), BODY, ""),
        (item(description="Go.", **{"media:description": "A picture of the mill"}), "Go.", "Go."),
        (item(content="<p>Use <code>&lt;b&gt;a&lt;/b&gt;</code>.</p>"), "Use <b>a</b>.", ""),
    ],
    ids=["title", "teaser", "read on", "untitled", "whole", "excerpt", "caption", "code"],
)
def test_body_and_summary(poll, entry, body, summary):
    (row,) = poll(rss(entry)).values()
    assert (row.body, row.summary) == (body, summary)


def test_only_web_addresses_are_links(poll):
    links = ["javascript:alert(1)", "http://[bad", "http://ann:pw@news.example/a"]
    found = poll(rss(item("guid", guid="7"), *(item(str(n), link=each) for n, each in enumerate(links))))
    assert [found[each].url for each in ("guid", *"012")] == [None, None, None, "http://news.example/a"]


def test_a_later_update_does_not_make_an_article_new(poll):
    for month in "56":
        found = poll(atom(f"<title>{month}</title><updated>2024-0{month}-01T00:00:00Z</updated>"))
        assert found[month].published == 1714521600


def test_a_long_article_is_cut_at_a_paragraph(poll):
    (row,) = poll(rss(item(content=HTML * 1000))).values()
    assert row.body.endswith("Monday.") and len(article_text(row.body).split()) > 7000


def test_what_is_left_out_is_counted(poll, monkeypatch, caplog):
    monkeypatch.setattr(entries, "MAX_ENTRIES", 4)
    new = [{"title": "New"}, {"title": "New"}, {"title": ""}, {"content": "<div>" * 900 + "</div>"}]
    assert list(poll(rss(item("Old", pubDate=MAY), *(item(**each, pubDate=JUNE) for each in new)))) == ["New"]
    poll()
    for reason in (
        "older than the newest 4",
        "repeated",
        "without text",
        "with too much or too tangled HTML",
    ):
        assert caplog.text.count(f"Left out: 1 {reason}.") == 1


@pytest.mark.parametrize("shared", [{"guid": "1"}, {"link": "http://news.example/"}])
def test_entries_that_share_a_key_keep_their_own_articles(poll, shared):
    def entry(title, day):
        return item(title, pubDate=f"0{day} May 2024 00:00:00 GMT", **shared)

    a = poll(rss(entry("A", 1)))["A"].doc_id
    b = poll(rss(entry("B", 2), entry("A", 1)))["B"].doc_id
    poll(rss(entry("B", 2), entry("A2", 1)))
    poll(rss(entry("B2", 2)))
    found = poll(rss(entry("C", 3), entry("B2", 2)))
    assert (set(found), found["A2"].doc_id, found["B2"].doc_id) == ({"A2", "B2", "C"}, a, b)


def test_two_feeds_share_a_story_but_not_their_guids(database, site):
    follower = Follower(database, [f"{site.url}/a", f"{site.url}/b"])
    for name in "ab":
        both = item(guid="http://news.example/mill", description=f"As {name} has it.")
        site.pages[f"/{name}"] = rss(item(name, guid="1"), both)
    for _ in range(2):
        follower.poll()
    assert {title: row.revision for title, row in stored(database).items()} == {
        "a": 1,
        "b": 1,
        "Mill to close": 1,
    }


def test_the_page_gives_the_body_and_its_failure_does_not_take_it_back(poll, database, site):
    def feed(title):
        return rss(item(title, link="/mill", description="Jobs go."))

    page = PAGE.replace("Harwick", "Харвик").replace("<nav>", f"<script>{'x;' * 150_000}</script><nav>")
    site.pages["/mill"] = (200, {"Content-Type": "text/html; charset=cp1251"}, page.encode("cp1251"))
    poll(feed("A"))
    body = BODY.replace("Harwick", "Харвик")
    assert (poll()["A"].body, poll()["A"].summary, paths(site).count("/mill")) == (body, "Jobs go.", 1)
    for title, answer in {"B": (500, {}, ""), "C": (200, IS_HTML, PAGE[:300])}.items():
        site.pages["/mill"] = answer
        assert poll(feed(title))[title].body == body and "page was not read" in error(database)
    site.pages["/mill"] = (200, IS_HTML, PAGE)
    assert (poll()["C"].body, error(database)) == (BODY, None)


@pytest.mark.parametrize(
    ("name", "encoding", "header", "meta"),
    [
        ("Харвик", "koi8-r", "; charset=koi8-r", '<meta charset="windows-1251">'),
        ("工場", "shift_jis", "", '<meta charset="shift_jis">'),
        ("Peña", "latin-1", "", '<meta http-equiv="Content-Type" content="text/html; charset=iso-8859-1">'),
        ("Peña", "utf-8", "; charset=no-such", ""),
        ("Peña", "utf-16", "", ""),
    ],
)
def test_a_page_is_read_in_its_own_encoding(poll, site, name, encoding, header, meta):
    page = PAGE.replace("Harwick", name).replace("<body>", f"<head>{meta}</head><body>")
    site.pages["/mill"] = (200, {"Content-Type": f"text/html{header}"}, page.encode(encoding))
    assert poll(rss(item(link="/mill")))["Mill to close"].body == BODY.replace("Harwick", name)


def test_a_page_that_is_taken_down_takes_its_body_along(poll, site):
    site.pages["/1"] = (200, IS_HTML, PAGE)
    fields = {"link": f"{site.url}/1", "guid": "1"}
    assert poll(rss(item(description="It closes.", **fields)))["Mill to close"].body == BODY
    site.pages["/1"] = (200, IS_HTML, PAGE.replace("May", "June"))
    assert "June" in poll(rss(item(description="It closes.", pubDate=JUNE, **fields)))["Mill to close"].body
    site.pages["/1"], notice = (
        (200, IS_HTML, "<html><p>Withdrawn.</p></html>"),
        "This story has been taken down.",
    )
    assert poll(rss(item(description=notice, **fields)))["Mill to close"].body == notice


def test_a_new_guid_on_the_same_link_is_the_same_article(poll, database):
    link = "https://news.example/mill"
    (first,) = poll(rss(item(guid="9#0", link=link, pubDate=MAY))).values()
    assert list(poll(rss(item("Mill to shrink", guid="9#1", link=link, pubDate=MAY)))) == ["Mill to shrink"]
    articles.withdraw(database, first.doc_id)
    (last,) = poll(rss(item("Mill to shrink", guid="9#2", link=link, pubDate=JUNE))).values()
    assert last.withdrawn


def test_either_feed_can_correct_a_story_that_both_carry(database, site):
    def publish(feed, title):
        site.pages[feed] = rss(item(title, link=f"https://news.example/1?utm_source={feed}", pubDate=MAY))

    publish("/a", "Bridge kills twelve")
    Follower(database, [f"{site.url}/a"]).poll()
    publish("/b", "Bridge kills twelve")
    (both := Follower(database, [f"{site.url}/a", f"{site.url}/b"])).poll()
    publish("/b", "Bridge kills two")
    for _ in range(2):
        both.poll()
        assert [(x.title, x.url) for x in stored(database).values()] == [
            ("Bridge kills two", "https://news.example/1")
        ]


def test_pages_are_bounded_and_given_up(poll, site, monkeypatch):
    monkeypatch.setattr(follow, "MAX_FETCHES", 2)
    site.pages |= {"/a": (200, IS_HTML, PAGE), "/pdf": (200, {"Content-Type": "application/pdf"}, BODY)}
    names = ["gone", "pdf", "a"]
    found = poll((200, {"ETag": "1"}, rss(*(item(x, link=f"/{x}", description="Jobs go.") for x in names))))
    assert len(found) == 3 and paths(site) == ["/feed", "/gone", "/pdf"]
    for _ in range(4):
        found = poll()
    assert [found[each].body for each in names] == ["Jobs go.", "Jobs go.", BODY]
    assert [paths(site).count(f"/{each}") for each in names] == [3, 1, 1]


def test_no_other_host_is_contacted_until_it_is_allowed(poll, database, site, serve, caplog):
    other = serve()
    other.pages["/mill"] = (200, IS_HTML, PAGE)
    site.pages["/hop"] = (302, {"Location": f"{other.url}/mill"}, "")
    poll((301, {"Location": "/hop"}, ""))
    assert f"--allow-host {other.host}" in error(database)
    poll(rss(item("Direct", link=f"{other.url}/mill"), item("Redirected", link="/hop")))
    assert not other.asked and f"needs --allow-host {other.host}" in caplog.text
    Follower(database, [f"{site.url}/feed"], hosts=[other.host]).poll()
    assert [row.body for row in stored(database).values()] == [BODY, BODY]


def test_default_ports_are_one_host():
    same = [
        "http://News.example/a",
        "https://news.example",
        "http://news.example:443",
        "https://a:b@news.example",
    ]
    assert {fetching.link_host(each) for each in same} == {"news.example"}
    assert fetching.link_host("https://news.example:8443") == "news.example:8443"


def test_secrets_go_only_to_their_host(database, site, serve, caplog):
    other, feed = serve(), rss(item(link="#top", content=HTML))
    site.pages = {
        "/a": (302, {"Location": "/b"}, ""),
        "/b": (302, {"Location": f"{other.url}/c"}, ""),
        "/d": feed,
    }
    other.pages["/c"] = rss()
    ends = ["a?key=secret", "d?key=secret", "gone?key=secret", "gone?key=secret2"]
    Follower(database, [f"http://ann:secret@{site.host}/{each}" for each in ends], hosts=[other.host]).poll()
    assert all(headers["Authorization"] for _, headers in site.asked)
    assert [(path, headers["Authorization"]) for path, headers in other.asked] == [("/c", None)]
    assert len(followed := rows(database, FOLLOWED)) == 4
    assert "secret" not in f"{caplog.text}{followed}{[tuple(row) for row in rows(database, ARTICLES)]}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_entities_are_not_expanded(poll, serve, tmp_path, gap, encoding):
    other = serve()
    (file := tmp_path / "private").write_text("private")
    declared = [
        f'file SYSTEM "{file.as_uri()}"',
        f'web SYSTEM "{other.url}/a"',
        f'a "{"x" * 1000}"',
        'b "&a;&a;"',
    ]
    head = f'<!DOCTYPE rss SYSTEM "{other.url}/dtd" [{"".join(f"{gap}<!ENTITY {x}>" for x in declared)}]>'
    feed = rss("<item><title>Mill</title><description>&file; &web; &a; &b;</description></item>")
    body = poll(f'<?xml version="1.0"?>{gap}{head}{feed}'.encode(encoding))["Mill"].body
    assert len(body) < 30 and "private" not in body and not other.asked


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, {}, ""), "404 Not Found"),
        ((302, {"Location": "/feed"}, ""), "redirects over 5 times"),
        ((200, {"Content-Length": "9999"}, rss(item())), "answer was broken"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(20_000_000))), "over 10 MB"),
        (rss("<item/>" * 500_000), "over 500,000 tags"),
        (PAGE, "web page"),
        ('<?xml version="1.0"?><opml><body/></opml>', "OPML"),
        ('{"version": "https://jsonfeed.org/version/1", "items": ["<html>"]}', "JSON Feed"),
        ("", "neither RSS nor Atom"),
        (__file__, "neither RSS nor Atom"),
        (rss("<item><title>&#99999999999;</title></item>"), "could not be read"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_fault_is_reported_once_and_so_is_its_end(poll, database, caplog, answer, cause):
    assert not poll(answer) and not poll()
    assert cause in error(database) and caplog.text.count(cause) == 1
    assert poll(rss(item())) and error(database) is None and "well again" in caplog.text


def test_a_site_that_is_down(database, site):
    site.server.shutdown()
    site.server.server_close()
    Follower(database, [site.url]).poll()
    assert "cannot be reached" in error(database)


def test_a_malformed_feed_is_taken_and_still_reported_when_unchanged(poll, database):
    assert list(poll((200, {"ETag": "1"}, rss("<item><title>Fish & chips</title></item>")))) == [
        "Fish & chips"
    ]
    poll()
    assert "not well-formed" in error(database)


@pytest.mark.slow
def test_a_feed_cut_anywhere_changes_no_article(database, site):
    feed = rss(
        *(item(f"Café {n} — a", guid=n, description="Go.", content="<p>Tout a fermé.</p>") for n in "12")
    ).encode()
    for size in [len(feed), *range(feed.rindex(b"<item>"), len(feed))]:
        site.pages["/feed"] = feed[:size]
        Follower(database, [f"{site.url}/feed"]).poll()
    assert [(row.revision, row.body) for row in stored(database).values()] == [(1, "Tout a fermé.")] * 2
    assert "breaks off" in error(database)


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_feed_is_given_up(poll, database, monkeypatch, start):
    def drip(handler):
        handler.wfile.write(start)
        while handler.wfile.write(b"a"):
            time.sleep(0.02)

    monkeypatch.setattr(fetching, "SECONDS", 0.3)
    poll(drip)
    assert "took over 0.3 seconds" in error(database)


def test_a_slow_feed_holds_up_no_other(database, site):
    def wait(_):
        while not stored(database) and not over.wait(0.02):
            pass

    over, site.pages = Event(), {"/slow": wait, "/feed": rss(item())}
    Follower(database, [f"{site.url}/slow", f"{site.url}/feed"]).poll()
    over.set()
    assert stored(database) and "took over" not in str(rows(database, FOLLOWED))


@pytest.mark.parametrize(("after", "asked"), [("", 3), ("600", 1), ("date", 1)])
def test_a_failing_feed_is_left_to_rest(poll, site, monkeypatch, after, asked):
    later = time.time() + 700
    for _ in range(5):
        poll((503, {"Retry-After": formatdate(later - 100, usegmt=True) if after == "date" else after}, ""))
    assert len(site.asked) == asked
    monkeypatch.setattr(follow, "time", SimpleNamespace(time=lambda: later))
    assert poll(rss(item()))


@pytest.mark.parametrize(
    ("urls", "hosts"),
    [
        ([each], [])
        for each in (
            "a.example/secret",
            "file:///secret",
            "http://a:secret/@b",
            "http://a:99999",
            "http://a b",
        )
    ]
    + [([], [each]) for each in ("https://a.example", "*.example", "", "a:secret@b", "a:b")],
)
def test_faulty_addresses_are_refused_unquoted(urls, hosts):
    check_addresses(["https://ann:pw@bücher.example/a?b"], ["a.example", "a.example:8080", "[::1]:81"])
    with pytest.raises(PerDucerError, match="number 1 is not a") as raised:
        check_addresses(urls, hosts)
    assert "secret" not in str(raised.value)


@pytest.mark.slow
def test_the_process_outlasts_a_database_fault_and_loads_no_torch(database, sqlite, site):
    def rename(old, new):
        with database.write() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    site.pages = {"/feed": rss(item(link="/mill")), "/mill": (200, IS_HTML, PAGE)}
    options = Options(sqlite, follow=[f"{site.url}/feed"], poll_seconds=0.1)
    rename("followed", "away")
    command = [sys.executable, "-X", "importtime", "-m", follow.__name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.stdin.write(options.for_child())
            process.stdin.close()
            said = ""
            for line in process.stderr:
                if "database failed" in line and "database failed" not in said:
                    rename("away", "followed")
                said += line
                if "Stored" in line:
                    break
        finally:
            process.kill()
    assert "database failed" in said and "Stored 1 whole." in said and " torch\n" not in said


@pytest.mark.skipif(
    not os.environ.get("PERDUCER_FEEDS"), reason="PERDUCER_FEEDS names no folder of real feeds"
)
def test_real_feeds_are_followed_or_refused_with_their_cause(serve, tmp_path):
    """Ranchero-Software/RSParser's test resources are such a folder."""
    site, causes = serve(), {".html": "web page", ".json": "JSON Feed", ".opml": "OPML"}
    files = sorted(Path(os.environ["PERDUCER_FEEDS"]).iterdir())
    assert files
    for file in files:
        site.pages[f"/{file.name}"] = file.read_bytes()
        database = Database(str(tmp_path / f"{file.name}.db"), create=True)
        Follower(database, [f"{site.url}/{file.name}"]).poll()
        found = rows(database, ARTICLES)
        if file.suffix in causes:
            assert not found and causes[file.suffix] in error(database), file.name
        else:
            assert found and error(database) is None, file.name
        for row in found:
            assert row.title and row.body and not re.search(r"</\w+>|&#?\w+;|\ufffd", row.title + row.summary)
        Follower(database, [f"{site.url}/{file.name}"]).poll()
        assert rows(database, ARTICLES) == found, file.name
        database.close()
