import subprocess
import sys
from uuid import uuid4

import diskcache
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core import cache, tables
from perducer_core.core.cache import Cache
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, write_text
from perducer_core.core.paths import cache_folder


class Upper:
    def __init__(self, fail_on=None):
        self.asked, self.chunks, self.fail_on = [], [], fail_on

    def __call__(self, texts):
        if self.fail_on in texts:
            raise KeyboardInterrupt
        self.asked += texts
        self.chunks.append(texts)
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


@given(st.lists(st.text("abc", max_size=4), max_size=30), st.integers(1, 5), st.randoms())
def test_the_remaining_chunks_are_the_same_whichever_were_finished(texts, chunk, random):
    Cache("c", uuid4().hex).map(texts, whole := Upper(), chunk=chunk)
    finished = [batch for batch in whole.chunks if random.random() < 0.5]
    resumed = Cache("c", uuid4().hex)
    for batch in finished:
        resumed.map(batch, Upper(), chunk=chunk)
    assert resumed.map(texts, rest := Upper(), chunk=chunk) == [text.upper().encode() for text in texts]
    assert rest.chunks == [batch for batch in whole.chunks if batch not in finished]


def test_a_caller_can_order_the_work():
    Cache("c").map(["b2", "a1", "c1", "a2"], upper := Upper(), chunk=2, order=lambda text: text[1])
    assert upper.chunks == [["a1", "c1"], ["a2", "b2"]]


def test_a_full_cache_loses_its_oldest_entries_but_no_paid_reply_and_nothing_of_others(monkeypatch):
    monkeypatch.setenv("PERDUCER_CACHE_GB", "0.01")
    with diskcache.Cache(cache_folder() / "another program") as other:
        other.set("key", "value")
    cache.write(cache.PAID, {"reply": bytes(12_000_000)})
    cache.write("small", {"a": b"A"})
    keys = list(map(str, range(400)))
    for key in keys:
        cache.write("large", {key: bytes(100_000)})
    kept = list(cache.read("large", keys))
    assert 80 < len(kept) < 145 and kept == keys[-len(kept) :]  # SQLite's log holds up to 4 MB more.
    assert cache.read(cache.PAID, ["reply"]) and cache.read("small", ["a"]) and other.get("key") == "value"
    monkeypatch.setenv("PERDUCER_CACHE_GB", "10GB")
    with pytest.raises(PerDucerError, match="Give a number of gigabytes"):
        cache.write("small", {"b": b"B"})


def test_a_damaged_cache_is_named():
    (cache_folder() / "c").mkdir(parents=True)
    (cache_folder() / "c/cache.db").write_text("not a database" * 20)
    with pytest.raises(PerDucerError, match="delete the folder if it is damaged"):
        Cache("c").map(["a"], Upper(), chunk=1)


def test_a_pickle_in_the_cache_is_not_loaded():
    Cache("c").map(["a"], Upper(), chunk=1)
    with diskcache.Cache(cache_folder() / "c") as store:
        store[next(iter(store))] = ["planted"]
    assert Cache("c").map(["a"], Upper(), chunk=1) == [b"A"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as temporary:
        temporary.write_text("half")
        raise OSError("disk full")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.txt", "old")]


def test_a_write_clears_away_what_a_killed_writer_left_but_not_a_living_one_s(tmp_path):
    code = (
        "import os, pathlib, sys; from perducer_core.core.files import atomic\n"
        "with atomic(pathlib.Path(sys.argv[1])) as half: half.write_text('half'); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", code, path := tmp_path / "out[1].txt"], check=False)
    assert [each.suffix for each in tmp_path.iterdir()] == [".tmp"]
    with atomic(path) as living:
        living.write_text("last")
        write_text(path, "first")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out[1].txt", "last")]


def test_a_table_in_parts_has_the_same_bytes_however_it_was_cut(tmp_path):
    table = pl.DataFrame({"phrase": [f"tide {number}" for number in range(50)], "fold": range(50)})
    for size in (7, 50):
        with tables.table_writer(
            tmp_path / f"{size}.parquet", tables.VOCABULARY, rows_per_group=20
        ) as append:
            for part in table.iter_slices(size):
                append(part)
    assert (tmp_path / "7.parquet").read_bytes() == (tmp_path / "50.parquet").read_bytes()
    found = tables.scan_table(tmp_path / "7.parquet", tables.VOCABULARY).collect()
    assert found.rows() == [(number, f"tide {number}") for number in range(50)]
    batches = tables.read_batches(tmp_path / "7.parquet", tables.VOCABULARY, rows=30)
    assert [batch.rows() for batch in batches] == [found.rows()[:30], found.rows()[30:]]
    with tables.table_writer(tmp_path / "empty.parquet", tables.VOCABULARY):
        pass
    assert tables.read_table(tmp_path / "empty.parquet", tables.VOCABULARY).is_empty()
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("read", [tables.read_table, tables.scan_table])
def test_a_truncated_table_is_refused(tmp_path, read):
    tables.write_table(tables.VOCABULARY.to_frame(), path := tmp_path / "t.parquet", tables.VOCABULARY)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(PerDucerError, match=r"t\.parquet: cannot read this table"):
        read(path, tables.VOCABULARY)


def test_a_table_of_another_format_is_refused(tmp_path):
    table, path = pl.DataFrame({"fold": [0], "phrase": ["tide"]}), tmp_path / "t.parquet"
    tables.write_table(table, path, tables.VOCABULARY)
    assert tables.read_table(path, tables.VOCABULARY).rows() == [(0, "tide")]
    table.write_parquet(path, metadata={"perducer_format": "2"})
    with pytest.raises(PerDucerError, match="format is 2"):
        tables.read_table(path, tables.VOCABULARY)
