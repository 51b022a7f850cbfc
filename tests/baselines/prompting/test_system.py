"""What each method asks. A recorder counts a token a word, so that budgets can be worked by hand."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from perducer_core.baselines.prompting import system
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import FrozenEntry, SummarizerSettings
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event
from perducer_core.summarizers.base import Reply, Request
from perducer_core.summarizers.load import decoding_of, open_summarizer

PROMPTS = Path(__file__).parents[3] / "prompts"
METHODS = ["zero_shot", "two_shot", "chaining", "retrieval"]
ARTICLE = "The island ferry stops for the winter. Its hull needs repairs."
INSTRUCTION = (
    "Write one headline of about 10 words for the article above. "
    "Use only its facts, and reply with nothing else."
)
DOCUMENTS = {
    "query": Document("Secret", ARTICLE),
    "copy": Document("Secret", ARTICLE),
    "later": Document("Later", "A bridge opens."),
    "blank": Document("Blank", " "),
    "boat": Document("Boat", "A new ferry will carry islanders across the strait."),
    "cake": Document("Cake", "Bakers met in the town hall on Sunday. " * 9 + "A lemon tart won the prize."),
    "golf": Document("Golf", "The golf club elected a captain."),
    "opera": Document("Opera", "The opera house has a new roof."),
    "tax": Document("Tax", "Income tax rises in April."),
}
HISTORY = (
    Event(CLICK, "boat"),
    Event(SUMMARIZE, "tax", "borrowed", surrogate=True),
    Event(CLICK, "cake"),
    Event(SUMMARIZE, "cake", "Lemon tart wins"),
    Event(SKIP, "golf"),
    Event(CLICK, "copy"),
    Event(CLICK, "opera"),
)
LINES = ["- Read: Boat", "- Read: Tax", "- Wrote: Lemon tart wins", "- Skipped: Golf", "- Read: Opera"]
QUERY = Query(0, 0, "reader", "query", HISTORY)


class Recorder:
    def __init__(self):
        self.prompts, self.max_input_tokens, self.faults = [], 1000, {}

    def count_tokens(self, text):
        return len(text.split())

    def fits(self, prompt):
        return self.count_tokens(prompt) <= self.max_input_tokens

    def answer(self, prompts):
        first = len(self.prompts)
        self.prompts += prompts
        return [
            Reply(f"reply{call}", self.faults.get(call), self.count_tokens(prompt), seconds=1)
            for call, prompt in enumerate(prompts, first)
        ]

    def reply(self, conversations, *, max_new_tokens):
        return self.answer([prompt for (prompt,) in conversations])


@pytest.fixture
def model(monkeypatch):
    recorder = Recorder()
    monkeypatch.setattr(system, "open_chat", lambda *_: recorder)
    return recorder


@pytest.fixture
def run(fold_data):
    def go(
        method, queries=(QUERY,), *, settings=(), task=(), documents=(), folder=PROMPTS, gold=None, **keys
    ):
        served = {"summarizer": "own", "summarizers": {"own": SummarizerSettings(backend="served")}}
        changed = replace(
            fold_data,
            settings=fold_data.settings.model_copy(update={"rollout": "fixed", **served} | dict(settings)),
            task=fold_data.task.model_copy(update=dict(task)),
            documents=DOCUMENTS | dict(documents),
            queries=list(queries),
        )
        entry = FrozenEntry(key=f"systems.{method}", method=method, **keys)
        return system.run(changed, entry, templates=folder, gold=gold)

    return go


def lines(prompt):
    return [line for line in prompt.splitlines() if line.startswith("- ")]


def test_the_history_has_each_article_once_and_neither_surrogates_nor_the_title(run, model):
    assert run("zero_shot").replies[0].text == "reply0"
    assert lines(model.prompts[0]) == LINES
    assert model.prompts[0].endswith(f"{ARTICLE}\n\n{INSTRUCTION}")
    assert "Secret" not in model.prompts[0]


@pytest.mark.parametrize(("tokens", "kept"), [(0, 0), (17, 0), (18, 1), (25, 2), (26, 3)])
def test_the_oldest_history_is_dropped_first(run, model, tokens, kept):
    """The words around the history are 15, and its last lines have 5, 3 and 3."""
    [note] = run("zero_shot", history_tokens=tokens).notes
    assert lines(model.prompts[0]) == LINES[5 - kept :]
    assert f"{kept}.0 of a reader's 5.0 past items" in note
    assert ("none for 1 of 1" in note) == (not kept)


@pytest.mark.parametrize("method", METHODS[:3])
def test_without_a_history_the_prompt_is_the_plain_one_and_no_article_gets_none(run, model, method):
    outcome = run(method, [replace(QUERY, history=()), Query(1, 0, "other", "blank", HISTORY)])
    assert model.prompts == [f"{ARTICLE}\n\n{INSTRUCTION}"]
    assert outcome.replies[1] == Reply("")


def test_a_paragraph_sees_the_title_and_an_untitled_item_its_first_words(run, model):
    run("zero_shot", task={"style": "paragraph"}, documents={"opera": Document("", "word " * 99)})
    assert f"Secret {ARTICLE}\n\nSummarize the text above" in model.prompts[0]
    assert lines(model.prompts[0])[-1] == "- Read:" + " word" * 24


def test_examples_are_the_latest_real_summaries_with_what_they_drew_on(run, model):
    prolific = (Event(SUMMARIZE, "boat", "First"), Event(SUMMARIZE, "later", "Second"), *HISTORY[1:])
    notes = run("two_shot", [QUERY, Query(1, 0, "other", "query", prolific)], example_tokens=6).notes
    one, two = model.prompts
    assert "article: A lemon tart won the prize.\nThe reader's headline: Lemon tart wins" in one
    assert [prompt.count("Earlier article") for prompt in (one, two)] == [1, 2]
    assert "headline: Second" in two
    assert [line for line in lines(two) if "Wrote" in line] == ["- Wrote: First"]
    assert "1 of 2 readers had fewer than 2 summaries" in notes[1]


@pytest.mark.slow
def test_a_small_context_costs_the_history_then_the_examples_then_the_article(run, model):
    stages = []
    for model.max_input_tokens in range(160, 60, -1):
        notes = run("two_shot", example_tokens=500).notes
        prompt = model.prompts[-1]
        assert model.fits(prompt)
        assert ("article was cut" in notes[-1]) == (ARTICLE not in prompt)
        stages.append((bool(lines(prompt)), prompt.count("Bakers") == 9, ARTICLE in prompt))
    order = [(True, True, True), (False, True, True), (False, False, True), (False, False, False)]
    assert list(dict.fromkeys(stages)) == order


def test_a_chain_passes_each_reply_on_and_sums_their_costs(run, model):
    outcome = run("chaining", history_tokens=14, chunk_tokens=8)
    first, second, points, summary = model.prompts
    assert [lines(first), lines(second)] == [LINES[1:3], LINES[3:]]
    assert ["reply0" in second, "reply1" in points, "reply2" in summary] == [True] * 3
    assert [ARTICLE in prompt for prompt in model.prompts] == [False, False, True, True]
    assert outcome.replies[0] == Reply("reply3", None, len(" ".join(model.prompts).split()), seconds=4)
    assert "4.0 of a reader's 5.0" in outcome.notes[0]


def test_a_chain_keeps_a_cut_off_note_and_passes_over_a_refused_one(run, model):
    model.faults = {0: "cut_off", 1: "refused"}
    notes = run("chaining", history_tokens=14, chunk_tokens=8).notes
    assert "reply0" in model.prompts[2]
    assert "2.0 of a reader's 5.0" in notes[0]
    assert notes[1].startswith("Of the chains' steps, 1 gave no text")


@pytest.mark.models
def test_retrieval_keeps_the_most_similar_of_what_was_opened(run, model):
    run("retrieval", history_tokens=18)
    run("retrieval")
    assert lines(model.prompts[0]) == ["- Read: Boat"]
    assert set(lines(model.prompts[1])) == set(LINES) - {"- Skipped: Golf"}


@pytest.mark.parametrize(
    ("settings", "fault", "joined"),
    [
        ({"rollout": "fixed"}, None, []),
        ({"rollout": "generated"}, None, ["- Wrote: reply0"]),
        ({"rollout": "generated"}, "refused", ["- Read: Secret"]),
        ({"rollout": "gold"}, None, ["- Wrote: reference0"]),
        ({"rollout": "gold", "history": "clicks_only"}, None, ["- Read: Secret"]),
    ],
)
def test_rollout_adds_to_its_own_readers_history_and_never_to_the_examples(
    run, model, settings, fault, joined
):
    before, after = Event(CLICK, "boat"), Event(CLICK, "tax")
    queries = [
        Query(0, 0, "reader", "query", (before,)),
        Query(1, 0, "other", "later", (before,)),
        Query(2, 0, "reader", "later", (before, after)),
    ]
    gold = {each: f"reference{each}" for each in range(3)} if settings["rollout"] == "gold" else None
    model.faults = {0: fault}
    run("two_shot", queries, settings=settings, gold=gold)
    assert list(map(lines, model.prompts)) == [LINES[:1], LINES[:1], [LINES[0], *joined, LINES[1]]]
    assert "Earlier article" not in model.prompts[2]


def test_rollout_misses_no_event_when_histories_differ_in_their_middle(run, model):
    boat, tax = Event(CLICK, "boat"), Event(CLICK, "tax")
    queries = [
        Query(0, 0, "reader", "query", (Event(CLICK, "later"), boat)),
        Query(1, 0, "reader", "later", (boat, tax)),
    ]
    run("zero_shot", queries, settings={"rollout": "generated"})
    assert lines(model.prompts[1]) == [LINES[0], "- Wrote: reply0", LINES[1]]


def test_users_text_is_not_a_template(run, model):
    text = "{{ 6 * 7 }} {% if %} <b> & {#"
    run("zero_shot", documents={"query": Document("", text), "opera": Document(text, "Body")})
    assert model.prompts[0].count(text) == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "chaining_summary",
            b"a\n{{ artcle }}",
            "summary.jinja, line 2: 'artcle' is undefined.*given article",
        ),
        ("history", b"a\nb\n{% for %}", "history.jinja, line 3: .*Correct the Jinja syntax"),
        ("history", b"\n{{ history[0].titel }}", "history.jinja, line 2: .*'titel'"),
        ("history", b"{{ history.clear() }}", "history.jinja, line 1: .*may only read"),
        ("history", b"{{ 1 / 0 }}", "history.jinja, line 1: division by zero. Correct"),
        ("history", None, "profile.jinja, line 7: .* has no history.jinja"),
        ("chaining_points", None, "has no chaining_points.jinja. Restore"),
        ("chaining_points", b"\xff", "points.jinja: .*Save it as UTF-8"),
        ("chaining_points", b"{{ profile }}", "points.jinja never shows the article"),
    ],
)
def test_a_bad_template_is_explained_before_any_call(run, model, tmp_path, name, text, message):
    path = shutil.copytree(PROMPTS, tmp_path / "prompts") / f"{name}.jinja"
    path.write_bytes(text) if text else path.unlink()
    with pytest.raises(PerDucerError, match=message):
        run("chaining", folder=path.parent)
    assert not model.prompts


@pytest.mark.parametrize("backend", ["extractive", "vanilla"])
def test_a_summarizer_that_takes_no_prompt_is_refused(run, backend):
    settings = {"summarizers": {"own": SummarizerSettings(backend=backend, model="any")}}
    with pytest.raises(PerDucerError, match=f"{backend} backend takes none. Set systems.two_shot.summarizer"):
        run("two_shot", settings=settings)


def test_another_methods_key_is_refused(run):
    with pytest.raises(PerDucerError, match=r"systems\.zero_shot\.chunk_tokens is not a parameter"):
        run("zero_shot", chunk_tokens=5)


@pytest.mark.models
def test_on_a_real_model_a_new_reader_gets_the_plain_summary(run, fold_data):
    entry = SummarizerSettings(backend="seq2seq", model="google/flan-t5-small")
    queries = [replace(QUERY, history=()), replace(QUERY, query_id=1)]
    settings = {"summarizers": {"own": entry}}
    new, known = run("chaining", queries, settings=settings, note_tokens=4).replies.values()
    decoding = decoding_of(fold_data.settings, fold_data.task)
    assert open_summarizer(entry, decoding).write([Request("", ARTICLE, ())]) == [new]
    assert all([new.text, known.text])
    assert known.prompt_tokens > 3 * new.prompt_tokens
