"""The editors' page, in headless Chromium, by itself and behind nginx."""

from urllib.parse import quote

import httpx2
import pytest
from playwright.sync_api import expect

pytestmark = [pytest.mark.models, pytest.mark.slow]

JOBS, OTTERS = "120 workers lose their jobs", "Otters in the pond"


def log_in(page, address, service):
    page.goto(address)
    page.get_by_label("Token").fill(service.editor_token)
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_label("Search")).to_be_visible()


def statuses(service):
    return {text: each["status"] for text, each in service.variants("mill").items()}


def test_an_editor_logs_in_approves_edits_and_blocks_by_keyboard(start, browser, mill):
    service, page = start(first=True), browser.new_page()
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()

    def enter(tabs=0):
        for _ in range(tabs):
            page.keyboard.press("Tab")
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.goto(str(service.client.base_url))
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type(service.editor_token)
    enter()
    expect(page.locator("li").first).to_contain_text("Some 120 workers lose their jobs.")
    enter(tabs=5)  # past logging out and the search
    assert statuses(service) == {JOBS: "approved", OTTERS: "pending"}
    assert service.ask("ann", "mill")[0]["headline"] == JOBS
    expect(page.locator("li.approved")).to_be_focused()
    enter(tabs=1)
    assert service.ask("ann", "mill")[0]["headline"] == "Mill to close"
    expect(page.locator("li.blocked")).to_be_focused()

    for key in ["Tab"] * 5 + ["Enter", "Tab"]:
        page.keyboard.press(key)
    page.keyboard.type("Otters lose a neighbour")
    enter()
    assert statuses(service) == {JOBS: "blocked", OTTERS: "blocked", "Otters lose a neighbour": "approved"}
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_the_page_fits_a_phone_and_shows_markup_as_text(start, browser, mill):
    service = start()
    markup = '"><img src=x onerror=document.title=1><b>' + "long" * 10
    for number in range(21):
        service.put(f"older {number}", mill, variants=[])
    service.put("mill", mill, title=markup, variants=[markup])
    page = browser.new_page(viewport={"width": 340, "height": 700}, is_mobile=True, has_touch=True)
    log_in(page, service.address, service)
    assert page.locator("h2").first.inner_text() == page.locator(".headline").inner_text() == markup
    assert page.locator("img").count() == 0 and page.locator("section").count() == 20
    page.get_by_text("Edit", exact=True).tap()
    assert page.get_by_label("Headline").input_value() == markup
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert min(each.bounding_box()["height"] for each in page.get_by_role("button").all()) >= 44

    page.get_by_role("link", name="Older articles").tap()
    expect(page.locator("section")).to_have_count(2)
    page.get_by_label("Search").fill("ONERROR")
    page.get_by_label("Only with pending variants").check()
    page.get_by_role("button", name="Show").tap()
    expect(page.locator("section")).to_have_count(1)
    for change, message in (({}, "since you opened"), ({"body": "It stays open."}, "is withdrawn")):
        service.put("mill", mill | change, title=f"{markup}!", variants=[markup])
        page.get_by_role("button", name="Approve", exact=True).tap()
        expect(page.get_by_role("alert")).to_contain_text(message)
    assert statuses(service) == {markup: "pending"}


def test_a_form_on_another_origin_changes_nothing(start, browser, mill):
    service, page = start(), browser.new_page()
    variant_id = service.put("mill", mill)["variants"][0]["variant_id"]
    # The other origin differs only in its port, so the cookie is sent.
    log_in(page, service.address, service)
    page.goto(f"{start().address}/health")
    page.set_content(
        f'<form method=post action="{service.client.base_url}/review">'
        f"<input name=variant_id value={variant_id}><button name=action value=approve>Win</button></form>"
    )
    with page.expect_navigation() as arrival:
        page.get_by_role("button").click()
    assert arrival.value.status == 403 and statuses(service)[JOBS] == "pending"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_behind_nginx_only_health_and_the_login_are_open_and_the_page_works(
    start, browser, nginx, as_in_the_manual, mill, scheme, tmp_path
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
        routes += [
            (method, path) for method in ("get", "post") for path in ("/review", "/login", "/logout", "/")
        ]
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

    page = browser.new_page(ignore_https_errors=True)
    log_in(page, address := f"{scheme}://news.example:{port}/perducer/", service)
    (cookie,) = page.context.cookies()
    assert (cookie["path"], cookie["secure"]) == ("/perducer", scheme == "https")
    page.get_by_role("button", name="Approve", exact=True).first.click()
    expect(page.locator("li.approved")).to_contain_text(JOBS)
    assert page.url.startswith(f"{address}review")
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    page.context.add_cookies([cookie])
    page.goto(f"{address}review")
    assert page.url == f"{address}login"
