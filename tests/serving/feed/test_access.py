import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import anyio
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import access
from perducer_core.serving.feed.options import API, EDITOR, find_token

pytestmark = pytest.mark.models

ROUTES = [
    *("PUT /articles/a", "GET /articles/a", "PUT /variants/1", "POST /events", "POST /feed"),
    *("DELETE /readers/ann", "GET /metrics", "GET /openapi.json", "GET /nowhere"),
]
OWN = {"Sec-Fetch-Site": "same-origin"}


def test_every_route_but_health_needs_the_callers_token(start):
    service = start()
    client, token = service.stranger, service.token
    assert client.get("/health").json() == {"status": "ok"} and client.head("/health").status_code == 200
    for route in ROUTES:
        for header in (b"", b"Bearer", b"Bearer \xe9", f"Basic {token}", f"Bearer {service.editor_token}"):
            assert client.request(*route.split(), headers={"Authorization": header}).status_code == 401
        assert client.request(*route.split(), headers={"Authorization": f"bearer {token}"}).status_code != 401


def test_a_login_opens_the_page_and_nothing_else_until_it_ends(start, url, monkeypatch):
    service, other = start(url), start(url)
    client = service.stranger

    def log_in():
        cookie = client.post("/login", data={"name": "Ann", "token": service.editor_token}).headers[
            "set-cookie"
        ]
        assert "HttpOnly" in cookie and service.editor_token not in cookie
        return {"Cookie": cookie.partition(";")[0]}

    assert client.get("/review").headers["location"] == "login"
    assert client.post("/switch?id=a", data={"action": "off"}, headers=OWN).status_code == 303
    assert "Give your name" in client.post("/login", data={"token": service.editor_token}).text
    assert client.post("/login", data={"name": "Ann", "token": "wrong"}).status_code == 401
    assert client.post("/login", data={"token": "long" * 2000}).status_code == 413
    kept, ended = log_in(), log_in()
    assert {client.request(*route.split(), headers=OWN).status_code for route in ROUTES} == {401}
    assert other.stranger.get("/review", headers=ended).status_code == 200

    client.post("/logout", headers=OWN)
    assert [other.stranger.get("/review", headers=each).status_code for each in (kept, ended)] == [200, 303]
    decided = other.stranger.post("/switch?id=a", data={"action": "off"}, headers=ended | OWN)
    assert decided.headers["location"] == "login"
    assert start(url, editor="another secret").stranger.get("/review", headers=kept).status_code == 303
    monkeypatch.setattr(access, "LOGIN_SECONDS", -1)
    assert other.stranger.get("/review", headers=kept).status_code == 303


def test_another_site_cannot_act_through_a_browser(start, mill):
    service, own = start(), {"Origin": "http://news.example"}
    (client := service.stranger).post(
        "/login", data={"name": "Ann", "token": service.editor_token}, headers=own
    )
    service.put("mill", mill)
    form, switch = {"action": "off"}, "/switch?id=mill"
    for headers in (
        own | {"Sec-Fetch-Site": "cross-site"},
        own | {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://news.example:1"},
        {"Origin": "null"},
        {},
    ):
        assert [
            client.post(path, data=form, headers=headers).status_code for path in (switch, "/logout")
        ] == [403] * 2
    policy = client.get("/review").headers["content-security-policy"]
    assert "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert service.call("GET", "/articles/mill")["personalize"]
    assert client.post(switch, data=form, headers=own).headers["location"] == "story?id=mill"
    assert not service.call("GET", "/articles/mill")["personalize"]


def test_signing_in_leads_only_to_a_page_of_the_desk(start):
    service = start()
    asked = {
        "story?id=a%2Fb": "story?id=a%2Fb",
        "//news.example": "review",
        "articles": "review",
        "logout": "review",
    }
    for then, reached in asked.items():
        form = {"name": "Ann", "token": service.editor_token}
        assert (
            service.stranger.post("/login", params={"then": then}, data=form).headers["location"] == reached
        )


def test_wrong_guesses_queue_and_a_right_one_never_waits(start, monkeypatch):
    service, waits, over = start(), [], []

    async def sleep(seconds):
        waits.append(seconds)
        while not over:
            await anyio.sleep(0.01)

    monkeypatch.setattr(access, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(access, "time", SimpleNamespace(monotonic=lambda: 0.0))
    monkeypatch.setattr(access, "GUESS_SECONDS", 3)
    monkeypatch.setattr(access, "MAX_IN_FLIGHT", 1)
    with ThreadPoolExecutor(6) as pool:
        guesses = [
            pool.submit(service.stranger.post, "/login", data={"name": "Ann", "token": "wrong"})
            for _ in range(3)
        ]
        wrong = {"Authorization": "Bearer wrong"}
        guesses += [pool.submit(service.stranger.post, "/events", headers=wrong) for _ in range(3)]
        try:
            while len(waits) < 6 and not any(each.done() for each in guesses):
                service.stranger.get("/health")
            assert service.click("ann", "a")["stored"] == 1
            assert (
                service.stranger.post(
                    "/login", data={"name": "Ann", "token": service.editor_token}
                ).status_code
                == 303
            )
            assert waits == [3, 6, 9, 10, 10, 10]
        finally:
            over.append(True)
    assert {each.result().status_code for each in guesses} == {401}


def test_too_many_requests_at_once_are_refused(start, monkeypatch):
    client = start().client
    monkeypatch.setattr(access, "MAX_IN_FLIGHT", 0)
    statuses = [client.get(path).status_code for path in ("/articles/a", "/metrics", "/health")]
    assert statuses == [429, 200, 200]


def test_a_secret_is_made_once_and_only_its_owner_can_read_it(perducer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        (made,) = set(pool.map(find_token, [API] * 8))
    assert perducer("token").stdout == f"{made.secret}\n" != perducer("token", "--editor").stdout
    path = Path(made.source)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert path.with_name(".gitignore").read_text() == "*\n"
    path.chmod(0o644)
    with pytest.raises(PerDucerError, match="chmod 600"):
        perducer("token")


@pytest.mark.parametrize(
    ("api", "editor", "message"),
    [
        ("hunter2", "", "PERDUCER_TOKEN: a secret needs 16"),
        ("", "hunter2", "PERDUCER_EDITOR_TOKEN: a secret needs 16"),
        ("é" * 20, "", "printable ASCII"),
        ("one secret for both", "one secret for both", "editors could erase readers"),
    ],
)
def test_a_weak_secret_is_refused(perducer, exported, tmp_path, monkeypatch, api, editor, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(API, api)
    monkeypatch.setenv(EDITOR, editor)
    with pytest.raises(PerDucerError, match=message):
        perducer("serve", "--model", exported, "--port", 0)
