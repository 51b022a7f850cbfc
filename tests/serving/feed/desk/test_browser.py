"""The editors' desk, in headless Chromium, by itself and behind nginx."""

import re
import sqlite3
import time
from contextlib import closing, suppress
from types import SimpleNamespace
from urllib.parse import quote

import httpx2
import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from perducer_core.serving.feed import access, database
from perducer_core.serving.feed.articles import add_variants
from perducer_core.serving.feed.schema import EXPOSURES, READERS, VARIANTS
from perducer_core.summarizers.variants.choose import Variant
from tests import processes

pytestmark = [pytest.mark.models, pytest.mark.slow]

JOBS, OTTERS, MINE = "120 workers lose their jobs", "Otters in the pond", "Mill closure costs 120 jobs"
PHONE = {"viewport": {"width": 340, "height": 700}, "is_mobile": True, "has_touch": True}
expect.set_options(timeout=30_000)


def sign_in(page, token, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("The editors' token").fill(token)
    page.get_by_role("button", name="Sign in").click()


@pytest.fixture
def desk(browser):
    """An editor's own browser. A script's error, or a breach of the page's policy, fails the test."""
    pages, faults = [], []

    def open_desk(service, name="Ann", *, path="review", **options):
        pages.append(page := browser.new_page(ignore_https_errors=True, **options))
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        page.goto(f"{service.address}/{path}")
        sign_in(page, service.editor_token, name)
        expect(page.locator("#waiting")).to_be_visible()
        return page

    yield open_desk
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(params=["threads", pytest.param("processes", marks=pytest.mark.release)])
def newsroom(request, start, launch, postgres, exported, nginx, as_in_the_manual):
    """Two servers on PostgreSQL, which the manual's nginx takes in turn, with TLS."""
    service = start(postgres)
    if request.param == "threads":
        addresses = [service.address, start(postgres).address]
    else:
        command = f"perducer serve --model {exported} --database {postgres} --port {{port}}"
        both = [launch(command, PERDUCER_EDITOR_TOKEN=service.editor_token) for _ in range(2)]
        for process in both:
            assert any(line.startswith("A reader gets") for line in process.stdout)
            for worker in psutil.Process(process.pid).children():  # so that no verdict comes during a test
                worker.suspend()
            processes.wait_for(lambda client=process.client: is_up(client), process)
        addresses = [str(each.client.base_url).rstrip("/") for each in both]
    lines = as_in_the_manual(
        SimpleNamespace(address="; server ".join(x.removeprefix("http://") for x in addresses))
    )
    service.address = f"https://news.example:{nginx(lines)}/perducer"
    return service


def is_up(client):
    with suppress(httpx2.ConnectError):
        return client.get("/health").is_success


def statuses(service, doc_id="mill"):
    return {text: each["status"] for text, each in service.variants(doc_id).items()}


def put_checked(service, doc_id, article):
    """As if the check had found nothing, so that none of its verdicts comes during a test."""
    service.put(doc_id, article)
    service.change(VARIANTS.update().values(unchecked=False))


def press(row, name, state=None):
    row.get_by_role("button", name=name, exact=True).click()
    if state:
        expect(row.locator(".state")).to_contain_text(state)


def test_an_editor_approves_blocks_edits_and_undoes_by_keyboard(start, desk, mill):
    service = start(first=True)
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    page = desk(service)
    jobs, otters = page.locator(".row").all()

    def keys(*pressed, row, state):
        for key in pressed:
            page.keyboard.press(key)
        expect(row.locator(".state")).to_contain_text(state)
        expect(row).to_be_focused()

    keys("j", "a", row=jobs, state=re.compile(r"Approved by Ann, .*\d:\d\d.*Readers can get it", re.S))
    assert service.ask("ann", "mill")[0]["headline"] == JOBS
    expect(page.locator("#waiting")).to_have_text("1")
    keys("b", row=jobs, state="Blocked")
    assert service.ask("ann", "mill")[0]["headline"] == "Mill to close"
    keys("j", "e", *" again", "Enter", row=otters, state="Edited by Ann")
    assert statuses(service) == {JOBS: "blocked", OTTERS: "blocked", f"{OTTERS} again": "approved"}
    keys("u", row=otters, state="Waiting")
    keys("k", "u", row=jobs, state="Approved")
    assert statuses(service) == {JOBS: "approved", OTTERS: "pending"}

    page.keyboard.press("o")
    expect(page.locator("dialog mark")).to_have_text("Some 120 workers lose their jobs.")
    expect(page.locator("dialog")).to_contain_text(mill["body"])
    keys("Escape", row=jobs, state="Approved")


def test_a_doubt_about_an_editors_own_words_comes_back_to_them(start, desk, mill):
    service = start()
    put_checked(service, "mill", mill | {"variants": [OTTERS]})
    page = desk(service)
    (row := page.locator(".row")).get_by_label("Headline").fill("Mill sheds 130 workers")
    press(row, "Approve edit", "Being checked")
    expect(page.locator("#waiting")).to_have_text("0")
    service.finish()
    expect(row.locator(".doubt")).to_contain_text("The article does not say 130.")
    expect(row.locator("blockquote")).to_have_text("Some 120 workers lose their jobs.")
    expect(page.locator("#waiting")).to_have_text("1")
    press(row, "Keep")
    expect(page.locator("#waiting")).to_have_text("0")


def test_the_second_of_two_editors_is_shown_what_changed_and_keeps_their_typing(newsroom, desk, mill):
    put_checked(newsroom, "mill", mill | {"variants": ["One", "Two", "Three"]})
    ann, bob = desk(newsroom), desk(newsroom, "Bob")
    for number, action in enumerate(["Approve", "Block", "Approve edit"]):
        hers, his = (page.locator(".row").nth(number) for page in (ann, bob))
        hers.get_by_label("Headline").fill(new := f"The mill will close {'!' * number}".strip())
        press(hers, "Approve edit", "Edited by Ann")
        if action == "Approve edit":
            his.get_by_label("Headline").fill(MINE)
        press(his, action, "Edited by Ann")
        expect(his.get_by_role("alert")).to_contain_text("This changed since you opened it")
        expect(his.locator(".stored")).to_have_text(new)
        expect(his.get_by_label("Headline")).to_have_value(MINE if action == "Approve edit" else new)
        assert (
            statuses(newsroom)[new] == "approved" and not his.get_by_role("button", name="Undo").is_visible()
        )
    assert sorted(statuses(newsroom).values()) == ["approved"] * 3 + ["blocked"] * 3


def test_a_correction_returns_an_edit_beside_what_changed_and_it_can_be_restored(newsroom, desk):
    crash = {"title": "12 dead in bus crash", "body": "A bus left the road near Harwick. Twelve people died."}
    put_checked(newsroom, "crash", crash | {"variants": ["Bus leaves road"]})
    page = desk(newsroom)
    (row := page.locator(".row")).get_by_label("Headline").fill("Twelve killed")
    press(row, "Approve edit", "Edited")
    newsroom.put("crash", crash, title="2 dead in bus crash")
    press(row, "Undo", "Waiting, since the article was corrected")
    assert row.locator("del, ins").all_inner_texts() == ["12", "2"]
    expect(page.locator("h2")).to_have_text("2 dead in bus crash")
    assert statuses(newsroom, "crash")["Twelve killed"] == "pending"
    newsroom.put("crash", {"title": "2 dead in bus crash", "body": crash["body"].replace("Twelve", "Two")})
    page.reload()
    assert page.locator("del").all_inner_texts() == ["Twelve", "12"]
    assert page.locator("ins").all_inner_texts() == ["Two", "2"]
    expect(row.get_by_label("Headline")).to_have_value("Twelve killed")
    assert statuses(newsroom, "crash") == {} and "Twelve people" not in row.inner_text()
    press(row, "Restore", "Restored by Ann")
    assert statuses(newsroom, "crash") == {"Twelve killed": "approved"}
    press(row, "Undo", "Waiting, since the article was corrected")
    assert statuses(newsroom, "crash") == {}


def test_typing_outlasts_a_correction_that_withdraws_its_row(start, desk, mill):
    put_checked(service := start(), "mill", mill)
    page = desk(service, path="review?all=true")
    for row, text in zip(page.locator(".row").all(), (MINE, "Otters stay"), strict=True):
        row.get_by_label("Headline").fill(text)
    service.put("mill", {"title": mill["title"], "body": f"{mill['body']} It opened in 1880."})
    press(row := page.locator(".row").first, "Approve edit", "since the article was corrected")
    assert statuses(service) == {} and row.get_by_label("Headline").input_value() == MINE
    page.reload()
    expect(page.locator("article")).to_contain_text(re.compile(f"{MINE}.*Otters stay", re.S))


@pytest.mark.parametrize("options", [{}, PHONE], ids=["wide", "phone"])
def test_a_second_click_decides_nothing_more_and_nothing_moves(start, desk, mill, options):
    service = start()
    for number in range(22):
        put_checked(service, number, mill | {"variants": [JOBS]})
    page = desk(service, "Annabel Fitzwilliam", **options)
    for place, name, state in ((8, "Approve", "Approved"), (9, "Block", "Blocked")):
        (
            button := (row := page.locator(".row").nth(place)).get_by_role("button", name=name)
        ).scroll_into_view_if_needed()
        box, before = button.bounding_box(), [each.bounding_box() for each in page.locator(".row").all()]
        page.mouse.click(*(spot := (box["x"] + 20, box["y"] + 20)))
        expect(row.locator(".state")).to_contain_text(state)
        page.mouse.click(*spot)
        expect(button).to_be_focused()
        assert [each.bounding_box() for each in page.locator(".row").all()] == before
    assert page.evaluate("scrollY") > 1000
    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("a")  # Its row is off the screen.
    expect(row).to_be_in_viewport()
    decided = {row.doc_id: row.status for row in service.rows(VARIANTS) if row.status != "pending"}
    assert decided == {"13": "approved", "12": "blocked"}
    page.get_by_role("link", name="Next page").click()
    expect(page.locator("article")).to_have_count(2)


def test_a_long_edit_is_counted_refused_and_kept(start, desk, mill):
    put_checked(service := start(), "mill", mill)
    page, long = desk(service), "🦦 " + "word " * 20 + "x"
    (row := page.locator(".row").first).get_by_label("Headline").select_text()
    page.keyboard.insert_text(long)
    expect(row.locator(".length")).to_have_text("103 of 90: 13 too many")
    page.keyboard.press("Enter")
    expect(row.get_by_role("alert")).to_contain_text("103 characters, of 90")
    page.reload()
    expect(row.get_by_label("Headline")).to_have_value(long)
    assert set(statuses(service).values()) == {"pending"}
    press(row, "Discard my edit")
    page.reload()
    expect(row.get_by_label("Headline")).to_have_value(JOBS)


def test_an_edit_and_a_search_outlast_a_login_that_really_expires(start, desk, mill, monkeypatch):
    put_checked(service := start(), "mill", mill)
    put_checked(service, "other", mill | {"variants": ["Another"]})
    page = desk(service)
    page.get_by_label("Search").press_sequentially("otter")
    expect(page.locator("article")).to_have_count(1)
    for row, text in zip(rows := page.locator(".row").all(), (MINE, "Otters stay"), strict=True):
        row.get_by_label("Headline").fill(text)

    def lapse():
        """The login is made to last a second, and that second passes."""
        with monkeypatch.context() as patch:
            patch.setattr(access, "LOGIN_SECONDS", 1)
            form = {"name": "Ann", "token": service.editor_token}
            page.request.post(f"{service.address}/login", form=form, max_redirects=0)
        time.sleep(1.2)
        assert not page.context.cookies()

    lapse()
    press(rows[0], "Approve edit")
    sign_in(page, "a wrong token", "Ann")
    expect(page.locator("dialog")).to_contain_text("That is not the editors' token")
    sign_in(page, service.editor_token, "Ann")
    press(rows[0], "Approve edit", "Edited by Ann")
    lapse()
    page.reload()
    sign_in(page, service.editor_token, "Ann")
    expect(page.get_by_label("Search")).to_have_value("otter")
    expect(rows[1].get_by_label("Headline")).to_have_value("Otters stay")
    assert statuses(service) == {JOBS: "blocked", MINE: "approved", OTTERS: "pending"}


def test_a_locked_database_or_a_wrong_address_gives_words_and_loses_nothing(
    start, desk, mill, sqlite, monkeypatch
):
    put_checked(service := start(), "mill", mill)
    page = desk(service)
    (row := page.locator(".row").first).get_by_label("Headline").fill(MINE)
    with closing(sqlite3.connect(sqlite)) as other, monkeypatch.context() as patch:
        patch.setattr(database, "SECONDS", 0.3)
        other.execute("BEGIN IMMEDIATE")
        press(row, "Approve edit")
        expect(row.get_by_role("alert")).to_contain_text("database is busy")
    press(row, "Approve edit", "Edited by Ann")
    for address, status in (("review?page=0", 422), ("story?id=none", 404)):
        assert page.goto(f"{service.address}/{address}").status == status
        expect(page.get_by_role("link", name="Back to the queue")).to_be_visible()


def test_failed_drafts_are_few_and_plain_and_publishing_one_takes_a_confirmation(start, desk, mill):
    put_checked(service := start(), "mill", mill)
    drafts = [
        Variant(f"Draft {number}", "mill", "", "unsupported: entailed with probability 0.03", -number)
        for number in range(1, 9)
    ]
    with service.database.write() as connection:
        add_variants(connection, "mill", [*drafts, Variant("<b>", "mill", rejected="markup: <")])
    page = desk(service)
    assert "Draft" not in page.content()
    page.get_by_role("link", name="The whole story").click()
    page.get_by_text("Drafts that failed the check (3)").click()
    expect(row := page.locator("details .row").first).to_contain_text(
        "The article does not seem to say this."
    )
    assert "probability" not in page.locator("main").inner_text()
    press(row, "Publish")
    expect(row.get_by_role("alert")).to_contain_text("first tick")
    assert statuses(service)["Draft 1"] == "rejected"
    row.get_by_role("checkbox").check()
    press(row, "Publish", "Approved by Ann")
    assert statuses(service)["Draft 1"] == "approved"


def test_an_editor_previews_blocks_a_highlight_and_switches_a_story_off(news, desk):
    page = desk(service := news(), path="preview")

    def on_food():
        return sum("food" in each.get_attribute("href") for each in page.locator(".front h2 a").all()[:8])

    usual = on_food()
    for number in range(3):
        page.get_by_label("Search").fill(f"food {number}")
        page.get_by_role("link", name="Add").click()
        expect(page.get_by_role("link", name="Remove")).to_have_count(number + 1)
    assert on_food() > usual
    (card := page.locator(".front article:has(.also)").first).locator(".also [lang]").wait_for()
    highlight, preview = card.locator(".also [lang]").inner_text(), page.url
    card.locator("h2 a").click()
    press(page.locator(".row", has_text=highlight), "Block", "Blocked by Ann")
    press(page, "Title for all")
    expect(page.locator("#story")).to_contain_text("Ann switched personalization off")
    expect(page.get_by_role("button", name="Title for all")).to_be_focused()
    page.goto(preview)
    assert highlight not in page.locator("main").inner_text()
    assert not service.rows(EXPOSURES) and not service.rows(READERS)


@pytest.mark.parametrize(
    "options", [{"color_scheme": "light"}, PHONE | {"color_scheme": "dark"}], ids=["wide", "phone"]
)
def test_every_screen_fits_shows_markup_as_text_and_passes_axe(start, desk, mill, options):
    service, markup = start(arm="title"), '"></textarea><img src=x onerror=document.title=1>' + "long" * 9
    service.decide(
        service.put(quote(doc_id := "a/b?c#<d>", safe=""), mill, variants=[markup])["variants"][0], "approved"
    )
    put_checked(service, quote(doc_id, safe=""), mill | {"title": markup, "variants": [markup, JOBS]})
    service.finish(check=False)
    page = desk(service, markup[:50], **options)
    assert page.locator("h2").inner_text() == page.get_by_label("Headline").first.input_value() == markup
    press(page.locator(".row").first, "Approve", "No reader gets it, as the service gives everyone the title")
    page.get_by_label("Headline").last.fill(markup * 2)
    for link in (None, "The whole story", "Preview", "Results", "All articles"):
        if link:
            with page.expect_navigation():
                page.get_by_role("link", name=link).click()
        assert markup in page.locator("main").inner_text() and not page.locator("img").count()
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        assert not (found := Axe().run(page)).violations_count, found.generate_report()
        assert min(each.bounding_box()["height"] for each in page.get_by_role("button").all()) >= 44


def test_a_form_on_another_origin_changes_nothing(start, desk, mill):
    put_checked(service := start(), "mill", mill)
    # The other origin differs only in its port, so the cookie is sent.
    form = (page := desk(service)).locator(".row").first.evaluate("form => form.outerHTML")
    page.goto(f"{start().address}/health")
    page.set_content(form.replace('action="story', f'action="{service.address}/story'))
    with page.expect_navigation() as arrival:
        page.locator("[value=approve]").click()
    assert arrival.value.status == 403 and statuses(service)[JOBS] == "pending"


def test_the_forms_work_without_the_script(start, desk, mill):
    put_checked(service := start(), "mill", mill)
    row = desk(service, java_script_enabled=False).locator(".row").first
    row.get_by_label("Headline").fill(MINE * 9)
    press(row, "Approve")
    expect(row.get_by_role("alert")).to_contain_text("does not fit")
    expect(row.get_by_label("Headline")).to_have_value(MINE * 9)
    row.get_by_label("Headline").fill(MINE)
    press(row, "Approve", "Edited by Ann")


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_behind_nginx_only_health_and_the_login_are_open_and_the_page_works(
    start, desk, nginx, as_in_the_manual, mill, scheme, tmp_path
):
    """Over http the proxy has its defaults, and a browser sends Sec-Fetch-Site only to localhost."""
    service = start()
    service.put("mill", mill)
    defaults = f"server {{ listen 127.0.0.1:PORT; location /perducer/ {{ proxy_pass {service.address}/; }} }}"
    port = nginx(defaults if scheme == "http" else as_in_the_manual(service))
    with httpx2.Client(
        base_url=f"{scheme}://127.0.0.1:{port}/perducer", trust_env=False, verify=False
    ) as proxied:
        paths = service.client.get("/openapi.json").json()["paths"]
        routes = [(method, path) for path in paths for method in paths[path]]
        routes += [(method, path) for method in ("get", "post") for path in (*access.DESK, "/login")]
        answers = {
            route: proxied.request(*route).status_code for route in [*routes, ("get", "/openapi.json")]
        }
        assert {route for route, status in answers.items() if status not in (303, 401)} == {
            ("get", "/health"),
            ("get", "/login"),
        }
        if scheme == "https":  # By default, nginx would merge these slashes and erase somebody else.
            for user_id in ("a//b/../c", "a/c"):
                service.click(user_id, *user_id)
            headers = {"Authorization": f"Bearer {service.token}"}
            assert (
                proxied.delete(f"/readers/{quote('a//b/../c', safe='')}", headers=headers).json()["events"]
                == 9
            )
            assert not (tmp_path / "access.log").read_text()

    service.address = address = f"{scheme}://news.example:{port}/perducer"
    page = desk(service, path="")
    (cookie,) = page.context.cookies()
    assert (cookie["path"], cookie["secure"]) == ("/perducer", scheme == "https")
    press(page.locator(".row").first, "Approve", "Approved")
    assert page.url == f"{address}/review"
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Your name")).to_be_visible()
    page.context.add_cookies([cookie])
    for path in ("review", "story?id=mill", "preview", "results"):
        page.goto(f"{address}/{path}")
        assert page.url.startswith(f"{address}/login")
