from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.load import read_corpus
from perducer_core.datasets.logs import read_documents, read_events
from perducer_core.datasets.table import limits
from perducer_core.serving.inputs import Catalogue, read_histories

DOCUMENTS = "doc_id,body\n007,Bond\n7,Seven\n"
EVENTS = "user_id,doc_id,action\nu,7,click\n"


def read(folder, documents=DOCUMENTS, events=EVENTS, *, name="events.csv", **settings):
    (folder / "documents.csv").write_text(documents)
    (folder / name).write_text(events)
    return read_corpus(folder, logs=LogSettings(**settings))


def steps(corpus):
    return corpus.events.select("doc_id", "action", "summary").rows()


def test_ids_are_text_and_without_times_the_file_gives_the_order(folder):
    events = "user_id,doc_id,action,summary\nu,7,SKIP,\nu,007,Summarised, Spy \nu,7, Click.,Teaser\n"
    corpus = read(folder, events=events)
    assert (corpus.format, corpus.dropped) == ("logs", {})
    assert corpus.documents.rows() == [("007", "", "Bond", ""), ("7", "", "Seven", "")]
    assert steps(corpus) == [("7", "skip", None), ("007", "summarize", "Spy"), ("7", "click", None)]


def test_columns_and_actions_can_be_mapped(folder):
    corpus = read(
        folder,
        "ID,Text,Body\n7,<p>Seven &amp; up</p>,unused\n",
        "id,Reader,article,kind,ts\n1,u,7,1,20\n2,u,7,-1,10\n3,u,7,share,30\n4,u,7,false,40\n",
        columns={
            "doc_id": ["article", "id"],
            "body": "text",
            "user_id": "reader",
            "action": "kind",
            "time": "ts",
        },
        actions={1: "click", -1: "skip", "Share": "drop", False: "click"},
    )
    assert corpus.documents["body"].to_list() == ["Seven & up"]
    assert corpus.events["action"].to_list() == ["skip", "click", "click"]
    assert corpus.dropped == {"unwanted_action": 1}


def test_a_workbook_and_parquet_parts_with_typed_cells(folder):
    with xlsxwriter.Workbook(folder / "Articles 2024.XLSX") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["doc_id", "body"])
        sheet.write_row(1, 0, [7, "One\r\nTwo"])
    (folder / "events").mkdir()
    for part, hour in enumerate([9, 8]):
        time = pl.Series([datetime(2024, 1, 2, hour, tzinfo=UTC)]).dt.convert_time_zone("Asia/Kolkata")
        pl.DataFrame({"user_id": part * 0, "doc_id": 7.0, "time": time}).write_parquet(
            folder / f"events/{part}.parquet"
        )
    corpus = read_corpus(folder)
    assert corpus.documents.rows() == [("7", "", "One\nTwo", "")]
    assert corpus.events.rows() == [
        ("0", "7", "click", datetime(2024, 1, 2, hour), None, None) for hour in (8, 9)
    ]


def test_a_table_named_clicks_needs_no_action_and_an_unread_column_is_mentioned(folder, caplog):
    corpus = read(folder, events="user_id,doc_id,stamp\nu,7,1\nU,7,2\n", name="clicks.csv")
    assert steps(corpus) == [("7", "click", None)] * 2
    assert "has no time column" in caplog.text and "stamp" in caplog.text
    assert "['u', 'U'] differ only in case or format" in caplog.text


def test_each_unusable_row_is_counted(folder, caplog):
    documents = DOCUMENTS + "7,<p>Seven</p>\ne,<script>x</script>\n,Orphan\n"
    corpus = read(
        folder, documents, EVENTS + "u,7,click\nu,07,click\nu,e,skip\n,7,click\nu,7,summarize\nTotal,,\n"
    )
    assert corpus.dropped == {
        "document_without_id": 1,
        "duplicate_document": 1,
        "duplicate_event": 1,
        "empty_body": 1,
        "empty_summary": 1,
        "event_on_empty_document": 1,
        "event_on_unknown_document": 1,
        "event_without_id": 2,
    }
    assert "events.csv, line 4: no document has the id '07'" in caplog.text


