"""Servers that fail, throttle, or speak another dialect."""

import socket
import threading

import pytest

from perducer_core.errors import PerDucerError
from tests.summarizers.server.stub import completion, echo, failure

FINE = completion("Fine")
NOON = "Mon, 05 Jan 2026 12:00:00 GMT"


def test_passing_failures_are_retried_ever_more_slowly(served, server, waits):
    server.play(failure(503), None, (200, "<html>", {}), completion("Fi", "abort"), FINE)
    assert served().answer(["a"])[0].text == "Fine"
    assert waits == [1, 2, 4, 8]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "900"}, 900),
        ({"Retry-After": "Mon, 05 Jan 2026 12:05:00 GMT", "Date": NOON}, 300),
        ({"Retry-After": "Sat, 01 Jan 2000 00:00:00 GMT"}, 1),
        ({"Retry-After": "soon"}, 1),
    ],
)
def test_retry_after_is_honoured(served, server, waits, capsys, headers, seconds):
    server.play(failure(429, headers=headers), FINE)
    assert served().answer(["a"])[0].text == "Fine"
    assert sum(waits) == seconds
    assert (f"waiting {seconds} seconds" in capsys.readouterr().err) == (seconds > 10)


def test_a_rate_limit_that_lets_others_through_uses_up_no_retries(served, server, waits):
    retried, overtaken = threading.Event(), threading.Event()

    def respond(request):
        match request.prompt, server.prompts.count("unlucky"):
            case "unlucky", 1:
                return failure(429)
            case "unlucky", 2:
                retried.set()
                overtaken.wait()
                return failure(429)
            case "lucky", _:
                retried.wait()
            case "next", _:
                overtaken.set()
        return echo(request)

    server.respond = respond
    assert served(concurrency=2, retries=1).answer(["unlucky", "lucky", "next"])[0].text == "On unlucky"


@pytest.mark.parametrize(
    ("response", "requests", "message"),
    [
        (failure(500, "out of memory"), 3, r"HTTP 500 out of memory \(attempts: 3\)"),
        (failure(429), 3, r"HTTP 429 \(attempts: 3\)"),
        (failure(429, headers={"Retry-After": "86400"}), 1, "it asks to wait 24.0 hours"),
        (failure(429, code="insufficient_quota"), 1, "Check the account"),
        (failure(404, "The model `small` does not exist."), 1, "does not exist. Check `model` and `address`"),
        (failure(401), 1, "it wants a key, and PERDUCER_API_KEY is unset"),
        (failure(400, "temperature must be at most 1"), 1, "HTTP 400 temperature must be"),
        (failure(400, "Unsupported parameter: max_tokens or max_completion_tokens"), 2, "HTTP 400"),
        ((307, "", {"Location": "/elsewhere"}), 1, "HTTP 307"),
        ((200, "<html>" + "Welcome " * 500, {}), 3, "not a finished chat completion: <html>Welcome"),
    ],
)
def test_a_lasting_failure_stops_the_run_and_stores_nothing(
    served, server, waits, response, requests, message
):
    server.play(response)
    with pytest.raises(PerDucerError, match=message) as raised:
        served(retries=2, concurrency=1).answer(["a", "b"])
    assert server.prompts == ["a"] * requests
    assert len(str(raised.value)) < 600 and "\n" not in str(raised.value)
    server.respond = echo
    assert [reply.text for reply in served().answer(["a", "b"])] == ["On a", "On b"]


def test_a_server_that_is_down(served, waits):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(PerDucerError, match=rf"^{address}: .*\(attempts: 6\)"):
            served(address=address, timeout=1).answer(list("abcdefgh"))


def test_a_server_that_never_replies(served, server, waits):
    server.respond = lambda _: server.released.wait() and None
    with pytest.raises(PerDucerError, match=r"no reply in 0.05 seconds \(attempts: 2\)"):
        served(timeout=0.05, retries=1).answer(["a"])


def test_options_that_a_server_rejects_are_renamed_or_left_out(served, server, capsys):
    def respond(request):
        if "max_tokens" in request.body:
            return failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        if "temperature" in request.body:
            return failure(400, "Only the default is allowed.", param="temperature", code="unsupported_value")
        if "seed" in request.body:
            problem = {"loc": ["body", "seed"], "msg": "Extra inputs are not permitted", "input": "top_p"}
            return 422, {"detail": [problem]}, {}
        return echo(request)

    server.respond = respond
    summarizer = served(retries=0)
    assert [reply.text for reply in summarizer.answer(list("abc"))] == ["On a", "On b", "On c"]
    summarizer.answer(["d"])
    assert server.prompts.count("d") == 1
    assert server.requests[-1].body.keys() == {"model", "messages", "max_completion_tokens", "top_p"}
    warnings = capsys.readouterr().err
    assert (warnings.count("`temperature`"), warnings.count("`seed`"), "max_" in warnings) == (1, 1, False)
