import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from perducer_core.api import Article, Event, Model
from perducer_core.core.errors import PerDucerError

pytestmark = pytest.mark.models


@pytest.fixture
def summarize(perducer, released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("story.json").write_text(json.dumps(released.article, indent=2))
    return lambda options: perducer("summarize", "--model", released.model, *options.split())


@pytest.fixture
def logs(released, tmp_path):
    """The kept history as reader 007's in a whole log, newest first, beside a reader 7 with one click."""
    history = pl.DataFrame(released.history).with_columns(
        user_id=pl.lit("007"), time=1_700_000_000 + pl.row_index()
    )
    other = history.head(1).with_columns(user_id=pl.lit("7"))
    documents = pl.concat([history, pl.DataFrame([released.article | {"doc_id": "new"}])], how="diagonal")
    (folder := tmp_path / "logs").mkdir()
    pl.concat([history, other]).drop("title", "body").reverse().write_csv(
        folder / "events.csv", separator=";"
    )
    documents.select("doc_id", "title", "body").write_parquet(folder / "Documents.parquet")
    return folder


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_it_runs_offline_on_a_new_article_without_yake_or_dvc(released, tmp_path):
    Model(released.model)  # fetches the pretrained models
    (tmp_path / "story.html").write_text("<title>x</title><p>Rare otters\x1b[2J swim by the mill.</p>")
    code = (
        "import sys; from perducer_core import api, cli\n"
        "try: cli.main()\n"
        "finally: print({'yake', 'dvc'} & sys.modules.keys())"
    )
    options = ["--model", released.model, "--article", tmp_path / "story.html", "--explain"]
    done = subprocess.run(
        [sys.executable, "-c", code, "summarize", *options, "--history", released.folder / "history.jsonl"],
        capture_output=True,
        text=True,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        cwd=Path(__file__).parent.parent.parent,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    cues, summary, *_, imported = done.stdout.splitlines()
    assert "otters" in cues and summary == "summary: Rare otters[2J swim by the mill."
    assert imported == "set()"


@pytest.mark.parametrize(
    "options",
    [
        "--history inline.jsonl",
        "--history inline.jsonl --user 007",
        "--history logs/events.csv --user 007",
        "--history logs --user 007",
        "--history ids.tsv --documents logs/Documents.parquet",
    ],
)
def test_every_form_of_a_history_gives_the_same_answer(summarize, released, logs, options):
    pl.DataFrame(released.history).drop("doc_id").write_ndjson("inline.jsonl")
    pl.DataFrame(released.history).drop("title", "body").write_csv("ids.tsv", separator="\t")
    result = summarize(f"{options} --article story.json --json --max-characters 200")
    (answer,) = lines(result)
    assert list(answer) == ["cues", "summary", "fallback", "lead", "highlight", "highlight_cue"]
    assert result.stderr == ""
    assert answer["cues"] == released.personal and answer["summary"] in released.article["body"]


@pytest.mark.parametrize(
    "options",
    ["", "--history empty.csv", "--history header.csv", "--history list.json", "--history logs --user 8"],
)
def test_a_reader_without_events_gets_the_generic_cues(summarize, released, logs, options):
    for name, text in {"empty.csv": "", "header.csv": "user_id,doc_id,action\n", "list.json": "[]"}.items():
        Path(name).write_text(text)
    result = summarize(f"{options} --article story.json --json -k 4")
    assert lines(result)[0]["cues"] == released.generic[:4]
    assert ("new reader" in result.stderr) == bool(options)


def test_events_that_cannot_be_used_are_counted(summarize, released, logs):
    with (logs / "events.csv").open("a") as file:
        file.write("click;gone;;007;1700000009\nsummarize;N1007;;007;1700000009\nclick;gone;;7;1700000009\n")
    result = summarize("--history logs/events.csv --user 007 --article story.json --json")
    assert lines(result)[0]["cues"] == released.personal
    assert "left out 2 of the events (empty_summary: 1, event_on_unknown_document: 1)" in result.stderr


def test_pairs_get_a_line_each_in_their_order(summarize, released, logs):
    Path("pairs.csv").write_text("User ID,Doc ID\nnobody,new\n007,new\n7,N1008\nnobody,new\n7,new\n")
    result = summarize("--history logs/events.csv --pairs pairs.csv")
    found = lines(result)
    assert [each["user_id"] for each in found] == ["nobody", "007", "7", "nobody", "7"]
    assert [found[0]["cues"], found[1]["cues"]] == [released.generic, released.personal]
    alone = lines(summarize("--history logs --user 7 --article story.json --json"))[0]
    assert found[4] == {"user_id": "7", "doc_id": "new"} | alone
    assert "'nobody'" in result.stderr

    pl.DataFrame([released.article | {"user_id": "007"}]).write_csv("inline.csv")
    assert lines(summarize("--history logs --pairs inline.csv")) == [found[1] | {"doc_id": "1"}]


def test_a_pair_without_an_article_is_answered_and_named(summarize, logs):
    Path("pairs.csv").write_text("user_id,doc_id\n7,gone\n7,new\n")
    result = summarize("--history logs --pairs pairs.csv --explain")
    gone, new = lines(result)
    assert (gone["summary"], gone["fallback"]) == ("", "empty") and new["cues"]
    assert "no body for 1 of its rows, such as the article 'gone'" in result.stderr


def test_an_article_can_be_named_by_its_id(summarize, logs):
    reader = "--history logs --user 007 --json"
    assert lines(summarize(f"{reader} --doc-id new")) == lines(summarize(f"{reader} --article story.json"))
    with pytest.raises(PerDucerError, match="'old' has no body in logs"):
        summarize(f"{reader} --doc-id old")


def test_a_row_that_names_no_article_is_counted_and_another_readers_is_ignored(summarize):
    Path("events.csv").write_text(
        "user_id,body,action\nann,Rain fell.,click\nbob,,click\nbob,Sun shone.,click\n"
    )
    ann, bob = (summarize(f"--history events.csv --article story.json --user {x}") for x in ("ann", "bob"))
    assert ann.stderr == "" and "event_without_id: 1" in bob.stderr


def test_an_explanation_names_events_without_which_the_cue_falls(summarize, released):
    pl.DataFrame(released.history).write_csv("history.csv")
    (answer,) = lines(summarize("--history history.csv --article story.json --json --explain"))
    assert [each["cue"] for each in answer["explanation"]] == answer["cues"] == released.personal
    cue, event = max(
        ((each["cue"], event) for each in answer["explanation"] for event in each["events"]),
        key=lambda pair: pair[1]["effect"],
    )
    named = released.history[-event["events_ago"]]
    assert event.items() >= {key: named[key] for key in ("action", "doc_id", "title", "summary")}.items()
    rest = [
        Event(e["action"], Article(e["body"], e["title"]), e["summary"])
        for e in released.history
        if e != named
    ]
    without = Model(released.model).reader(rest).keyphrases(Article(**released.article), k=500)
    assert without.index(cue) > answer["cues"].index(cue)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --article"),
        ("--article story.json --pairs story.json", "--pairs alone"),
        ("--article story.json --user 7", "Give that too"),
        ("--article absent.txt", "absent.txt: No such file"),
        ("--article blank.txt", "the article is empty"),
        ("--article story.json --history logs/events.csv", "holds 2 readers.*--user"),
        ("--article story.json --history ids.csv", "none of its articles, such as 'N1007'.*--documents"),
        ("--pairs pairs.csv --history logs", "pairs.csv, line 2: the article 'gone' has no body"),
        ("--pairs story.json", "no user_id"),
        ("--article story.json -k 501", "k is 501"),
    ],
)
def test_bad_input_is_named(summarize, logs, options, message):
    Path("blank.txt").write_text(" \n")
    Path("ids.csv").write_text("doc_id\nN1007\n")
    Path("pairs.csv").write_text("user_id,doc_id\n7,gone\n")
    with pytest.raises(PerDucerError, match=message):
        summarize(options)


