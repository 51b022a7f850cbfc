import numpy as np
import polars as pl
import pytest

from benchmarks import perseval as benchmark
from perducer_core.core import parallel
from perducer_core.evaluation.metrics import scoring
from perducer_core.evaluation.metrics.personalization import QueryGroups

pytestmark = pytest.mark.slow


def test_workers_give_the_scores_of_one_process(monkeypatch):
    cases = benchmark.make_cases(4)
    rows = pl.DataFrame(
        {"doc_id": f"d{size}", "user_id": f"u{reader}", "title": case.title, "body": case.body}
        | {"reference": case.references[reader], "summary": case.outputs[reader], "surrogate": reader == 1}
        for size, case in enumerate(cases, start=1)
        for reader in range(size)
    )
    groups = QueryGroups(rows.with_row_index("query_id"))

    def score():
        summaries = {"ours": groups.queries["summary"].to_list()}
        return scoring.score_systems(groups, rows, summaries, language="en", seed=0)[0]["ours"]

    alone = score()
    assert np.flatnonzero(~np.isnan(alone.columns["pse_jsd"])).tolist() == [3, 5, 6, 8, 9]
    monkeypatch.setattr(scoring, "_FEWEST_IN_PARALLEL", 1)
    monkeypatch.setattr(parallel, "usable_cores", lambda: 2)
    np.testing.assert_equal(score().columns, alone.columns)


def test_the_benchmark_agrees_with_scipy_and_nltk(capsys):
    benchmark.main(["--articles", "3"])  # It exits if a value differs.
    assert '"ratio"' in capsys.readouterr().out
