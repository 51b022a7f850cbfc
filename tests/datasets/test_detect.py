import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import load_dataset_settings
from perducer_core.datasets.load import read_corpus

SUMMARIES = [["worker_id", "Article", "Category", "Worker_summary"], ["1", "Tekst", "Sport", "Kort"]]


def assert_explained(path, cause):
    with pytest.raises(PerDucerError) as error:
        read_corpus(path)
    for part in [
        str(path),
        cause,
        "own logs",
        "PENS",
        "MIND",
        "Reddit",
        "PersonalSum",
        "SQuALITY",
        "docs/data.md",
    ]:
        assert part in str(error.value)


def test_a_missing_folder(folder):
    assert_explained(folder / "absent", "no such folder")


def test_a_folder_with_only_hidden_files_is_empty(folder, write):
    write(".cache/sum.csv", SUMMARIES)
    assert_explained(folder, "the folder is empty")


def test_a_file_in_place_of_a_folder(write):
    assert_explained(write("sum.csv", SUMMARIES), "this is a file")


def test_minds_news_is_not_penss(folder):
    (folder / "news.tsv").write_text('N1\tsports\tgolf\t"Fore\tAn abstract\tpage\t[]\t[]\n')
    assert_explained(folder, "found news.tsv")


def test_contents_decide_through_a_link_and_under_any_name(tmp_path, folder, write):
    write("[new] batch3.CSV", SUMMARIES)
    (tmp_path / "link").symlink_to(folder)
    assert read_corpus(tmp_path / "link").format == "personalsum"


def test_other_data_files_are_reported_and_counted(folder, write, caplog):
    write("sum.csv", SUMMARIES)
    write("notes.json", [["a list"], {"document": "no more"}])
    (folder / "LICENSE").write_text("Terms")
    assert read_corpus(folder).dropped == {"unrecognized_file": 1}
    assert "notes.json" in caplog.text


def test_a_nearly_right_header_names_the_missing_column(folder, write):
    write("sum.csv", [row[:-1] for row in SUMMARIES])
    with pytest.raises(PerDucerError, match="there is no Worker_summary"):
        read_corpus(folder)


def test_two_data_sets_in_one_folder(folder, write):
    write("sum.csv", SUMMARIES)
    write("dev.jsonl", [{"metadata": {}, "document": "", "questions": []}])
    with pytest.raises(PerDucerError, match=r"mixes squality \(dev.jsonl\), personalsum \(sum.csv\)"):
        read_corpus(folder)


def test_a_damaged_parquet_file(folder):
    (folder / "0000.parquet").write_bytes(b"PAR1 and then the download stopped")
    with pytest.raises(PerDucerError, match=r"0000\.parquet: cannot read"):
        read_corpus(folder)


def test_an_unknown_click_rule_is_refused_with_the_settings(tmp_path):
    (tmp_path / "params.yaml").write_text("datasets: {reddit: {click_rule: strong}}")
    with pytest.raises(PerDucerError, match=r"click_rule.*'strength' or 'published'"):
        load_dataset_settings(tmp_path / "params.yaml", "reddit")
