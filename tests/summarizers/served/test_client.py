"""Servers that fail, throttle, or speak another dialect."""

import socket

import pytest

from perducer_core.core.errors import PerDucerError
from tests.summarizers.served.stub import completion, echo, failure

FINE = completion("Fine")


SOON = {"Retry-After": "0.001"}


def test_passing_failures_are_retried(served, server):
    server.play(failure(503, headers=SOON), failure(429, headers=SOON), FINE)
    assert served(retries=2).answer(["a"])[0].text == "Fine"


@pytest.mark.parametrize(
    ("response", "requests", "message"),
    [
        (failure(500, "out of memory", SOON), 3, "HTTP 500 out of memory"),
        (completion("Fi", "abort"), 1, "not a finished chat completion"),
        (failure(404, "The model `small` does not exist."), 1, "does not exist. Check the server"),
        (failure(401), 1, "it wants a key, and PERDUCER_API_KEY is unset"),
        (failure(400, "temperature must be at most 1"), 1, "HTTP 400 temperature must be"),
        (failure(400, "Unsupported parameter: max_tokens or max_completion_tokens"), 2, "HTTP 400"),
        ((307, "", {"Location": "/elsewhere"}), 1, "HTTP 307"),
        ((200, "<html>" + "Welcome " * 500, {}), 1, "not a finished chat completion: <html>Welcome"),
    ],
)
def test_a_lasting_failure_stops_the_run_and_stores_nothing(served, server, response, requests, message):
    server.play(response)
    with pytest.raises(PerDucerError, match=message) as raised:
        served(retries=2, concurrency=1).answer(["a", "b"])
    assert server.prompts == ["a"] * requests
    assert len(str(raised.value)) < 600 and "\n" not in str(raised.value)
    server.respond = echo
    assert [reply.text for reply in served().answer(["a", "b"])] == ["On a", "On b"]


def test_a_server_that_is_down(served):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        with pytest.raises(PerDucerError, match=rf"^{address}: Connection error"):
            served(address=address, timeout=1, retries=0).answer(list("abcdefgh"))


def test_a_server_that_never_replies(served, server):
    server.respond = lambda _: server.released.wait() and None
    with pytest.raises(PerDucerError, match="timed out"):
        served(timeout=0.05, retries=0).answer(["a"])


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
