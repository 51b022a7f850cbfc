import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import access

pytestmark = pytest.mark.models

TOKEN = "a secret for the tests"
ROUTES = [
    *("PUT /articles/a", "GET /articles/a", "PUT /variants/1", "POST /events", "POST /feed"),
    *("DELETE /readers/ann", "GET /metrics", "GET /openapi.json", "GET /nowhere"),
]
OWN = {"Sec-Fetch-Site": "same-origin"}


def test_with_a_token_every_route_but_health_needs_it(start):
    client = start(token=TOKEN).client
    assert client.get("/health").json() == {"status": "ok"}
    for route in ROUTES:
        for header in (b"", b"Bearer", b"Bearer wrong", b"Bearer \xe9", f"Basic {TOKEN}".encode()):
            assert client.request(*route.split(), headers={"Authorization": header}).status_code == 401
        assert client.request(*route.split(), headers={"Authorization": f"bearer {TOKEN}"}).status_code != 401


def test_a_login_opens_the_page_and_nothing_else(start, monkeypatch):
    client = start(token=TOKEN).client
    assert client.get("/review").headers["location"] == "login"
    assert client.post("/review", data={"variant_id": 1, "action": "block"}, headers=OWN).status_code == 303
    assert client.post("/login", data={"token": "wrong"}, headers=OWN).status_code == 401
    cookie = client.post("/login", data={"token": TOKEN}, headers=OWN).headers["set-cookie"]
    assert "HttpOnly" in cookie and TOKEN not in cookie
    assert [client.get(path).status_code for path in ("/review", "/metrics")] == [200, 401]

    another = start(token="another secret").client
    assert another.get("/review", headers={"Cookie": cookie.partition(";")[0]}).status_code == 303
    monkeypatch.setattr(access, "LOGIN_SECONDS", -1)
    assert client.get("/review").status_code == 303


def test_another_site_cannot_act_through_a_browser(start, mill):
    service = start()
    client, own = service.client, str(service.client.base_url).rstrip("/")
    form = {"variant_id": service.put("mill", mill)["variants"][0]["variant_id"], "action": "approve"}
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        OWN | {"Host": "rebound.example"},
    ):
        assert client.post("/review", data=form, headers=headers).status_code == 403
        assert client.post("/events", json=[], headers=headers).status_code == 403
    assert client.post("/review", data=form).status_code == 403
    assert client.get("/review", headers={"Host": "rebound.example"}).status_code == 403
    assert "frame-ancestors 'none'" in client.get("/review").headers["content-security-policy"]
    assert {each["status"] for each in service.variants("mill").values()} == {"pending"}
    assert client.post("/review", data=form, headers={"Origin": own}).status_code == 303


def test_too_many_requests_at_once_are_refused(start, monkeypatch):
    client = start().client
    monkeypatch.setattr(access, "MAX_IN_FLIGHT", 0)
    assert [client.get(path).status_code for path in ("/metrics", "/health")] == [429, 200]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "news.example"])
def test_only_loopback_is_served_without_a_token(perducer, host, monkeypatch):
    monkeypatch.setenv("PERDUCER_TOKEN", " ")
    with pytest.raises(PerDucerError, match="Set PERDUCER_TOKEN"):
        perducer("serve", "--model", "no such folder", "--host", host)
