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
from perducer_core.summarizers.chat import Chat, Completion
from perducer_core.summarizers.load import decoding_of, open_summarizer
from perducer_core.summarizers.variants.examples import Example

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


class Recorder(Chat):
    trims = False

    def __init__(self, decoding):
        super().__init__(SummarizerSettings(backend="causal", model="words"), decoding, None)
        self.conversations, self.max_input_tokens, self.faults = [], 8000, {}

    @property
    def prompts(self):
        return [each[-1] for each in self.conversations]

    def count_tokens(self, text):
        return len(text.split())

    def length(self, conversation):
        return sum(map(self.count_tokens, conversation))

    def room(self, max_new_tokens):
        return self.max_input_tokens

    def _complete(self, conversations, max_new_tokens):
        first = len(self.conversations)
        self.conversations += conversations
        return [
            Completion(f"Reply{call}", self.faults.get(call), prompt_tokens=self.length(each), seconds=1)
            for call, each in enumerate(conversations, first)
        ]


@pytest.fixture
def model(fold_data):
    return Recorder(decoding_of(fold_data.settings, fold_data.task))


@pytest.fixture
def run(fold_data, model):
    def go(method, queries=(QUERY,), *, settings=(), task=(), documents=(), folder=PROMPTS, **keys):
        changed = replace(
            fold_data,
            settings=fold_data.settings.model_copy(update={"rollout": "fixed"} | dict(settings)),
            task=fold_data.task.model_copy(update=dict(task)),
            documents=DOCUMENTS | dict(documents),
            queries=list(queries),
            swapped=keys.pop("swapped", ()),
        )
        own = {query.query_id: ["ferry", "hull"] for query in queries if method == "cues"}
        cues = keys.pop("given", system.Cues(own, {}, {}))
        rest = {"templates": folder, "worked": keys.pop("worked", ()), "gold": keys.pop("gold", None)}
        entry = FrozenEntry(key=f"systems.{method}", method=method, **keys)
        chat = system.open_model(changed, entry, folder) if "summarizers" in settings else model
        return system.run(changed, entry, chat, cues, **rest)

    return go


def lines(prompt):
    return [line for line in prompt.splitlines() if line.startswith("- ")]


def test_the_history_has_each_article_once_and_neither_surrogates_nor_the_title(run, model):
    assert run("zero_shot").replies[0].text == "Reply0"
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


LONG = {f"old{n}": Document(f"Title {n} of the past", "Body.") for n in range(2000)}
PROLIFIC = (*(Event(CLICK, each) for each in LONG), *HISTORY)
WORKED = [Example("Mill shuts", "The mill shuts in May.")]


def test_by_default_the_history_fills_the_context_and_is_one_prefix_for_all_of_a_readers_queries(run, model):
    documents = LONG | {"long": Document("", "Ferry news. " * 400)}
    queries = [Query(0, 0, "reader", "later", PROLIFIC), Query(1, 0, "reader", "long", PROLIFIC)]
    run("two_shot", queries, documents=documents, worked=WORKED)
    short, long = (prompt.partition("New article")[0] for prompt in model.prompts)
    assert short == long and "Title 1999 of" in short and "Title 0 of" not in short
    assert 7700 < model.length(model.conversations[1]) <= 8000


@pytest.mark.parametrize("method", ["cues", *METHODS[:3]])
def test_every_contestant_has_the_same_worked_examples_and_article(run, model, method):
    """The frame is 47 tokens, and 256 are spare. So 2,048 of history leave 649 for the article."""
    model.max_input_tokens = 3000
    documents = LONG | {"query": Document("", " ".join(f"w{n}" for n in range(5000)))}
    notes = run(method, [replace(QUERY, history=PROLIFIC)], documents=documents, worked=WORKED).notes
    *turns, prompt = model.conversations[-1]
    assert turns == [f"The mill shuts in May.\n\n{INSTRUCTION}", "Mill shuts"]
    assert " w648\n\n" in prompt and "only the beginning of 1 of 1 articles" in notes[-1]
    assert max(map(model.length, model.conversations)) <= 3000
    assert method == "cues" or model.count_tokens(model.prompts[0]) > 2048


