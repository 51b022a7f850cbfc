import csv
import json

import polars as pl
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.tables import EVENTS
from perducer_core.datasets.load import read_corpus

TABLE = ["doc_id", "doc_text", "uid", "summary_model", "summary_text", "summary_rating"]
NEWS = {"id": "abc", "site": "cnn", "title": "News", "article": "A report."}


def post(name):
    return {"id": name, "post": f"Post\n{name}", "title": f"Title {name}", "subreddit": "baking"}


def comparison(name, confidence, chosen="chosen", **changes):
    choice = int((confidence or 0) > 5)
    texts = ["other", chosen] if choice else [chosen, "other"]
    summaries = [{"text": f" {text}", "policy": "ref", "note": None} for text in texts]
    row = {"info": post(name), "summaries": summaries, "choice": choice, "worker": "w"}
    return row | {"extra": {"confidence": confidence}} | changes


def rating(name, overall, text="rated"):
    return {"info": post(name), "summary": {"text": f" {text}", "axes": {"overall": overall}}, "worker": "w"}


def references(corpus):
    return corpus.events.select("doc_id", "summary").rows()


@pytest.mark.parametrize(("rule", "clicks"), [("strength", "123789"), ("published", "6789")])
def test_click_rules(folder, write, rule, clicks):
    write("batch3.json", [comparison(str(confidence), confidence) for confidence in [*range(1, 10), None]])
    corpus = read_corpus(folder, click_rule=rule)
    assert references(corpus) == [(n, "chosen" if n in clicks else None) for n in [*"123456789", "None"]]
    assert corpus.events["action"].to_list().count("skip") == 10 - len(clicks)
    assert corpus.documents.row(0) == ("1", "Title 1", "Post\n1", "baking")


@pytest.mark.parametrize("step", [1, -1])
def test_the_strongest_click_wins_and_text_breaks_ties(folder, write, step):
    judged = [(4, "a"), (8, "b"), (9, "d"), (1, "c"), (9, ""), (None, "a")]
    write("batch3.json", [comparison("p", *judgement) for judgement in judged[::step]])
    corpus = read_corpus(folder)
    assert references(corpus) == [("p", "c")]
    assert corpus.dropped == {"merged_judgement": 5}


def test_events_follow_first_judgements_and_batch_numbers(folder, write):
    write("batch10.json", [comparison("a", 9), comparison("c", 9)])
    write("batch9.json", [comparison("c", 4), comparison("b", 4)])
    assert references(read_corpus(folder)) == [("c", "chosen"), ("b", None), ("a", "chosen")]


def test_sources_are_merged_in_order_of_precedence(folder, write):
    write(
        "a.csv",
        [TABLE, ["p", "Post\np", "w", "ref", " listed", "4.0"], ["t", "Only\nhere", "w", "ref", "t", ""]],
    )
    write("axis.json", [rating("p", 7), rating("q", 6), rating("r", 5), rating("s", None), rating("s", 5)])
    write("batch3.json", [comparison(name, 9) for name in "pqr"])
    corpus = read_corpus(folder)
    assert dict(references(corpus)) == {"p": "listed", "q": "rated", "r": "chosen", "s": None, "t": "t"}
    assert corpus.documents["title"].to_list() == ["Title p", "Title q", "Title r", "Title s", ""]
    assert corpus.dropped == {"merged_judgement": 5}


def test_news_is_counted_and_posts_without_ids_get_one(folder, write):
    infos = [NEWS, NEWS | {"id": None}, {"post": "Post\np"}, {"post": "Nameless"}]
    write("batch3.json", [comparison("p", 9), *(comparison("", 9, info=info, worker="x") for info in infos)])
    corpus = read_corpus(folder)
    assert corpus.dropped == {"cnn_dailymail": 2}
    assert corpus.events.cast(EVENTS).join(corpus.documents, on="doc_id").select("user_id", "body").sort(
        pl.all()
    ).rows() == [
        ("w", "Post\np"),
        ("x", "Nameless"),
        ("x", "Post\np"),
    ]
    assert corpus.documents.height == 2


def test_the_parquet_export_with_null_keys_in_subfolders(folder):
    nulls = dict.fromkeys([*NEWS, *post("")])
    parts = {
        "comparisons": [comparison("p", 1), comparison("q", None), comparison("", 9, info=NEWS)],
        "axis": [rating("r", 6, "good"), rating("r", 7, "very good")],
    }
    for name, rows in parts.items():
        (folder / name).mkdir()
        table = pl.DataFrame([row | {"info": nulls | row["info"]} for row in rows])
        table.write_parquet(folder / name / "0000.parquet")
    corpus = read_corpus(folder)
    assert references(corpus) == [("r", "very good"), ("p", "chosen"), ("q", None)]
    assert corpus.dropped == {"cnn_dailymail": 1, "merged_judgement": 1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"info": {"id"', "not JSON"),
        (json.dumps(comparison("p", 9, choice=2)), "choice"),
        (json.dumps(comparison("p", 9, choice=None)), "needs summaries and a choice"),
        (json.dumps(comparison("p", 90)), "extra.confidence"),
        (json.dumps(comparison("p", 9, worker=" ")), "worker"),
        (json.dumps(comparison("p", 9, info={"id": "p"})), "neither a post nor an article"),
    ],
)
def test_a_bad_line_is_refused(folder, line, message):
    (folder / "batch3.json").write_text(f"\n{line}\n{json.dumps(comparison('p', 9))}\n")
    with pytest.raises(PerDucerError, match=f"batch3.json, line 2: .*{message}"):
        read_corpus(folder)


def test_a_rating_must_be_a_number(folder, write):
    write("table.csv", [TABLE, ["p", "Post", "w", "ref", "Text", "high"]])
    with pytest.raises(PerDucerError, match="line 2: summary_rating holds 'high'"):
        read_corpus(folder)


def test_news_alone_is_an_error(folder, write):
    write("cnndm0.json", [comparison("", 9, info=NEWS)])
    with pytest.raises(PerDucerError, match=r"no usable events \(dropped cnn_dailymail: 1\)"):
        read_corpus(folder)


def test_the_real_reference_table(folder, reference_data):
    [path] = reference_data("data/reddit").glob("*.csv")
    (folder / path.name).symlink_to(path)
    corpus = read_corpus(folder)
    events = corpus.events.filter(action="summarize")
    assert (events.height, events["user_id"].n_unique(), corpus.documents.height) == (1206, 32, 1038)
    assert (events["doc_id"].value_counts()["count"] >= 2).sum() == 89


def test_the_real_files_merge(reference_data):
    folder = reference_data("data/reddit")
    rows = [json.loads(line) for path in folder.glob("*.json") for line in path.read_bytes().splitlines()]
    with next(folder.glob("*.csv")).open(encoding="utf-8", newline="") as file:
        listed = {(row["uid"], row["doc_id"]) for row in csv.DictReader(file)}
    judged = [((row["worker"], row["info"]["id"]), row["extra"]["confidence"]) for row in rows]
    clicked = listed | {pair for pair, confidence in judged if confidence not in (4, 5, 6)}

    corpus = read_corpus(folder)
    assert set(corpus.events.filter(action="summarize").select("user_id", "doc_id").rows()) == clicked
    assert corpus.events.height == len(listed | {pair for pair, _ in judged})
    assert corpus.events.height + corpus.dropped["merged_judgement"] == 1771 + 1206
    assert corpus.events["user_id"].n_unique() == 30 + 32 - 28
    assert (corpus.documents["title"] == "").sum() == 1038 - 162
