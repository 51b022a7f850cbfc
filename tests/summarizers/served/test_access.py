"""The key goes to the server and nowhere else."""

import logging
import traceback

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.paths import cache_folder
from tests.summarizers.served.stub import completion, failure

KEY = "made-up-Zq81Lw7Tn4Vx0Rb5"


@pytest.mark.parametrize("key", [KEY, ""])
def test_only_the_named_variable_is_read(served, server, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.address}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-team: ambient\nauthorization: Bearer ambient")
    monkeypatch.setenv("PERDUCER_API_KEY", "ambient")
    monkeypatch.setenv("TEAM_KEY", f"{key}\n")
    served(key_variable="TEAM_KEY").answer(["a"])
    [request] = server.requests
    assert request.headers["Authorization"] == (f"Bearer {key}" if key else None)
    assert request.headers["Content-Type"] == "application/json"
    assert "ambient" not in f"{request.path} {request.headers}"


@pytest.mark.parametrize(
    "response",
    [
        failure(401, f"Incorrect key: {KEY}"),
        failure(400, f"Bad header 'Bearer {KEY}'"),
        failure(500, f"{'x ' * 140}{KEY[:14]}..."),
        (200, f"You sent {KEY}", {}),
    ],
)
def test_an_echoed_key_is_in_no_error_or_log(served, server, monkeypatch, caplog, capsys, response):
    monkeypatch.setenv("PERDUCER_API_KEY", KEY)
    caplog.set_level(logging.DEBUG)
    server.play(response)
    with pytest.raises(PerDucerError) as raised:
        served(retries=0).answer(["a"])
    assert KEY[:12] not in "".join(
        [*traceback.format_exception(raised.value), caplog.text, *capsys.readouterr()]
    )


def test_an_echoed_key_is_not_stored_and_a_new_key_asks_nothing_again(served, server, monkeypatch):
    monkeypatch.setenv("PERDUCER_API_KEY", KEY)
    server.play(completion(f"You sent {KEY}"))
    assert served().answer(["a"])[0].text == "You sent [key]"
    stored = b"".join(path.read_bytes() for path in cache_folder().glob("*/*"))
    assert b"You sent" in stored and KEY.encode() not in stored
    monkeypatch.setenv("PERDUCER_API_KEY", "another")
    served().answer(["a"])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("address", None, "needs `address`"),
        ("model", None, "needs `model`"),
        ("address", "{host}/v1", "not an http or https URL"),
        ("address", "http://{host}x/v1", "not an http or https URL"),
        ("address", "http://me:{secret}@{host}/v1", "has a user, a password"),
        ("address", "http://{host}/v1?api-key={secret}", "a query"),
        ("address", "http://{host}/{secret}/v1", "or the key in it"),
        ("key_variable", KEY, "looks like a key"),
        ("key_variable", "hf_Zq81Lw7Tn4Vx0Rb5", "looks like a key"),
        ("key_variable", "MADEUP00ZQ81LW7TN4VX0RB5", "looks like a key"),
    ],
)
def test_a_bad_entry_is_refused_without_repeating_it(served, server, monkeypatch, key, value, message):
    monkeypatch.setenv("PERDUCER_API_KEY", KEY)
    value = value and value.format(host=f"127.0.0.1:{server.server_port}", secret=KEY)
    with pytest.raises(PerDucerError, match=message) as raised:
        served(**{key: value})
    assert "zq81" not in str(raised.value).lower()


def test_a_key_that_no_header_can_hold(served, monkeypatch):
    monkeypatch.setenv("PERDUCER_API_KEY", f"{KEY}\n{KEY}")
    with pytest.raises(PerDucerError, match=r"^the key in PERDUCER_API_KEY has a space") as raised:
        served()
    assert KEY not in str(raised.value)
