from datetime import datetime

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets import pens
from perducer_core.datasets.corpus import CODED_EVENTS
from perducer_core.datasets.load import read_corpus

NEWS = ["News ID", "Category", "Topic", "Headline", "News body", "Title entity", "Entity content"]
LOG = ["UserID", "ClicknewsID", "dwelltime", "exposure_time", "pos", "neg", "start", "end", "dwelltime_pos"]
TEST = ["userid", "clicknewsID", "posnewID", "rewrite_titles"]


def stamp(day):
    return f"6/{day}/2019 9:05:03 AM"


def article(doc_id, body="A body."):
    return [doc_id, "sports", "golf", f"About {doc_id}", body, "{'a': 'b'}", "{}"]


def impression(user, history="", days=(), pos="", neg="", day=20):
    times = "#TAB#".join(map(stamp, days))
    return [user, history, " ".join("0" for _ in days), times, pos, neg, stamp(day), stamp(day + 1), "7"]


@pytest.fixture
def read(folder, write):
    def write_and_read(*, news=None, train=None, valid=None, test=None):
        write("news.tsv", [NEWS, *(news or [article(f"N{n}") for n in range(1, 7)])])
        for name, header, rows in [
            ("train", LOG, train),
            ("valid", LOG, valid),
            ("personalized_test", TEST, test),
        ]:
            if rows is not None:
                write(f"{name}.tsv", [header, *rows])
        return read_corpus(folder)

    return write_and_read


def steps(corpus):
    return [(doc, action, time and time.day) for _, doc, action, time, _, _ in corpus.events.rows()]


def test_long_quoted_and_empty_bodies(read):
    long, quoted = "word " * 30_000 + "end", '"Fore," she said.\tThen\nshe left.'
    news = [article("N3", ""), article("N2", quoted), article("N1", long)]
    corpus = read(news=news, valid=[impression("U1", pos="N1 N3 N9")])
    assert corpus.format == "pens"
    assert corpus.documents.rows() == [
        ("N1", "About N1", long, "sports"),
        ("N2", "About N2", quoted, "sports"),
    ]
    assert corpus.dropped == {"empty_body": 1, "event_on_empty_document": 1, "event_on_unknown_document": 1}


def test_history_is_counted_once_across_rows_and_files(read):
    history = {"history": "N3 N2 N1 N3", "days": (10, 9, 9, 11)}
    corpus = read(
        train=[impression("U1", **history, pos="N4", neg="N6 N5", day=22)],
        valid=[impression("U1", **history, pos="N5", day=21)],
    )
    assert steps(corpus) == [
        ("N2", "click", 9),  # tied with N1, and listed before it
        ("N1", "click", 9),
        ("N3", "click", 10),
        ("N3", "click", 11),
        ("N5", "click", 21),
        ("N4", "click", 22),
        ("N6", "skip", 22),
        ("N5", "skip", 22),
    ]
    assert corpus.events["partition"].to_list() == ["train"] * 4 + ["valid"] + ["train"] * 3
    assert corpus.dropped == {"repeated_click": 4}
    assert corpus.events.schema == CODED_EVENTS


def test_times_are_month_first_on_a_twelve_hour_clock(read):
    row = impression("U1", "N1 N2 N3")
    row[3] = "6/7/2019 12:01:02 AM#TAB#6/7/2019 1:00:00 PM#TAB#11/12/2019 12:30:00 PM"
    assert read(train=[row]).events["time"].to_list() == [
        datetime(2019, 6, 7, 0, 1, 2),
        datetime(2019, 6, 7, 13),
        datetime(2019, 11, 12, 12, 30),
    ]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (3, stamp(1), "2 ids in ClicknewsID but 1 times"),
        (3, "", "2 ids in ClicknewsID but 0 times"),
        (3, f"{stamp(1)}#TAB#13/6/2019 9:05:03 AM", "exposure_time holds '13/6/2019 9:05:03 AM'"),
        (6, "2019-06-20", "start holds '2019-06-20'"),
    ],
)
def test_bad_times_are_refused(read, column, value, message):
    row = impression("U2", "N1 N2", (1, 2))
    row[column] = value
    with pytest.raises(PerDucerError, match=f"train.tsv, line 3: {message}"):
        read(train=[impression("U1", pos="N1"), row])


@pytest.mark.parametrize("separator", [";;", "#TAB#"])
def test_clicks_come_before_headlines_which_keep_their_articles(read, separator):
    headlines = ['  "Par"\tat last ', "", "Ends in;", "Written again", "Also clicked"]
    corpus = read(test=[["NT1", "N6,N1", "N4,N2,N3,N4,N1", separator.join(headlines)]])
    assert corpus.events.rows() == [
        ("NT1", "N6", "click", None, None, "test"),
        ("NT1", "N1", "click", None, None, "test"),
        ("NT1", "N4", "summarize", None, '"Par"\tat last', "test"),
        ("NT1", "N3", "summarize", None, "Ends in;", "test"),
        ("NT1", "N1", "summarize", None, "Also clicked", "test"),
    ]
    assert corpus.dropped == {"empty_summary": 1, "repeated_summary": 1}


