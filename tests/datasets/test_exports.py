"""Exports as other systems write them. The tables are invented, in each system's layout."""

import json
from datetime import datetime

import polars as pl
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.diagnosis import diagnose
from perducer_core.datasets.load import read_corpus

DOCUMENTS = [("1", "Bridge’s back", "The bridge reopened.", ""), ("2", "Frost", "Apples are few.", "")]
TIMES = [datetime(2024, 5, 6, 8, 15), datetime(2024, 5, 6, 8, 16)]
CLICKS = [("ann", "1", "click", TIMES[0]), ("ann", "2", "click", TIMES[1])]


def pair(key, **value):
    return {"key": key, "value": {"string_value": None, "int_value": None} | value}


POSTS = [{"id": int(n), "title": title, "html": f"<p>{body}</p>"} for n, title, body, _ in DOCUMENTS]
WORDPRESS = [
    {
        "id": x["id"],
        "title": {"rendered": x["title"].replace("’", "&#8217;")},
        "content": {"rendered": x["html"]},
    }
    for x in POSTS
]
GHOST = {"db": [{"meta": {"version": "5"}, "data": {"tags": [{"id": 9, "title": "Farms"}], "posts": POSTS}}]}
GA4 = [
    {
        "event_timestamp": 1_714_983_300_000_000 + 60_000_000 * n,
        "event_name": "page_view",
        "event_params": [pair("page_title", string_value="T"), pair("article_id", int_value=n + 1)],
        "user_pseudo_id": "ann",
    }
    for n in range(2)
]
SEGMENT = [
    {"event": "Article Opened", **who, "properties": {"article_id": n}, "timestamp": f"{time}Z"}
    for (_, n, _, time), who in zip(
        CLICKS, [{"userId": None, "anonymousId": "ann"}, {"userId": "ann", "anonymousId": "x"}], strict=True
    )
]
OF_GA4 = {
    "user_id": "user_pseudo_id",
    "doc_id": ["event_params.article_id", "id"],
    "action": "event_name",
    "time": "event_timestamp",
}
OF_SEGMENT = {
    "user_id": ["userId", "anonymousId"],
    "doc_id": ["properties.article_id", "id"],
    "action": "event",
    "time": "timestamp",
}


def events_of(corpus):
    return corpus.events.select("user_id", "doc_id", "action", "time").rows()


@pytest.mark.parametrize(
    ("articles", "texts"),
    [
        (WORDPRESS, {"body": "content.rendered", "title": "title.rendered"}),
        (GHOST, {"body": "html"}),
        ({"posts": POSTS, "meta": {"pagination": {"page": 1}}}, {"body": "html"}),
    ],
)
@pytest.mark.parametrize(("events", "columns"), [(GA4, OF_GA4), (SEGMENT, OF_SEGMENT)])
@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
def test_dotted_paths_reach_into_nested_exports(folder, write, articles, texts, events, columns, kind):
    (folder / "articles.json").write_text(json.dumps(articles, indent=1))
    if kind == "parquet":
        pl.DataFrame(events).write_parquet(folder / "events.parquet")
    else:
        write("events.jsonl", events)
    actions = {"page_view": "click", "Article Opened": "click"}
    corpus = read_corpus(folder, logs=LogSettings(columns=columns | texts, actions=actions))
    assert (corpus.documents.rows(), events_of(corpus), corpus.dropped) == (DOCUMENTS, CLICKS, {})

    guessed = LogSettings(**diagnose(folder, LogSettings()).entry)
    corpus = read_corpus(folder, logs=guessed)
    assert (corpus.documents.rows(), events_of(corpus)) == (DOCUMENTS, CLICKS)


def test_eb_nerd_needs_only_its_columns(folder):
    pl.DataFrame({"article_id": [1, 2, 3], "body": ["A", "B", "C"]}).write_parquet(
        folder / "articles.parquet"
    )
    (folder / "train").mkdir()
    later = datetime(2024, 6, 1)
    behaviors = {"user_id": [7, 8], "article_id": [None, 1], "impression_time": later}
    lists = {"article_ids_inview": [[3, 1, 2], []], "article_ids_clicked": [[1], []]}
    pl.DataFrame(behaviors | lists).write_parquet(folder / "train/behaviors.parquet")
    history = {"user_id": [7], "impression_time_fixed": [TIMES], "article_id_fixed": [[2, 3]]}
    pl.DataFrame(history).write_parquet(folder / "train/history.parquet")
    columns = {
        "doc_id": "article_id",
        "clicked": ["article_ids_clicked", "article_id_fixed"],
        "shown": "article_ids_inview",
        "time": ["impression_time", "impression_time_fixed"],
    }
    corpus = read_corpus(folder, logs=LogSettings(columns=columns))
    assert [row[1:] for row in events_of(corpus)] == [
        *[("2", "click", TIMES[0]), ("3", "click", TIMES[1])],
        *[("3", "skip", later), ("1", "click", later), ("2", "skip", later)],
    ]
    assert corpus.dropped == {"event_without_id": 1}
    assert diagnose(folder, LogSettings()).entry == {"columns": columns}

    pl.DataFrame(history | {"article_id_fixed": [[2]]}).write_parquet(folder / "train/history.parquet")
    with pytest.raises(PerDucerError, match=r"history\.parquet, row 1: time is a list"):
        read_corpus(folder, logs=LogSettings(columns=columns))


@pytest.mark.parametrize("shown", ["[1 2]", "['1', '2']", "1|2", "{1,2}"])
def test_a_list_may_be_written_out_in_a_cell(folder, write, shown):
    write("documents.csv", [["doc_id", "body"], *([n, f"Text {n}"] for n in "123")])
    write("events.csv", [["user_id", "seen", "opened"], ["ann", shown, "2 3"], ["bob", "1", ""]])
    corpus = read_corpus(folder, logs=LogSettings(columns={"shown": "seen", "clicked": "opened"}))
    assert [" ".join(row[:3]) for row in events_of(corpus)] == [
        "ann 1 skip",
        "ann 2 click",
        "ann 3 click",
        "bob 1 skip",
    ]


def test_placeholders_are_no_readers_unless_it_is_said_otherwise(folder, write):
    nobody = [
        "(not set)",
        "None",
        "null",
        "NULL",
        "undefined",
        r"\N",
        "NaN",
        "00000000-0000-0000-0000-000000000000",
    ]
    write("documents.csv", [["doc_id", "body"], ["1", "Text"]])
    write("clicks.csv", [["user_id", "doc_id"], *([user, "1"] for user in [*nobody, "0", "Nan"])])
    corpus = read_corpus(folder)
    assert (corpus.events["user_id"].to_list(), corpus.dropped) == (["0", "Nan"], {"placeholder_user": 8})
    assert read_corpus(folder, logs=LogSettings(no_user=[0])).dropped == {"placeholder_user": 1}
