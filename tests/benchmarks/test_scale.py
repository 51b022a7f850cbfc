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


def test_a_stage_brings_only_those_that_it_needs():
    assert scale.with_needs(["build_vocab"]) == ["build_uig", "augment", "build_vocab"]
    assert scale.with_needs(["evaluate"]) == list(scale.NEEDS)


def test_a_failed_stage_ends_the_benchmark_with_its_message(tmp_path):
    with pytest.raises(SystemExit, match="no space"):
        scale.run(tmp_path, "-c", "raise OSError('no' + ' space')")
