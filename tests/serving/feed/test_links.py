"""Readers' links, by HTTP, in feedparser and in Chromium."""

import re
import time
from urllib.parse import urljoin

import feedparser
import httpx2
import pytest
from playwright.sync_api import expect

from perducer_core.serving.feed import readers
from perducer_core.serving.feed.schema import EVENTS, EXPOSURES, READERS, TALLIES
from sample.screenshot import news_site
from tests import processes

pytestmark = pytest.mark.models

URL = "https://news.example/mill?a=1&b=%20"
MARKUP = '<script>document.title=1</script> & \x0b"]]>' + "long" * 20


@pytest.fixture
def linked(start, url, mill):
    service = start(url)
    service.put("mill", mill, url=URL)
    service.finish()
    service.link = service.call("PUT", "/links/ann")
    (service.go,) = (
        each.link for each in feedparser.parse(service.stranger.get(service.link["atom"]).content).entries
    )
    return service


def test_a_click_is_recorded_and_leads_to_the_stored_address_alone(linked):
    page = linked.stranger.get(linked.link["page"])
    assert urljoin(linked.link["page"], re.search('<h2.*href="(.*?)"', page.text)[1]) == linked.go
    answer = linked.stranger.get(linked.go + "?url=https://other.example")
    assert (answer.status_code, answer.headers["location"]) == (302, URL)
    for each in (page, answer):
        assert (each.headers["referrer-policy"], each.headers["cache-control"]) == ("no-referrer", "no-store")
    assert [(row.user_id, row.doc_id, row.action) for row in linked.rows(EVENTS)] == [
        ("ann", "mill", "click")
    ]
    assert [(row.arm, row.experiment) for row in linked.rows(EXPOSURES)] == [("personal", "")]
    assert "nothing new to read" in linked.stranger.get(linked.link["page"]).text
    linked.call("DELETE", "/articles/mill")
    assert linked.stranger.get(linked.go).status_code == 404


def test_polls_prefetches_and_robots_are_neither_skips_nor_clicks(linked):
    for address in (linked.link["page"], linked.go):
        assert linked.stranger.head(address).status_code in (200, 302)
        for header in (
            {"Sec-Purpose": "prefetch;prerender"},
            {"Purpose": "prefetch"},
            {"X-Moz": "prefetch"},
            {"Sec-Fetch-Dest": "empty"},
            {"User-Agent": "Mozilla/5.0 (compatible; Miniflux/2.2; +https://miniflux.app)"},
            {"User-Agent": "Slackbot-LinkExpanding 1.0"},
        ):
            assert linked.stranger.get(address, headers=header).status_code in (200, 302)
    assert linked.rows(EVENTS) == linked.rows(EXPOSURES) == linked.rows(TALLIES) == []


@pytest.mark.parametrize("ending", ["/links/ann", "/readers/ann"])
def test_a_link_ends_for_good(linked, ending):
    assert linked.call("PUT", "/links/ann") == linked.link
    (stored,) = linked.rows(READERS)
    linked.call("DELETE", ending)
    assert not readers.add_events(
        linked.database, [readers.NewEvent("ann", "mill", "click")], link=stored.link
    )
    assert linked.stranger.get(linked.call("PUT", "/links/ann")["page"]).status_code == 200
    for address in (*linked.link.values(), linked.go):
        assert linked.stranger.get(address).status_code == 404
    assert linked.rows(EVENTS) == []


def test_a_link_opens_nothing_but_itself(linked):
    page, token = linked.link["page"], linked.go.rpartition("/")[2]
    for address in (
        page[:-3],
        page + "x",
        f"/read/{token}",
        page.replace("/read/", "/go/"),
        "/read/",
        "/go/é",
    ):
        answer = linked.stranger.get(address)
        assert answer.status_code == 404 and "not whole" in answer.text
    secret = page.rpartition("/")[2]
    assert linked.stranger.get("/articles", headers={"Authorization": f"Bearer {secret}"}).status_code == 401
    assert linked.stranger.put("/links/bob").status_code == 401
    assert secret not in linked.go + linked.client.get("/metrics").text


def test_links_join_the_test_only_when_asked(start, mill):
    service = start(test_links=True)
    service.put("mill", mill, published="2020-01-01 00:00")  # It is not live, but nothing else is.
    service.finish()
    for user_id in "abcdefghi":
        assert "1 January 2020" in service.stranger.get(service.call("PUT", f"/links/{user_id}")["page"]).text
    found = {(row.experiment, row.arm) for row in service.rows(EXPOSURES)}
    assert found == {("default", arm) for arm in ("title", "random", "personal")}