def test_a_context_that_would_starve_the_history_is_refused_unless_that_is_asked_for(run, model):
    model.max_input_tokens = 500
    with pytest.raises(PerDucerError, match="room for 213 tokens of history, and a fair contest needs 2,048"):
        run("two_shot")
    assert run("cues").replies[0].text == "Reply0"
    assert run("zero_shot", history_tokens=20).figures == {"history_tokens": 20, "history_share": 1 / 5}
    with pytest.raises(PerDucerError, match="no room for an article"):
        run("cues", worked=WORKED * 20)


def test_controls_have_another_readers_history_or_cues_and_then_a_new_readers(run, model):
    other = [replace(QUERY, user_id="other", history=(Event(CLICK, "golf"),))]
    found = run("zero_shot", swapped=other, given=system.Cues({}, {}, {0: []}))
    assert [lines(each) for each in model.prompts] == [LINES, ["- Read: Golf"], []]
    assert {kind: each[0].text for kind, each in found.controls.items()} == {
        "swapped": "Reply1",
        "generic": "Reply2",
    }
    assert "5.0 of a reader's 5.0" in found.notes[0]
    found = run("cues", given=system.Cues({0: ["hull"]}, {0: ["island"]}, {0: ["winter"]}))
    assert model.prompts[2] == model.prompts[-1] == f"{ARTICLE}\n\n{INSTRUCTION}"
    assert [each.rpartition(": ")[2] for each in model.prompts[3:6]] == ["hull.", "island.", "winter."]
    assert [found.controls[kind][0].text for kind in ("swapped", "generic")] == ["Reply4", "Reply5"]


@pytest.mark.parametrize(("code", "name"), [("nb", "Norwegian"), ("de", "German"), ("ja", "Japanese")])
def test_a_text_in_another_language_is_to_be_answered_in_it(run, model, code, name):
    run("zero_shot", task={"language": code})
    assert model.prompts[0].endswith(f"nothing else. Write in {name}.")


def test_a_chain_passes_each_reply_on_and_sums_their_costs(run, model):
    outcome = run("chaining", history_tokens=14, chunk_tokens=8)
    first, second, points, summary = model.prompts
    assert [lines(first), lines(second)] == [LINES[1:3], LINES[3:]]
    assert ["Reply0" in second, "Reply1" in points, "Reply2" in summary] == [True] * 3
    assert [ARTICLE in prompt for prompt in model.prompts] == [False, False, True, True]
    assert outcome.replies[0] == Reply("Reply3", None, len(" ".join(model.prompts).split()), seconds=4)
    assert "4.0 of a reader's 5.0" in outcome.notes[0]


def test_a_chain_keeps_a_cut_off_note_and_passes_over_a_refused_one(run, model):
    model.faults = {0: "cut_off", 1: "refused"}
    notes = run("chaining", history_tokens=14, chunk_tokens=8).notes
    assert "Reply0" in model.prompts[2]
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
        ({"rollout": "generated"}, None, ["- Wrote: Reply0"]),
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
    assert lines(model.prompts[1]) == [LINES[0], "- Wrote: Reply0", LINES[1]]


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
    settings = {"summarizer": "own", "summarizers": {"own": SummarizerSettings(backend=backend, model="any")}}
    with pytest.raises(PerDucerError, match=f"{backend} backend takes none. Set systems.two_shot.summarizer"):
        run("two_shot", settings=settings)


def test_another_methods_key_is_refused(run):
    with pytest.raises(PerDucerError, match=r"systems\.zero_shot\.chunk_tokens is not a parameter"):
        run("zero_shot", chunk_tokens=5)


@pytest.mark.models
def test_on_a_real_model_a_new_reader_gets_the_plain_summary(run, fold_data):
    entry = SummarizerSettings(backend="seq2seq", model="google/flan-t5-small")
    queries = [replace(QUERY, history=()), replace(QUERY, query_id=1)]
    settings = {"summarizer": "own", "summarizers": {"own": entry}}
    new, known = run(
        "chaining", queries, settings=settings, note_tokens=4, history_tokens=99
    ).replies.values()
    decoding = decoding_of(fold_data.settings, fold_data.task)
    assert open_summarizer(entry, decoding).write([Request("", ARTICLE, ())]) == [new]
    assert all([new.text, known.text])
    assert known.prompt_tokens > 3 * new.prompt_tokens
