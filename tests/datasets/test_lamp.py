import json

import polars as pl
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import DatasetSettings
from perducer_core.datasets.load import read_corpus
from perducer_core.evaluation.metrics.lamp import lamp_results
from perducer_core.graph.build import build_graph
from perducer_core.graph.queries import with_histories

PROMPTS = {
    4: "Generate a headline for the following article: ",
    5: "Generate a title for the following abstract of a paper: ",
}


def write(folder, task=4, encoding="utf-8"):
    """Each name stands for a text and its title. The last profile holds a dev question."""

    def question(name, *profile):
        key = "text" if task == 4 else "abstract"
        items = [
            {"id": 7, key: f"On {each}.", "title": each.title(), "date": ord(each[0])} for each in profile
        ]
        return {"id": f"q-{name}", "input": f"{PROMPTS[task]}On {name}.", "profile": items}

    parts = {
        "train": [question(name, "mills", "ferries") for name in ("quays", "tides", "gulls")],
        "dev": [question("otters", "mills", "ferries"), question("rye", "ovens")],
        "test": [question("wheat", "rye", "ovens")],
    }
    for part, questions in parts.items():
        (folder / f"{part}_questions.json").write_text(json.dumps(questions, indent=1), encoding)
        golds = [{"id": each["id"], "output": f"Running {each['id'][2:]}"} for each in questions]
        if part != "test":
            (folder / f"{part}_outputs.json").write_text(json.dumps({"task": f"LaMP_{task}", "golds": golds}))
    return folder


@pytest.mark.parametrize(("task", "encoding"), [(4, "utf-8"), (5, "utf-8-sig")])
def test_the_split_is_kept_and_a_history_is_the_profile(tmp_path, params, task, encoding):
    corpus = read_corpus(write(tmp_path, task, encoding))
    graph = build_graph(corpus, DatasetSettings(), params)
    bodies = dict(graph.documents.select("doc_id", "body").iter_rows())
    test = graph.queries.filter(split="test")
    found = {
        bodies[each.doc_id]: [event.summary for event in each.history]
        for each in with_histories(test, graph.histories)
    }
    assert found == {"On otters.": ["Ferries", "Mills"], "On rye.": ["Ovens"], "On wheat.": ["Ovens"]}
    assert set(test.filter(~pl.col("surrogate"))["reference"]) == {"Running otters", "Running rye"}
    (trained,) = ([event.summary for event in each.events] for each in graph.training)
    (validation,) = graph.queries.filter(split="validation")["reference"]
    assert trained[:2] == ["Ferries", "Mills"]
    assert sorted([*trained[2:], validation]) == ["Running gulls", "Running quays", "Running tides"]
    assert set(graph.questions["task"]) == {f"LaMP_{task}"}


def test_predictions_answer_every_question_and_are_scored_without_stemming(tmp_path):
    questions = read_corpus(write(tmp_path)).questions.filter(pl.col("part") != "train")
    scores = questions.with_columns(
        system=pl.lit("perducer"), summary=pl.Series(["Wheat", "otters run", None])
    )
    files, figures = lamp_results(questions, scores)
    assert files == {
        "test_outputs.json": {"task": "LaMP_4", "golds": [{"id": "q-wheat", "output": "Wheat"}]},
        "dev_outputs.json": {
            "task": "LaMP_4",
            "golds": [{"id": "q-otters", "output": "otters run"}, {"id": "q-rye", "output": ""}],
        },
    }
    # One word of two matches, and the empty answer scores 0.
    assert figures == {"rouge_1": 0.25, "rouge_l": 0.25, "unanswered": 1, "test_unanswered": 0}


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("dev_outputs", None, "needs dev_outputs.json"),
        ("train_questions", None, "needs train_questions.json"),
        (
            "dev_outputs",
            lambda text: text.replace("q-rye", "q-barley"),
            "entry 2: .* no output with the id 'q-rye'",
        ),
        ("dev_questions", lambda text: text.replace("a headline", "a tweet"), "entry 1: .* task 4 or 5"),
        ("dev_questions", lambda text: text.replace('"title": "Ovens",', ""), "entry 2: profile.0.title"),
        ("dev_questions", lambda text: text[:-30], "entry 2: it is not whole JSON"),
        ("dev_questions", lambda text: "{}", "no entries"),
    ],
)
def test_a_fault_names_its_file_and_entry(tmp_path, name, change, message):
    path = write(tmp_path) / f"{name}.json"
    if change:
        path.write_text(change(path.read_text()))
    else:
        path.unlink()
    with pytest.raises(PerDucerError, match=message):
        read_corpus(tmp_path)


def test_questions_whose_profiles_are_one_writers_other_texts_have_one_reader(tmp_path, params):
    texts = ["eels", "newts", "toads", "frogs"]
    profiles = {
        own: [{"text": f"On {x}.", "title": x.title()} for x in texts if x != own] for own in texts[:2]
    }
    questions = [{"id": own, "input": f"{PROMPTS[4]}On {own}.", "profile": x} for own, x in profiles.items()]
    (write(tmp_path) / "test_questions.json").write_text(json.dumps(questions))
    corpus = read_corpus(tmp_path)
    assert corpus.questions.filter(part="test")["user_id"].n_unique() == 1 and not corpus.dropped
    graph = build_graph(corpus, DatasetSettings(), params)
    asked = with_histories(graph.queries.filter("surrogate"), graph.histories)
    assert [[event.summary for event in each.history] for each in asked] == [["Toads", "Frogs"]] * 2
