import csv
import io
import json

import polars as pl
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.evaluation.metrics.score_file import read_score_input, score_file, token_notes

HEADER = "doc_id,user_id,body,reference,summary\n"
ROWS = [
    {"doc_id": "007", "user_id": "NA", "body": 'a, "b";\tc\nd\u2028å', "reference": "r", "summary": ""},
    {"doc_id": "7", "user_id": "NA", "body": "long." * 40_000, "reference": "r", "summary": "null"},
]


def read(tmp_path, content):
    path = tmp_path / "input [1]"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_score_input(path).drop("title").to_dicts()


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_delimited_files(tmp_path, separator, encoding):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [map(str.upper, ROWS[0]), *(r.values() for r in ROWS), []]
    )
    assert read(tmp_path, text.getvalue().encode(encoding)) == ROWS


def test_json_lines_and_parquet(tmp_path):
    rows = [ROWS[0] | {"summary": None, "other": [1]}, ROWS[1]]
    lines = [json.dumps(row, ensure_ascii=False) for row in (rows[0], rows[1] | {"doc_id": 7})]
    assert read(tmp_path, "\ufeff" + "\r\n\r\n".join(lines)) == ROWS
    pl.DataFrame(rows).write_parquet(parquet := io.BytesIO())
    assert read(tmp_path, parquet.getvalue()) == ROWS


def test_stray_quotes_do_not_join_tab_separated_rows(tmp_path):
    text = HEADER + 'd,a,b,r,"one\n"d",b,b,r,two"\n'
    rows = read(tmp_path, text.replace(",", "\t"))
    assert [(row["doc_id"], row["summary"]) for row in rows] == [("d", '"one'), ("d", 'two"')]


def test_a_models_tokens_are_named_and_their_rows_counted(tmp_path):
    rows = "d,a,The mill shuts.,Mill shuts,Mill<n>shuts<pad>\nd,b,The mill shuts.,The mill,The<n>mill\n"
    (tmp_path / "outputs.csv").write_text(HEADER + rows + "d,c,The mill shuts.,Shut,Shut\n")
    _, notes = score_file(tmp_path / "outputs.csv", language="en", seed=0)
    assert "In 2 of 3 rows, summary holds a model's tokens or HTML, such as <n> <pad>." in " ".join(notes)


@pytest.mark.parametrize(
    "token", ["</s>", "<|im_end|>", "<extra_id_0>", "[SEP]", '<a href="x">', "<br />", "&amp;"]
)
def test_tokens_are_told_from_prose(token):
    rows = pl.DataFrame({"summary": ["If a < b > c [sic], AT&T has <1% or >2%"], "generic": [f"Mill{token}"]})
    (note,) = token_notes(rows)
    assert "generic holds" in note and f"such as {token}." in note


def jsonl(*changes):
    return "\n".join(json.dumps(ROWS[0] | change) for change in changes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        ("doc_id,user_id,body\n", "line 1: there is no reference, summary"),
        (HEADER + 'd,a,b,"r\nr",s\nd,a,b,r,s', "line 4: doc_id 'd' with user_id 'a' repeats line 2"),
        (HEADER + "d,a,b,r,s\nd,b,c,r,s", "line 3: doc_id 'd' has another body in line 2"),
        (HEADER + "d,a,b,r", "line 2: 4 fields where the header has 5"),
        (HEADER + 'd,a,b,r,"s', "line 2: the row is cut short"),
        (HEADER + "d, ,b,r,s", "line 2: user_id is blank"),
        ((HEADER + "d,a,å,r,s").encode() + b"\xe5", "line 2: this is not UTF-8"),
        (jsonl({}) + '\n{"doc_id": "x"}', "line 2: there is no user_id"),
        (jsonl({}) + "\n{", "line 2: this is not JSON"),
        (jsonl({"generic": "g"}, {"user_id": "b"}), "line 2: there is no generic"),
        (jsonl({"summary": ["s"]}), "summary is a list"),
        (jsonl({"Summary": "s"}), "two summary columns"),
        (jsonl({"summary": "\ud83d"}), "surrogate pair"),
        ("[[]]", "line 1: this is not an object"),
        (b"PAR1 cut short", "cannot read this Parquet"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(PerDucerError, match=message):
        read(tmp_path, content)