@pytest.mark.slow
@given(
    st.lists(st.tuples(*map(st.sampled_from, [["u", "v", ""], ["7", "007", "x"], ["Click", "SKIP"], "123"])))
)
def test_every_event_is_kept_or_counted(tmp_path_factory, rows):
    rows = [("u", "7", "click", "2"), *rows]
    events = "user_id,doc_id,action,time\n" + "".join(",".join(row) + "\n" for row in rows)
    corpus = read(tmp_path_factory.mktemp("logs"), events=events)
    usable = dict.fromkeys(
        (user, doc, word.lower(), at) for user, doc, word, at in rows if user and doc != "x"
    )
    expected = [row[:3] for row in sorted(usable, key=lambda row: (row[0], row[3]))]
    assert corpus.events.select("user_id", "doc_id", "action").rows() == expected
    assert sum(corpus.dropped.values()) == len(rows) - len(expected)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            {"documents": DOCUMENTS + "7,Eight\n"},
            "documents.csv, line 4: doc_id '7' has another body in line 3",
        ),
        ({"documents": "id,body\n7,x\n"}, "documents.csv, line 1: there is no doc_id.*`columns: "),
        ({"documents": ""}, "documents.csv: it has no documents"),
        ({"documents": "doc_id,body\n7," + "<p>" * 50_001}, "line 2: body has more than 50,000 HTML tags"),
        (
            {"documents": "doc_id,body\n7," + "<div>" * 39_000 + "</div>"},
            "line 2: body has HTML tags over 512",
        ),
        (
            {"documents": "doc_id,body\n7," + "".join(f"<p><font color=#{n}>Mill</p>" for n in range(6000))},
            "line 2: body has .* too many that are never closed",
        ),
        ({"events": EVENTS + "u,7,view\n"}, "events.csv, line 3: action is 'view'.*`actions: "),
        ({"events": "user_id,doc_id,kind\nu,7,skip\n"}, "events.csv, line 2: there is no action.*'kind'"),
        ({"events": EVENTS + "1.23457E+17,7,click\n"}, "line 3: user_id is .* a spreadsheet has rounded"),
        ({"events": "user_id,doc_id\nu,a-7\n"}, "line 2: no document has the id 'a-7'.* look like '007'"),
        ({"name": "log.csv"}, "documents.csv is the documents table, but no table is named events"),
    ],
)
def test_what_would_be_a_guess_is_refused(folder, tables, message):
    with pytest.raises(PerDucerError, match=message):
        read(folder, **tables)


@pytest.mark.parametrize("decimals", [".0", ".00", ",0"])
def test_a_reader_whose_id_got_decimals_in_one_part_is_still_one_reader(folder, write, caplog, decimals):
    (folder / "documents.csv").write_text(DOCUMENTS)
    write("events/day1.csv", [["user_id", "doc_id"], ["7", "7"], ["1.1", "7"]])
    write(
        "events/day2.csv",
        [["user_id", "doc_id"], *([user, "007"] for user in (f"7{decimals}", "1.10", "9.0"))],
    )
    assert read_corpus(folder).events["user_id"].to_list() == ["1.1", "1.10", "7", "7", "9.0"]
    assert f"The user_id '7{decimals}' is read as '7'" in caplog.text
    assert read_events(folder / "events")["user_id"].n_unique() == 4


