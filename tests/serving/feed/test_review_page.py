"""The editors' page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = [pytest.mark.models, pytest.mark.slow]

JOBS, OTTERS = "120 workers lose their jobs", "Otters in the pond"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic", "--no-proxy-server"])


def statuses(service):
    return {text: each["status"] for text, each in service.variants("mill").items()}


def test_an_editor_logs_in_approves_edits_and_blocks_by_keyboard(start, browser, mill):
    service, page = start(token="the token", arm="random"), browser.new_page()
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
    page.keyboard.type("the token")
    enter()
    expect(page.locator("li").first).to_contain_text("The Harwick mill will close in May.")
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
    page.goto(f"{service.client.base_url}/review")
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
    service.put("mill", mill, body="The mill stays open.")
    page.get_by_role("button", name="Approve", exact=True).tap()
    expect(page.get_by_role("alert")).to_contain_text("The article has changed")


def test_a_form_on_another_origin_changes_nothing(start, browser, mill):
    service, page = start(), browser.new_page()
    variant_id = service.put("mill", mill)["variants"][0]["variant_id"]
    page.goto(f"{start().client.base_url}/health")
    page.set_content(
        f'<form method=post action="{service.client.base_url}/review">'
        f"<input name=variant_id value={variant_id}><button name=action value=approve>Win</button></form>"
    )
    with page.expect_navigation() as arrival:
        page.get_by_role("button").click()
    assert arrival.value.status == 403 and statuses(service)[JOBS] == "pending"