def test_the_tables_may_have_any_name_that_training_takes(summarize, logs):
    expected = lines(summarize("--history logs --user 007 --article story.json --json"))
    (logs / "events.csv").rename(logs / "Clicks_2024.csv")
    (logs / "Documents.parquet").rename(logs / "articles.parquet")
    assert lines(summarize("--history logs --user 007 --article story.json --json")) == expected


def test_advice_on_settings_names_the_models_own_file(summarize):
    Path("past.csv").write_text("body,time\nOtters swim.,01/02/2024\nMills close.,03/02/2024\n")
    with pytest.raises(PerDucerError, match=r"`date_order`.* under `logs` in .*perducer-model\.json"):
        summarize("--history past.csv --article story.json")


def test_a_public_data_sets_folder_is_a_history_too(summarize, released):
    rows = [*released.history[:2], released.article | {"doc_id": "new"}]
    texts = [(each["doc_id"], each["title"], " ".join(each["body"].split())) for each in rows]
    for name in ("mind", "own"):
        Path(name).mkdir()
    Path("mind/news.tsv").write_text(
        "".join(f"{x}\tnews\tnews\t{y}\t{z}\turl\t[]\t[]\n" for x, y, z in texts)
    )
    Path("mind/behaviors.tsv").write_text(f"1\tU1\t11/12/2019 2:14:46 PM\t{texts[0][0]}\t{texts[1][0]}-0\n")
    pl.DataFrame(texts, ["doc_id", "title", "body"], orient="row").write_csv("own/documents.csv")
    Path("own/events.csv").write_text(
        f"user_id,doc_id,action\nU1,{texts[0][0]},click\nU1,{texts[1][0]},skip\n"
    )
    mind, own = (summarize(f"--history {name} --user U1 --doc-id new --json") for name in ("mind", "own"))
    assert lines(mind) == lines(own) and lines(mind)[0]["cues"] and "no usable events" not in mind.stderr