def test_feedparser_reads_the_atom_feed_and_markup_stays_text(news, perducer):
    service = news()
    service.click("ann", "food 0", "food 1", "food 2")
    service.put(
        "odd", {"title": MARKUP, "body": "<p>The <code>&lt;b&gt;</code> tag & the rest are in it.</p>"}
    )
    service.finish()
    printed = perducer(
        "link", "ann", "--database", service.database.name, "--address", service.address
    ).stdout
    answer = service.stranger.get(printed.split()[3])
    feed = feedparser.parse(answer.content, response_headers=dict(answer.headers))
    assert (feed.bozo, feed.version, len({each.id for each in feed.entries})) == (False, "atom10", 20)
    assert all(each.updated_parsed and each.content for each in feed.entries)
    (odd,) = (each for each in feed.entries if each.title == " ".join(MARKUP.split()))
    assert "&lt;b&gt;" in odd.content[0].value
    assert any("<b>Also in this story</b>" in each.content[0].value for each in feed.entries)


@pytest.mark.slow
def test_in_chromium_behind_the_manuals_nginx_the_link_reaches_no_log_and_no_referrer(
    start, browser, nginx, as_in_the_manual, mill, tmp_path
):
    service = start()
    service.put("mill", mill, title=MARKUP, url=f"{service.address}/health")
    service.finish()
    port = nginx(as_in_the_manual(service))
    headers = {"Authorization": f"Bearer {service.token}", "Host": f"news.example:{port}"}
    with httpx2.Client(
        base_url=f"https://127.0.0.1:{port}", headers=headers, trust_env=False, verify=False
    ) as proxied:
        link = proxied.put("/perducer/links/ann").json()
        assert link["page"].startswith(f"https://news.example:{port}/perducer/read/")
        (entry,) = feedparser.parse(proxied.get(httpx2.URL(link["atom"]).path).content).entries
        assert entry.link.startswith(f"https://news.example:{port}/perducer/go/")
        assert proxied.post(httpx2.URL(link["page"]).path, content=b" " * 2**21).status_code == 413

    page = browser.new_page(viewport={"width": 340, "height": 700}, ignore_https_errors=True)
    page.goto(link["page"])
    assert page.title() == "Your front page" and page.evaluate("document.documentElement.scrollWidth") <= 340
    with page.expect_navigation() as arrival:
        page.get_by_role("link", name="<script>").click()
    assert page.url.endswith("/health") and "referer" not in arrival.value.request.all_headers()
    assert len(service.rows(EVENTS)) == len(service.rows(EXPOSURES)) == 1
    logged = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert "/read/" not in logged and "/go/" not in logged


@pytest.mark.slow
def test_the_readme_goes_from_an_rss_address_to_a_page_in_two_commands(
    launch, browser, documents, free_port, tmp_path
):
    (block,) = re.findall(
        r"```sh\n(perducer serve --follow .*?)```", (processes.ROOT / "README.md").read_text(), re.S
    )
    serve, link = (line.partition("#")[0].strip() for line in block.splitlines())
    sports = [each for each in documents if each.category == "sports"][:4]
    food = [each for each in documents if each.category == "food"][:4]
    with news_site([*food, *sports]) as rss:
        serve = re.sub(r"https://\S+", f"{rss} --port {(port := free_port())}", serve)
        (tmp_path / "readme.sh").write_text(f"{serve}\n{link}\nwait\n")
        process = launch("bash readme.sh", port, PERDUCER_ADDRESS=f"http://localhost:{port}", no_proxy="*")
        address = next(line for line in process.stdout if line.startswith("Page: ")).split()[1]
        assert any("Serving untrained likeness" in line for line in process.stdout)

        def is_ready():
            time.sleep(0.2)
            return sum(each["ready"] for each in process.client.get("/articles").json()) == 8

        processes.wait_for(is_ready, process)
        (page := browser.new_page()).goto(address)
        expect(page.locator("h2").first).to_have_text(food[0].title)
        for each in sports[:2]:
            page.get_by_role("link", name=each.title).click()
            expect(page.locator("h1")).to_have_text(each.title)
            page.goto(address)
    titles = page.locator("h2").all_inner_texts()
    assert len(titles) == 6 and titles[0] in {each.title for each in sports[2:]}
