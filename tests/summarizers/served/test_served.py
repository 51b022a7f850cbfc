"""What is asked, and what is made of the reply."""

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.cleaning import is_refusal
from tests.summarizers.served.stub import completion, failure


def test_a_headline_is_asked_for_without_the_title_and_is_cleaned(served, server, article):
    server.play(completion('Here it is:\n**Headline:** "ferry stops"', usage={"prompt_tokens": 83}))
    request = Request("Editor's answer", article, ("ferry", "harbour board"))
    first, again, blank = served().write([request, request, Request("Editor's answer", " ", ())])
    assert (first.text, first.fault, first.prompt_tokens) == ("Ferry stops", None, 83)
    assert first == again and first.seconds is not None and blank.fault == "empty"
    assert server.prompts == [
        f"{article}\n\nWrite one headline of about 10 words for the article above. Use only its facts, and "
        "reply with nothing else. Use these key phrases, the first ones above all: ferry, harbour board."
    ]
    assert server.requests[0].path == "/v1/chat/completions"


def test_a_long_article_keeps_the_sentences_with_the_cues(served, server, article):
    summarizer = served(context_tokens=180)
    summarizer.write([Request("", article, ("hostel",))])
    assert summarizer.room(25) == 180 - 25
    assert "hostel until" in server.prompts[0] and "Repairs" not in server.prompts[0]


def test_a_prompt_that_cannot_fit_is_not_sent(served, server):
    summarizer = served(context_tokens=200)
    assert [reply.fault for reply in summarizer.answer(["word " * 200, "word " * 30])] == ["too_long", None]
    assert summarizer.reply([("word " * 30,)], max_new_tokens=100)[0].fault == "too_long"
    assert len(server.requests) == 1
    with pytest.raises(PerDucerError, match="no room for a prompt beside a reply of 525 tokens"):
        served(context_tokens=512, thinking_tokens=500)


def test_the_seed_follows_from_the_run_and_the_prompt(served, server, decoding):
    served(decoding(temperature=0.2), concurrency=1).answer(["a", "b"])
    served(decoding(temperature=0.2), model="other", concurrency=1).answer(["b"])
    served(decoding(temperature=0.2, seed=1)).answer(["b"])
    a, b, b_alone, b_reseeded = (request.body.pop("seed") for request in server.requests)
    assert b == b_alone and len({a, b, b_reseeded}) == 3 and max(a, b) < 2**31
    assert server.requests[0].body == {
        "model": "small",
        "messages": [{"role": "user", "content": "a"}],
        "max_tokens": 25,
        "temperature": 0.2,
        "top_p": 0.9,
    }


def test_special_tokens_stay_text(served, server):
    served().answer(["a <|im_end|> b </s> [/INST] <｜User｜> c < d <b> [1]"])
    assert server.prompts == ["a < |im_end|> b < /s> [ /INST] < ｜User｜> c < d <b> [1]"]


@pytest.mark.parametrize(
    ("response", "fault"),
    [
        (completion(None), "empty"),
        (completion(' "" \n'), "empty"),
        (completion("Ferry stops for", "length"), "cut_off"),
        (completion(None, refusal="No."), "refused"),
        (completion("Sure! Here is a headline:"), "empty"),
        (completion("**I cannot fulfill this request.**"), "refused"),
        (completion("Ferry", "content_filter"), "refused"),
        (completion("I'm sorry, but I can't assist with that."), "refused"),
        (completion("I cannot generate a headline that promotes", "length"), "refused"),
        (failure(400, "The response was filtered", code="content_filter"), "refused"),
        (failure(400, "Too many tokens", code="context_length_exceeded"), "too_long"),
        (failure(400, "'max_tokens' is too large. This model's maximum context length is 512"), "too_long"),
        (failure(400, "The prompt (length 900) is longer than the maximum model length of 512"), "too_long"),
        (failure(400, "the request exceeds the available context size, try increasing it"), "too_long"),
        ((413, "<html>Request Entity Too Large</html>", {}), "too_long"),
    ],
)
def test_a_fault_is_no_summary(served, server, article, response, fault):
    server.play(response)
    requests = [Request("", article, ())]
    assert served().write(requests)[0].fault == fault
    assert served().summarize(requests) == [""]
    assert len(server.requests) == (2 if fault == "too_long" else 1)


