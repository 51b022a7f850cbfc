import csv
import gzip
import io
import json
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.table import delimited, limits, records
from perducer_core.datasets.table.cells import read_cells
from perducer_core.datasets.table.headings import Columns
from perducer_core.datasets.table.streams import read_text

NAMES = ["doc_id", "body", "title"]
ROWS = [("007", "Café – “open”", "A"), ("7", "Rain", "")]
CLEAN = "doc_id,body,title\n007,Café – “open”,A\n7,Rain,\n"


def read_table(path, *, required, optional=(), names=None):
    return read_cells(path, Columns(required, optional, names or {})).whole(required)


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Through a file whose name says nothing of its kind."""
    path = tmp_path_factory.mktemp("table") / "input [1]"

    def write_and_read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, required=NAMES[:2], optional=NAMES[2:]).rows.drop("row").rows()

    return write_and_read


def workbook(*sheets, first_cell=(0, 0)):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for n, row in enumerate(rows, first_cell[0]):
                sheet.write_row(n, first_cell[1], row)
    return data.getvalue()


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(data := io.BytesIO())
    return data.getvalue()


def objects(rows):
    return [dict(zip(NAMES, row, strict=True)) for row in rows]


SAVED_AS = {
    **{name: CLEAN.encode(name) for name in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]},
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "headings as words": CLEAN.replace("doc_id,body,title", " Doc ID,BODY ,Title"),
    "a wrapped heading": CLEAN.replace("doc_id", '"doc\nid"'),
    "title rows": '[Export] of 5" disks; all\nTitle,Monthly\n\n' + CLEAN,
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("A\n", "A\n\n  \n,,\n") + ",\n",
    "spaces": CLEAN.replace(",", ", ").replace("Rain", '"Rain"').replace("\n", " \n"),
    "spaces after closing marks": CLEAN.replace(",A\n", ',"A" \n').replace("Rain", '"Rain\n"'),
    "an empty column": CLEAN.replace("\n", ",\n"),
    "an indented array": json.dumps(objects(ROWS), indent=2),
    "an array on one line": json.dumps(objects(ROWS)),
    "JSON with numbers and odd keys": json.dumps(objects(ROWS)[0]) + '\n{"Body": "Rain", "docId": 7.0}',
    "xlsx": workbook([["Notes"]], [["Export"], [], NAMES, ROWS[0], [], [7, "Rain"]], first_cell=(2, 1)),
    "Parquet": parquet(DOC_ID=["007", "7"], body=[ROWS[0][1], "Rain"], title=["A", None], other=[[1], []]),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it(read, name):
    assert read(SAVED_AS[name]) == ROWS


TEXTS = st.text('a"\t\n,;|ø ', max_size=6).map(lambda text: f"{text}x".strip())
TABLES = st.lists(st.tuples(st.sampled_from(["007", "7", "NA"]), TEXTS, TEXTS), min_size=1, max_size=5)


@given(
    rows=TABLES,
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_delimited_text_comes_back_as_written(read, rows, separator, quoting, line_end, encoding):
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([NAMES, *rows])
    assert read(text.getvalue().encode(encoding)) == rows


@given(rows=TABLES, indent=st.sampled_from([None, 1]), array=st.booleans())
def test_json_comes_back_as_written(read, rows, indent, array):
    values = [objects(rows)] if array else objects(rows)
    assert read("\n".join(json.dumps(value, indent=indent) for value in values)) == rows


@given(st.sampled_from(list(SAVED_AS)), st.integers(0, 10**6), st.binary(max_size=3), st.booleans())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, name, place, noise, cut):
    content = SAVED_AS[name] if isinstance(SAVED_AS[name], bytes) else SAVED_AS[name].encode()
    place %= len(content)
    try:
        read(content[:place] + noise + (b"" if cut else content[place + len(noise) :]))
    except PerDucerError as error:
        assert "input [1]" in str(error)


@pytest.mark.parametrize("count", [0, 3, 4, 5])
def test_no_row_is_lost_between_batches(read, monkeypatch, count):
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 2)
    monkeypatch.setattr(records, "_BATCH_ROWS", 2)
    rows = [(str(n), "a,b") for n in range(count)]
    assert read("doc_id,body\n" + "".join(f'{n},"a,b"\n' for n, _ in rows)) == rows
    lines = [json.dumps({"doc_id": n, "body": "a,b"}, indent=1 if n == 3 else None) for n in range(count)]
    assert read("\n".join(lines)) == rows


def test_quotation_marks_between_two_tab_separated_columns(read):
    assert read('doc_id\tbody\n1\t"One.\n\tTwo."\n') == [("1", "One.\n\tTwo.")]
    assert read('doc_id\tbody\n1\t"Fore," she said\n2\t"Open\n') == [
        ("1", '"Fore," she said'),
        ("2", '"Open'),
    ]


def test_numbers_keep_their_digits(read):
    assert read(parquet(doc_id=[7.0, 1.5], body=[2**62, None])) == [("7", str(2**62)), ("1.5", "")]
    assert read('{"doc_id": 1.10, "body": NaN}\n{"doc_id": 12345678901234567890123, "body": true}') == [
        ("1.10", ""),
        ("12345678901234567890123", "true"),
    ]
    assert read(workbook([NAMES[:2], [123456789012345, 2.5]])) == [("123456789012345", "2.5")]


def test_parts_are_read_in_order_with_the_columns_in_their_folders_names(folder):
    for name, ids in [
        ("title=A%20B/part-10.parquet", ["3", " "]),
        ("title=A%20B/part-9.parquet", ["1", "2"]),
    ]:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(parquet(body=ids))
    (folder / "_metadata.json").write_text("{}")
    table = read_table(folder, required=["body", "title"])
    assert table.rows.drop("row").rows() == [(body, "A B") for body in ["1", "2", "3", ""]]
    with pytest.raises(PerDucerError, match=r"part-10\.parquet, row 2: doc_id is blank"):
        read_table(folder, required=["doc_id"], names={"doc_id": "body"})


def far_cell(cell):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, NAMES)
        sheet.write(cell, "stray")
    return data.getvalue()


def archive():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        file.writestr("documents.csv", CLEAN)
    return data.getvalue()


def nested(depth):
    return f'{{"doc_id": 1, "body": "b", "other": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'


REFUSED = {
    "line 1: there is no body among the columns 'doc_id', 'text'": "doc_id,text\n1,x\n",
    "line 1: there is no body among the columns 'doc_id', 'txt'": '{"doc_id": 1, "txt": "x"}',
    "line 3: there are two body columns": "Export\n\ndoc_id,body,Body\n",
    "line 5: 1 fields where the header has 2": 'doc_id,body\n1,"two\nlines"\n\n2\n',
    "line 2: 4 fields where the header has 3": "doc_id,body,title\n1,Hello, world,\n",
    "line 3: the row is cut short": 'doc_id,body\n1,x\n2,"cut\nshort',
    "line 3: this is not UTF-8": "doc_id,body\n1,blå blå\n2,bl".encode() + b"\xe5 sky\n",
    "line 2: this is not JSON": '{"doc_id": 1, "body": "x"}\n{"doc_id": 2, "body": "y",}',
    "line 1: this is not JSON": '// Export\n{"doc_id": 1, "body": "x"}',
    "line 2: the array is never closed": '[\n{"doc_id": 1, "body": "x"},\n',
    "line 1: this is nested more than 200 deep": nested(201),
    "nested more than 200": nested(100_000),
    "row 5: doc_id is blank": workbook([NAMES, ["1", "x"], [], ["", "y"]], first_cell=(1, 0)),
    "could each be the table": workbook([NAMES], [NAMES]),
    "reaches column AU and row 1048576, but is nearly empty": far_cell("AU1048576"),
    "reaches column Z and row 1000000": far_cell("Z1000000"),
    "this is not text": bytes(range(256)),
    "unpack it if it is a zip archive": archive(),
    "old or password-protected": b"\xd0\xcf\x11\xe0",
    "gzip file is damaged": gzip.compress(CLEAN.encode())[:-9],
    "row 1: body is a list": parquet(doc_id=[1], body=[["x"]]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_place_and_the_cause(read, message):
    with pytest.raises(PerDucerError, match=message):
        read(REFUSED[message])


def test_nesting_up_to_the_limit_is_read(read):
    assert read(nested(200)) == [("1", "b")]


@pytest.mark.parametrize(
    "layout", ["doc_id,body\n1,{}", 'doc_id,body\n1,"{}"\n2,","', '\n{{"doc_id":1,"body":"{}"}}']
)
def test_the_limit_on_a_field_counts_characters(read, monkeypatch, layout):
    monkeypatch.setattr(limits, "FIELD_CHARACTERS", 200_000)
    assert len(read(layout.format("ø" * 200_000))[0][1]) == 200_000
    with pytest.raises(PerDucerError, match=r"line 2: .* characters, which is the limit"):
        read(layout.format("ø" * 200_001))


def test_a_file_that_expands_too_far_is_refused(read, monkeypatch):
    with pytest.raises(PerDucerError, match="unpacks to more than 300 times"):
        read(gzip.compress(b"\n" * 11_000_000))
    monkeypatch.setattr(limits, "unpacked_bytes", lambda packed: 1000)
    with pytest.raises(PerDucerError, match="unpacks to more than"):
        read(SAVED_AS["xlsx"])


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        *[("cp1252", text) for text in ("The mayor’s plan costs £5 million.", "Die Brücke wurde geöffnet")],
        *[
            ("cp1252", text)
            for text in ("blåbær på øya", "Le pont a été rouvert à Noël", "Señor Muñoz llegó")
        ],
        *[("cp1251", "Привет"), ("cp1251", "Мост открыт"), ("koi8-r", "Мост открыт")],
        *[
            ("cp1253", "Άνοιξε η γέφυρα"),
            ("iso8859-7", "Άνοιξε η γέφυρα"),
            ("cp1250", "Příliš žluťoučký kůň"),
        ],
        ("shift_jis", "橋が再び開通しました。"),
    ],
)
def test_the_encoding_of_a_short_table_is_detected(read, encoding, body):
    assert read(f"doc_id,body\n1,{body}\n".encode(encoding)) == [("1", body)]


def test_an_accent_far_down_a_file_is_read_and_only_a_guess_is_mentioned(folder, caplog):
    text = "The mill will close.\n" * 20_000 + "It’s 5 € at the café.\n"
    for encoding in ("utf-8", "utf-16", "cp1252"):
        assert not caplog.text
        (folder / "a.txt").write_text(text, encoding, newline="\r\n")
        assert read_text(folder / "a.txt") == text
    assert "is read as Windows-1252, as in '’s 5 € at the café.'" in caplog.text


def test_the_setting_decides_what_is_too_short_to_detect(folder):
    (folder / "a.txt").write_bytes(b"\xa35")
    assert [read_text(folder / "a.txt", each) for each in ("cp1252", "cp1250")] == ["£5", "Ł5"]


def test_a_page_is_read_in_its_own_charset_and_any_other_file_in_the_one_that_is_set(folder):
    page = '<!doctype html><meta charset="Windows-1251"><p>Мост открыт.</p>'
    for content in (page.encode("cp1251"), page.encode()):  # An editor may save it anew, and leave the tag.
        (folder / "a.html").write_bytes(content)
        assert read_text(folder / "a.html") == page
    (folder / "a.csv").write_bytes("body\n新しい橋\n".encode("shift_jis"))
    assert read_cells(folder / "a.csv", Columns(["body"], encoding="shift_jis")).rows["body"][0] == "新しい橋"
    with pytest.raises(PerDucerError, match=r"line 2: this is not ASCII text.*`encoding`"):
        read_text(folder / "a.csv", "ascii")


def test_marks_in_an_unquoted_tab_separated_file_are_text(read):
    texts = ['"Never closed', 'a nail of 2"', '"Opens" a sentence', 'a "" b']
    content = "doc_id\tbody\ttitle\n" + "".join(f"1\t{text}\tT\n" for text in texts)
    assert read(content) == [("1", text, "T") for text in texts]
    assert read('doc_id\tbody\ttitle\n1\t"a\tb\nc"\tT\n') == [("1", "a\tb\nc", "T")]
