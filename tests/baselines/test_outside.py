import json
from dataclasses import replace

import polars as pl
import pytest

from perducer_core.baselines.fold import Predictions, without_own_article
from perducer_core.baselines.outside import document_lines, query_lines, read_predictions
from perducer_core.baselines.results import read_results, write_results
from perducer_core.core.errors import PerDucerError
from perducer_core.graph.trajectory import Event
from perducer_core.summarizers.base import Reply

QUERIES = pl.DataFrame({"query_id": [4, 5, 6], "user_id": ["ann", "007", "ann"], "doc_id": ["a", "a", "b"]})
HEADER = "query_id,user_id,doc_id,summary\n"


def read(tmp_path, text, name="mine.csv"):
    (path := tmp_path / name).write_text(text, encoding="utf-8")
    return read_predictions(path, QUERIES).replies


def test_a_query_holds_its_history_and_not_its_answer(fold_data):
    rows = [json.loads(line) for line in query_lines(fold_data.queries, fold_data.documents, fold_data.task)]
    bodies = {
        row["doc_id"]: row["body"]
        for row in map(json.loads, document_lines(fold_data.queries, fold_data.documents))
    }
    for row, query in zip(rows, fold_data.queries, strict=True):
        assert fold_data.documents[query.doc_id].title not in json.dumps(row, ensure_ascii=False)
        assert row["body"] == fold_data.documents[query.doc_id].body
        assert [(e["action"], e["doc_id"], e["summary"]) for e in row["history"]] == [
            e[:3] for e in query.history
        ]
        assert all(bodies[event.doc_id] == fold_data.documents[event.doc_id].body for event in query.history)
        assert not any(event["summary"] for event in row["history"] if event["doc_id"] in fold_data.held_out)
    assert any(event["summary"] for row in rows for event in row["history"])


def test_a_surrogate_is_not_passed_off_as_a_readers_summary(fold_data):
    query = max(fold_data.queries, key=lambda each: sum(bool(event.summary) for event in each.history))
    query = replace(query, history=tuple(event._replace(surrogate=True) for event in query.history))
    [line] = query_lines([query], fold_data.documents, fold_data.task)
    assert {event["summary"] for event in json.loads(line)["history"]} == {None}


def test_blank_and_absent_predictions_are_faults(tmp_path):
    replies = read(tmp_path, f'{HEADER}5.0,007,a,"Mill shuts, at last"\n4,ann,a, \n')
    assert replies == {4: Reply("", "empty"), 5: Reply("Mill shuts, at last"), 6: Reply("", "missing")}
    line = '{"query_id": 6, "user_id": "ann", "doc_id": "b", "prediction": "Ferry stops", "body": "x"}'
    assert read(tmp_path, line, "mine.jsonl")[6] == Reply("Ferry stops")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}4,ann,a,x\n9,ann,a,x\n", "line 3: there is no query '9'"),
        (f"{HEADER}4,ann,b,x\n", "line 2: query 4 is user_id 'ann' with doc_id 'a'"),
        (f"{HEADER}4,ann,a,x\n4,ann,a,y\n", "line 3: query 4 repeats line 2"),
        ("query_id,summary\n4,x\n", "there is no user_id, doc_id"),
        (HEADER, "it has no rows"),
    ],
)
def test_predictions_for_other_queries_are_refused(tmp_path, text, message):
    with pytest.raises(PerDucerError, match=f"mine.csv.*{message}"):
        read(tmp_path, text)


def test_folds_are_pooled(tmp_path):
    folds = [
        Predictions(
            {n: Reply("own")}, variants={"base": {n: Reply("", "empty")}}, figures=figures, notes=["Once."]
        )
        for n, figures in ((1, {"auc": 0.5, "auc_low": 0.4}), (0, {"auc": 0.7, "auc_low": 0.6}))
    ]
    for _ in range(2):
        write_results(tmp_path / "x", folds, name="x")
    rows, about = read_results(tmp_path / "x")
    assert rows["x"].select("query_id", "summary").rows() == [(0, "own"), (1, "own")]
    assert rows["x_base"]["fault"].to_list() == ["empty", "empty"]
    assert (about.figures, about.notes) == ({"auc": 0.6}, ["Once. (fold 0, fold 1)"])
    write_results(tmp_path / "x", folds[:1], name="x")
    assert read_results(tmp_path / "x")[1].notes == ["Once."]


def test_a_copy_of_the_article_is_kept_out_of_the_history(fold_data):
    query = fold_data.queries[0]
    own = fold_data.documents[query.doc_id]
    documents = {
        query.doc_id: own,
        "retitled": own._replace(title="Another title"),
        "updated": own._replace(body=f"{own.body} More."),
        "other": own._replace(title="Another title", body="Another story."),
    }
    query = replace(query, history=tuple(Event("click", doc_id) for doc_id in documents))
    assert without_own_article(query, documents).history == (Event("click", "other"),)