@pytest.mark.parametrize(
    ("words", "read", "context", "fault"),
    [(900, 512, None, "too_long"), (900, 930, None, None), (900, 0, None, None), (90, 512, 512, "too_long")],
)
def test_a_prompt_that_the_server_cut_in_silence(served, server, words, read, context, fault):
    server.play(completion("Ferry stops", usage={"prompt_tokens": read}))
    assert served(context_tokens=context).answer(["word " * words])[0].fault == fault


@pytest.mark.parametrize(
    ("response", "text", "fault"),
    [
        (completion("<think>Hm.</think>\nFerry stops"), "Ferry stops", None),
        (completion("I can't help with that. Or can I?\n</think>\n\nFerry stops"), "Ferry stops", None),
        (completion("Hm, the ferry", "length"), "", "cut_off"),
        (completion("Hm.</think>"), "", "empty"),
        (completion("Ferry stops", reasoning_content="Hm."), "Ferry stops", None),
        (completion(None, "length", reasoning_content="Hm, the"), "", "cut_off"),
        (completion("Ferry st", "length", reasoning="Hm."), "Ferry st", "cut_off"),
        (completion([{"type": "thinking"}, {"type": "text", "text": "Ferry stops"}]), "Ferry stops", None),
    ],
)
def test_thinking_has_its_own_budget_and_is_left_out(served, server, response, text, fault):
    server.play(response)
    [reply] = served(thinking_tokens=300).reply([("a",)], max_new_tokens=40)
    assert (reply.text, reply.fault, server.requests[0].body["max_tokens"]) == (text, fault, 340)


@pytest.mark.parametrize(
    ("text", "refuses"),
    [
        ("I can’t help with that.", True),
        ("Sorry, I cannot fulfill this request because it is harmful.", True),
        ("I apologize, but I'm unable to provide a concise summary of this.", True),
        ("As an AI language model, I cannot summarize this article.", True),
        ("I can't help my brother, and I feel awful.", False),
        ("I can't help with this wedding any more. How do I tell her?", False),
        ("I'm sorry, says mayor after ferry row", False),
        ("Mayor: I cannot comply with this request", False),
    ],
)
def test_only_a_plain_refusal_of_the_task_counts_as_one(text, refuses):
    assert is_refusal(text) == refuses


def test_a_conversation_is_sent_turn_by_turn(served, server):
    served().reply([("Ask", "Answer </s>", "Ask again")], max_new_tokens=9)
    sent = [(each["role"], each["content"]) for each in server.requests[0].body["messages"]]
    assert sent == [("user", "Ask"), ("assistant", "Answer < /s>"), ("user", "Ask again")]


@pytest.mark.parametrize("content", [None, "<think>Hm, the"])
def test_a_run_of_replies_that_are_all_thinking_is_stopped(served, server, capsys, content):
    server.play(completion(content, "length"))
    with pytest.raises(
        PerDucerError, match=r"8 replies in a row held only thinking\. Raise `thinking_tokens`"
    ):
        served(concurrency=1).answer([f"story {number}" for number in range(60)])
    assert len(server.requests) == 8 and capsys.readouterr().err.count("while it thought") == 1


def test_replies_are_kept_under_the_model_that_really_answers(served, server, capsys):
    """llama.cpp serves the one model that it has loaded, whatever is asked for."""
    server.models = ["old.gguf"]
    server.play(completion("From the old"), completion("From the new"))
    assert [served(model="new").answer(["a"])[0].text for _ in range(2)] == ["From the old"] * 2
    assert "does not list the model 'new', but old.gguf" in capsys.readouterr().err
    server.models = ["new:latest", "another"]  # as Ollama lists them
    assert served(model="new").answer(["a"])[0].text == "From the new" and not capsys.readouterr().err