def test_a_test_user_may_lack_clicks_or_headlines(read):
    corpus = read(test=[["NT1", "", "N1", "One"], ["NT2", "N2", "", ""]])
    assert steps(corpus) == [("N1", "summarize", None), ("N2", "click", None)]
    assert corpus.dropped == {}


@pytest.mark.parametrize("headlines", ["One", "One;;Two;;Three"])
def test_headlines_are_never_shifted(read, headlines):
    with pytest.raises(PerDucerError, match=r"personalized_test.tsv, line 2: 2 ids in posnewID but [13] in"):
        read(test=[["NT1", "N3", "N1,N2", headlines]])


def test_a_headline_takes_the_place_of_its_logged_click(read):
    corpus = read(
        train=[
            impression("U1", "N1", (5,), pos="N2 N3", neg="N4", day=20),
            impression("U1", "N1 N2", (5, 20), day=21),
            impression("U2", pos="N2"),
        ],
        test=[["U1", "N1,N5", "N4,N3,N2,N2", "Skipped;; ;;Clicked;;Again"]],
    )
    assert steps(corpus) == [
        ("N1", "click", 5),
        ("N2", "summarize", 20),
        ("N3", "click", 20),  # its headline is empty
        ("N4", "skip", 20),
        ("N5", "click", None),
        ("N4", "summarize", None),
        ("N2", "click", 20),  # U2's
    ]
    assert corpus.events.row(1)[-2:] == ("Clicked", "test")
    assert corpus.dropped == {
        "click_became_summary": 1,
        "empty_summary": 1,
        "repeated_click": 3,
        "repeated_summary": 1,
    }


def test_a_headline_replaces_the_earliest_of_several_clicks(read):
    corpus = read(train=[impression("U1", "N1 N1", (8, 3))], test=[["U1", "", "N1", "One"]])
    assert steps(corpus) == [("N1", "summarize", 3), ("N1", "click", 8)]


def test_sharding_changes_nothing(read, monkeypatch):
    files = {
        "train": [
            impression(f"U{n % 12}", "N1 N2", (2, 1), pos="N3", neg="N4", day=n + 3) for n in range(20)
        ],
        "valid": [],
        "test": [[user, "N1,N5", "N2", "Two"] for user in ["V", "U7", "NT1", "NT2"]],
    }
    whole = read(**files)
    monkeypatch.setattr(pens, "_SHARD_USERS", 2)
    sharded = read(**files)
    assert sharded.events.equals(whole.events) and sharded.dropped == whole.dropped
    assert sharded.events["user_id"].is_sorted() and sharded.events["user_id"].n_unique() == 15


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"news.tsv": NEWS}, "has only news.tsv"),
        ({"train.tsv": LOG, "valid.tsv": LOG}, "needs news.tsv"),
        ({"news.tsv": NEWS, "dev.tsv": LOG}, "dev.tsv: this has a PENS header"),
        ({"news.tsv": NEWS, "old/news.tsv": NEWS, "train.tsv": LOG}, "Keep one of the two"),
        (
            {"news.tsv": NEWS, "valid.tsv": LOG, "train.tsv": impression("U1")},
            "train.tsv, line 1: there is no UserID",
        ),
    ],
)
def test_an_incomplete_folder_is_explained(folder, write, files, message):
    for name, first_row in files.items():
        write(name, [first_row])
    with pytest.raises(PerDucerError, match=message):
        read_corpus(folder)


def test_ids_may_be_separated_by_any_run_of_spaces_and_commas(read):
    corpus = read(train=[impression("U1", pos=" N1,N2 ,  N3\u00a0N4,", neg=" , ")])
    assert corpus.events["doc_id"].to_list() == ["N1", "N2", "N3", "N4"] and corpus.dropped == {}


def test_a_history_click_inside_an_impression_that_has_it_counts_once(read):
    row = impression("U1", history="N1 N2 N2", days=(21, 21, 9), pos="N2", day=20)  # It ends on day 21.
    corpus = read(train=[row])
    assert steps(corpus) == [("N2", "click", 9), ("N2", "click", 20), ("N1", "click", 21)]
    assert corpus.dropped == {"repeated_click": 1}


def test_headlines_in_a_log_are_summaries(folder, write):
    write("news.tsv", [NEWS, article("N1"), article("N2")])
    rows = [[*impression("U1", pos="N1 N2"), "One;;Two"], [*impression("U2", pos="N1"), ""]]
    write("train.tsv", [[*LOG, "rewrite_titles"], *rows])
    found = read_corpus(folder).events.select("doc_id", "action", "summary").rows()
    assert found == [("N1", "summarize", "One"), ("N2", "summarize", "Two"), ("N1", "click", None)]


def test_marks_in_an_unquoted_file_are_text(folder, write):
    bodies = ['"Never closed', 'a nail of 2"', '"Whole"', '"Opens" a sentence']
    rows = [NEWS, *(article(f"N{n}", body) for n, body in enumerate(bodies))]
    (folder / "news.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    write("train.tsv", [LOG, impression("U1", pos="N1")])
    assert read_corpus(folder).documents["body"].to_list() == bodies
