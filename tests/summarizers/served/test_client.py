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


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "Content Exists Risk"),
        failure(403, "Your chosen model requires moderation and your input was flagged"),
        failure(400, "Data inspection failed"),
        failure(403, "Blocked"),
    ],
)
@pytest.mark.parametrize(
    "prompts", [["bad", "a"], ["a", "bad"], ["bad"], ["a", *(f"bad {n}" for n in range(30))]]
)
def test_a_refused_prompt_never_stops_a_run(served, server, refusal, prompts):
    server.respond = lambda request: refusal if "bad" in request.prompt else echo(request)
    faults = [reply.fault for reply in served(concurrency=1).answer(prompts)]
    assert faults == ["refused" if "bad" in each else None for each in prompts]
    server.respond = echo
    explained = any(word in str(refusal) for word in ("Risk", "flagged"))  # Only these are stored.
    assert any(reply.fault for reply in served().answer(prompts)) == explained


def test_a_server_that_begins_to_refuse_everything_stops_the_run(served, server):
    server.play(FINE, failure(400, "Your balance is too low"))
    with pytest.raises(PerDucerError, match="balance is too low"):
        served(concurrency=1).answer([str(n) for n in range(100)])
    assert len(server.requests) == 23  # one reply, 21 refusals and the harmless prompt


def test_a_model_that_thinks_past_its_limit_is_cut_off(served, server, capsys):
    server.play(
        failure(400, "Could not finish the message because max_tokens or model output limit was reached")
    )
    assert served().answer(["a"])[0].fault == "cut_off" and "`thinking_tokens`" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("ending", "fault"),
    [
        ("content_filter: RECITATION", "refused"),
        ("insufficient_system_resource", "unfinished"),
        ("repetition", "unfinished"),
        (None, "unfinished"),
        ("eos", None),
    ],
)
def test_only_a_known_good_ending_is_finished(served, server, ending, fault):
    server.play(completion("Mill will clo", ending), FINE)
    assert served().answer(["a"])[0].fault == fault
    assert (served().answer(["a"])[0].text == "Fine") == (fault == "unfinished")


def test_an_entry_omits_and_adds_options(served, server):
    for request in ({}, {"temperature": None, "top_p": 1, "reasoning_effort": "low"}):
        served(request=request).answer(["a"])
    usual, own = (each.body for each in server.requests)
    assert usual.pop("temperature") is not None and own == usual | {"top_p": 1, "reasoning_effort": "low"}


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("temperature", "`temperature` is deprecated for this model"),
        ("top_p", "top_p must be 1 when using greedy sampling"),
    ],
)
def test_an_option_that_a_model_forbids_is_left_out(served, server, option, said):
    server.respond = lambda request: failure(400, said) if option in request.body else FINE
    assert served().answer(["a"])[0].text == "Fine"


def test_a_prompt_without_spaces_that_the_server_cut_is_too_long(served, server):
    prompt = "市长表示大桥将缩短居民的通勤时间。" * 100
    for read, fault in ((512, "too_long"), (1000, None)):
        server.play(completion("Fine", usage={"prompt_tokens": read}))
        assert served().answer([prompt])[0].fault == fault