@pytest.mark.parametrize(
    ("listed", "logged", "found"),
    [
        (["101"], ["101.0", "101"], ["101"]),
        (["101.0"], ["101"], ["101.0"]),
        (["1", "1.0"], ["1.0", "1"], ["1.0", "1"]),
    ],
)
def test_an_event_finds_its_document_with_or_without_decimals(folder, write, listed, logged, found):
    write("documents.csv", [["doc_id", "body"], *([doc_id, f"On {doc_id}"] for doc_id in listed)])
    path = write("events.csv", [["user_id", "doc_id"], *(["u", doc_id] for doc_id in logged)])
    assert read_corpus(folder).events["doc_id"].to_list() == found
    served = read_histories(path, Catalogue(None, LogSettings(), near=[path]), LogSettings(), users=None)
    assert {each.body for each in served.documents.values()} == {f"On {doc_id}" for doc_id in found}


@pytest.mark.parametrize("twins", [["007", "7"], ["1,234", "1234"], ["'7", "7"]])
def test_user_ids_that_a_spreadsheet_may_have_respelled_are_mentioned(folder, caplog, twins):
    corpus = read(folder, events="user_id;doc_id\n" + "".join(f"{user};7\n" for user in twins))
    assert corpus.events["user_id"].to_list() == twins and f"{twins} differ only in" in caplog.text


def test_two_events_tables(folder):
    (folder / "events_old.jsonl").write_text("")
    with pytest.raises(PerDucerError, match="could be the events table too"):
        read(folder)


def test_the_limit_on_a_history(folder, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_EVENTS", 2)
    events = EVENTS + "v,7,click\nu,7,skip\n"
    assert read(folder, events=events).events.height == 3
    with pytest.raises(PerDucerError, match="line 5: the reader 'u' has more than 2 events"):
        read(folder, events=events + "u,007,skip\n")


def test_one_readers_history_may_carry_its_articles(write):
    rows = [{"body": "<p>Rain</p>", "title": "Wet"}, {"doc_id": 7}, {"body": "Rain", "summary": "Damp"}]
    events = read_events(write("history.jsonl", rows))
    assert events.select("action", "summary", "title", "body").rows() == [
        ("click", None, "Wet", "Rain"),
        ("click", None, "", ""),
        ("summarize", "Damp", "", "Rain"),
    ]
    first, second, third = events["doc_id"]
    assert first == third != second == "7"
    assert read_events(write("empty.csv", [])).schema == events.schema


def test_documents_without_ids_can_be_numbered(write):
    path = write("texts.csv", [["body"], ["One, two"], ["Three"]])
    assert read_documents(path, ids_optional=True).rows() == [
        ("1", "", "One, two", ""),
        ("2", "", "Three", ""),
    ]


def test_a_table_named_clicks_is_not_trusted_if_a_column_may_say_otherwise(folder):
    with pytest.raises(
        PerDucerError, match=r"line 2: there is no action, and it may be one of \['Clicked'\]"
    ):
        read(folder, events="user_id,doc_id,Clicked,device\nu,7,0,phone\n", name="clicks.csv")


def test_the_action_can_be_in_the_folders_of_csv_parts(folder, write):
    (folder / "documents.csv").write_text(DOCUMENTS)
    write("events/Action=click/part.csv", [["user_id", "doc_id"], ["u", "7"]])
    write("events/Action=skip/part.csv", [["user_id", "doc_id"], ["u", "007"]])
    assert steps(read_corpus(folder)) == [("7", "click", None), ("007", "skip", None)]


def test_the_encoding_is_for_the_files_that_are_not_in_unicode(folder):
    (folder / "documents.csv").write_bytes("doc_id,body\nмост,Мост открыт\n".encode("cp1251"))
    (folder / "events.csv").write_bytes("user_id,doc_id\nаня,мост\n".encode())
    corpus = read_corpus(folder, logs=LogSettings(encoding="Windows-1251"))
    assert (corpus.documents["body"][0], corpus.events["user_id"][0]) == ("Мост открыт", "аня")


def test_a_thousands_separator_is_no_decimal_point(folder):
    corpus = read(folder, events='user_id,doc_id,action\n1,7,click\n"1,000",7,click\n1.000,7,click\n')
    assert corpus.events["user_id"].n_unique() == 3
