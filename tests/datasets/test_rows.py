import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.table import rows
from perducer_core.datasets.table.rows import read_delimited


def read(path):
    return read_delimited(path, {"id": "id", "text": "text"}, ids=["id"])


@given(
    texts=st.lists(st.text('a"\t\n\r,ø ', max_size=6), max_size=5),
    suffix=st.sampled_from([".csv", ".tsv"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_quoted_text_comes_back_as_written(tmp_path_factory, texts, suffix, quoting):
    path = tmp_path_factory.mktemp("quoted") / f"table{suffix}"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",", quoting=quoting)
        pad = ["{}"] * 6  # too wide for a piece of a row to pass for a whole one
        writer.writerows([[*pad, "id", "text", *pad], *([*pad, "007", text, *pad] for text in texts)])
    assert read(path).select("id", "text").rows() == [("007", text) for text in texts]


def test_a_piece_of_a_quoted_row_with_a_whole_rows_tabs(write):
    path = write("t.tsv", [["id", "text", "rest"], ["1", "a\tb\nc", "{}"]])
    assert read(path)["text"].to_list() == ["a\tb\nc"]


def test_marks_in_an_unquoted_file_are_text(folder):
    texts = ['"Never closed', 'a nail of 2"', '"Whole"', '"Opens" a sentence', 'a "" b']
    (folder / "t.tsv").write_text("id\ttext\trest\n" + "".join(f"1\t{text}\t{{}}\n" for text in texts))
    assert read(folder / "t.tsv")["text"].to_list() == texts


@pytest.mark.parametrize("count", [0, 3, 4, 5])
def test_no_row_is_lost_between_batches(write, monkeypatch, count):
    monkeypatch.setattr(rows, "_BATCH_ROWS", 2)
    path = write("t.csv", [["id", "text"], *([n, "x"] for n in range(count))])
    assert read(path)["id"].to_list() == [str(n) for n in range(count)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,other\n1,x\n", "line 1: the header lacks the columns text"),
        (b'id,text\n1,"two\nlines"\n\n2\n', "line 5: 1 fields where the header has 2"),
        (b"id,text\n1,x,y\n", "line 2: 3 fields"),
        (b'id,text\n1,x\n2,"cut\nshort', "line 3: the row is cut short"),
        (b"id,text\n1,x\n2,bl\xe5\n", "line 3: the text is not UTF-8"),
        (b"id,text\n ,x\n", "line 2: id is blank"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(folder, content, message):
    (folder / "t.csv").write_bytes(content)
    with pytest.raises(PerDucerError, match=f"t.csv, {message}"):
        read(folder / "t.csv")
