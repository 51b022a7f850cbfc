"""Kills, full disks and shared caches. test_storage.py damages caches, and test_pretrained.py models."""

import json
import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager, suppress

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save_file

from perducer_core.core import tables
from perducer_core.core.cache import Cache
from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.core.files import atomic, write_json
from perducer_core.core.paths import cache_folder
from tests.processes import PIPELINE, contents, finish, kill, prepared, start, uninterrupted, wait_for


def connect(path):
    return closing(sqlite3.connect(path, isolation_level=None, timeout=60))


def kill_after_a_commit(dvc, path):
    """Kill DVC and its stage once the cache has an entry. From then on, the cache lists what is put in it."""
    wait_for(path.exists, dvc)
    with connect(path) as store:

        def committed():
            with suppress(sqlite3.OperationalError):  # There is no table yet.
                return store.execute("SELECT count(*) FROM Cache").fetchone()[0]

        wait_for(committed, dvc)
        store.execute("BEGIN EXCLUSIVE")  # The stage can commit no more.
        os.killpg(dvc.pid, signal.SIGKILL)
        finish(dvc, -9)
        store.execute("CREATE TABLE kept AS SELECT key FROM Cache")
        store.execute("CREATE TABLE later (key TEXT)")
        store.execute(
            "CREATE TRIGGER note BEFORE INSERT ON Cache BEGIN INSERT INTO later VALUES (new.key); END"
        )
        store.execute("COMMIT")


@pytest.mark.models
@pytest.mark.release
def test_a_run_killed_in_seed_train_and_generate_ends_as_an_uninterrupted_one(tmp_path):
    folder = shutil.copytree(prepared(tmp_path.parent), tmp_path / "project")
    caches = [folder / "cache/seeds/cache.db", folder / "cache/replies/cache.db"]

    kill_after_a_commit(start(PIPELINE, folder), caches[0])
    assert json.loads((folder / ".dvc/tmp/rwlock").read_text())["write"]  # DVC must see that this is stale.

    # Only DVC is killed this time, and a plain shell stands between it and the stage.
    dvc = start(PIPELINE, folder, SHELL="/bin/sh")
    wait_for(lambda: any(folder.glob("cache/checkpoints/*.safetensors")), dvc)
    kill(dvc)
    assert not (folder / "data/artifacts/model").exists()

    dvc = start(PIPELINE, folder, PYTHONUNBUFFERED="1")
    assert any("Continuing from a checkpoint" in line for line in dvc.stdout)
    kill_after_a_commit(dvc, caches[1])

    finish(start(PIPELINE, folder))
    whole = uninterrupted(tmp_path.parent)
    assert contents(folder / "data") == contents(whole / "data")
    assert (folder / "dvc.lock").read_text() == (whole / "dvc.lock").read_text()
    for path in caches:
        with connect(path) as store:
            kept, later = (set(store.execute(f"SELECT key FROM {table}")) for table in ("kept", "later"))
        assert kept and later and not kept & later


@pytest.mark.models
def test_a_run_with_cached_models_attempts_no_connection(tmp_path):
    log = (uninterrupted(tmp_path.parent) / "watch/log").read_text().splitlines()
    assert {"started seed", "started train", "started generate@perducer"} <= set(log)
    assert [line for line in log if not line.startswith("started")] == []


SHARER = """
import sys, time
from pathlib import Path
from perducer_core.core.cache import Cache

own, other = sys.argv[1:]

def compute(texts):
    Path(own).touch()
    while not Path(other).exists():  # Both are now at work, which no lock may prevent.
        time.sleep(0.01)
    return [text.encode() * 100 for text in texts]

texts = [text for number in range(500) for text in (str(number), f"{own}{number}")]
assert Cache("c").map(texts, compute, chunk=5) == compute(texts)
"""


def test_two_experiments_share_a_cache_at_once(tmp_path):
    (tmp_path / "sharer.py").write_text(SHARER)
    both = [start(f"python sharer.py {names}", tmp_path) for names in ("a b", "b a")]
    assert "".join(map(finish, both)) == ""
    with connect(cache_folder() / "c/cache.db") as store:
        assert store.execute("SELECT count(*) FROM Cache").fetchone() == (1500,)


@contextmanager
def room_for(size):
    """No file can grow past this size, as on a disk that is filling up."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


NOISE = np.random.default_rng(0).random(20_000)
TABLE = pl.DataFrame({"fold": 0, "phrase": NOISE.astype(str)})


def write_weights(path):
    with atomic(path) as temporary:
        save_file({"weights": NOISE}, temporary)


def write_in_parts(path):
    with tables.table_writer(path, tables.VOCABULARY) as append:
        for part in TABLE.iter_slices(1000):
            append(part)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_json(path, NOISE.tolist()),
        lambda path: tables.write_table(TABLE, path, tables.VOCABULARY),
        write_in_parts,
        write_weights,
    ],
    ids=["json", "parquet", "parquet in parts", "safetensors"],
)
def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path, write):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(PerDucerError, match=r"out: not written\..*Free some disk space"), room_for(50_000):
        write(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_cache_on_a_full_disk_keeps_its_finished_chunks():
    texts, asked = list("abcdef"), []

    def compute(batch):
        asked.extend(batch)
        return [text.encode() * 200_000 for text in batch]

    with pytest.raises(PerDucerError, match="Free some disk space"), room_for(700_000):
        Cache("c").map(texts, compute, chunk=2)
    assert Cache("c").map(texts, compute, chunk=2) == [text.encode() * 200_000 for text in texts]
    assert "".join(asked) == "abcd" + "cdef"


def test_a_cache_folder_that_cannot_be_made_is_named():
    cache_folder().touch()
    with pytest.raises(PerDucerError, match="set PERDUCER_CACHE"):
        Cache("c").map(["a"], lambda _: [b"A"], chunk=1)


def test_ctrl_c_is_quiet():
    with pytest.raises(SystemExit) as stop, plain_errors():
        raise KeyboardInterrupt
    assert stop.value.code == 130
