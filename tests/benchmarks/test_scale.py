import os
import sys
from pathlib import Path

import polars as pl
import pytest

from benchmarks import scale
from benchmarks.pens_logs import Shape, write_logs
from perducer_core.datasets.load import read_corpus


def test_generated_logs_have_the_papers_proportions(tmp_path):
    write_logs(tmp_path, Shape().times(0.002))
    corpus = read_corpus(tmp_path)
    logged = corpus.events.filter(pl.col("partition") != "test")
    assert corpus.documents["body"].n_unique() == 228
    assert corpus.documents["body"].str.split(" ").list.len().mean() == pytest.approx(549, rel=0.1)
    assert logged["user_id"].n_unique() == 890
    assert logged.height / 890 == pytest.approx(123.7, rel=0.05)
    assert corpus.events["summary"].count() == 2 * 200
    assert corpus.dropped.keys() <= {"repeated_click", "duplicate_event"}


def test_the_seed_decides_the_files(tmp_path):
    def files(name, seed):
        write_logs(tmp_path / name, scale.SMALL, seed=seed)
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    assert files("a", 0) == files("b", 0) != files("c", 1)


@pytest.mark.slow
def test_the_named_stage_is_timed_and_a_failed_one_ends_the_benchmark(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    run = scale.measure(scale.SMALL, ["build_uig"], scale.LOGS["small"][1])
    assert list(run.seconds) == ["dvc", "stamp_code", "build_uig"] and run.peak_gb["build_uig"] > 0
    with pytest.raises(SystemExit, match="k is 0"):
        scale.measure(scale.SMALL, ["build_uig"], ["k=0"])
