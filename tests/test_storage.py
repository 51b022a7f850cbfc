import sqlite3

import polars as pl
import pytest

from perducer_core import tables
from perducer_core.cache import Cache, cache_folder
from perducer_core.errors import PerDucerError
from perducer_core.files import atomic


class Upper:
    def __init__(self, fail_on=None):
        self.asked, self.fail_on = [], fail_on

    def __call__(self, texts):
        if self.fail_on in texts:
            raise KeyboardInterrupt
        self.asked += texts
        return [text.upper().encode() for text in texts]


def test_a_cache_computes_each_text_once_for_an_identity():
    upper = Upper()
    assert Cache("c", 1).map(["b", "a", "b"], upper, chunk=2) == [b"B", b"A", b"B"]
    assert Cache("c", 1).map(["a", "c"], upper, chunk=2) == [b"A", b"C"]
    Cache("c", 2).map(["a"], upper, chunk=2)
    assert upper.asked == ["a", "b", "c", "a"]


def test_an_interrupted_run_resumes_from_its_finished_chunks():
    with pytest.raises(KeyboardInterrupt):
        Cache("c").map(list("abcd"), Upper(fail_on="c"), chunk=2)
    Cache("c").map(list("abcd"), upper := Upper(), chunk=2)
    assert upper.asked == ["c", "d"]


def test_a_damaged_entry_is_computed_again_and_a_damaged_file_is_named():
    Cache("c").map(["a"], Upper(), chunk=1)
    store = sqlite3.connect(cache_folder() / "c.sqlite", isolation_level=None)
    store.execute("UPDATE entries SET value = x'00'")
    store.close()
    assert Cache("c").map(["a"], Upper(), chunk=1) == [b"A"]
    (cache_folder() / "c.sqlite").write_text("not a database" * 20)
    with pytest.raises(PerDucerError, match=r"c\.sqlite.*delete the file"):
        Cache("c").map(["a"], Upper(), chunk=1)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as temporary:
        temporary.write_text("half")
        raise OSError("disk full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.txt", "old")]


def test_a_table_of_another_format_is_refused(tmp_path):
    table, path = pl.DataFrame({"fold": [0], "phrase": ["tide"]}), tmp_path / "t.parquet"
    tables.write_table(table, path, tables.VOCABULARY)
    assert tables.read_table(path, tables.VOCABULARY).rows() == [(0, "tide")]
    table.write_parquet(path, metadata={"perducer_format": "2"})
    with pytest.raises(PerDucerError, match="format is 2"):
        tables.read_table(path, tables.VOCABULARY)
