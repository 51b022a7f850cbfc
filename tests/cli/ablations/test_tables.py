"""Figures and their three layouts, against values worked by hand."""

import csv
import re
from dataclasses import replace
from fractions import Fraction

import polars as pl
import pytest

from perducer_core.cli.ablation_tables import Result, Run, first_queries, line, write_table
from perducer_core.cli.ablations import catalogue
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import DatasetSettings
from perducer_core.evaluation.metrics.scoring import COLUMNS

# Article z has one reader, and so no PerSEval or gain.
QUERIES = pl.DataFrame(
    {
        "query_id": range(6),
        "user_id": [*"abcaba"],
        "doc_id": [*"xxxyyz"],
        "history_length": [1, 1, 1, 2, 2, 3],
    }
)


def result(values, *, own=0.4, formats=None, notes=()):
    scores = QUERIES.with_columns(**dict.fromkeys(COLUMNS, pl.Series(values, dtype=pl.Float64)))
    paired = pl.when(pl.col("doc_id") != "z").then(pl.col("^pse_.*$", "gain"))
    counts = {name: {"format": format} for name, format in (formats or {"sample": "pens"}).items()}
    metrics, details = {"keyphrases": {"own": own}}, {"notes": notes, "settings": {}}
    inputs = {"data/raw/my_set": "123"}
    return Result("revision", inputs, metrics, details, counts, scores.with_columns(paired))


def one_row(name, settings, *results, row=-1):
    """An ablation cut to one row, and a result for each seed. None is a failure."""
    table = catalogue(settings, source="other")[name]
    if name == "cross_domain":
        settings = settings.model_copy(update=table.rows[row].changes)
    runs = [Run(f"run-{seed}", (), settings) for seed in range(len(results))]
    finished = {run.name: each for run, each in zip(runs, results, strict=True) if each}
    return replace(table, rows=[replace(table.rows[row], runs=runs)]), finished


def cells(*arguments, row=-1):
    table, results = one_row(*arguments, row=row)
    return line(table.rows[0], results)


@pytest.fixture
def written(tmp_path, capsys, monkeypatch):
    """The Markdown, the LaTeX, and the CSV's row."""
    monkeypatch.setattr("perducer_core.core.pretrained.revision", lambda _: None)  # It would download.

    def write(name, *arguments, row=-1):
        write_table(*one_row(name, *arguments, row=row), tmp_path, commit="abc", edited=True)
        [cells] = csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines())
        return capsys.readouterr().out, (tmp_path / f"{name}.tex").read_text(), cells

    return write


def test_means_over_articles_queries_and_seeds(params):
    first, second = result([0.1, 0.2, 0.3, 0.5, 0.7, 0.0], own=0.3), result([0.6] * 6, own=0.5)
    figures = cells("k", params, first, second)
    assert figures["pse_jsd"] == 0.5  # the first seed has (0.2 + 0.6) / 2
    assert figures["pse_jsd_sd"] == 0.14142  # 0.2 / √2
    assert figures["rouge_l"] == figures["lift"] == 0.45  # 1.8 / 6
    assert figures["gain"] == 0.48  # 1.8 / 5
    assert figures["kp_own"] == 0.4
    # Averaged, article x has 0.4 and article y 0.6. A quarter of the resamples draw only one or the other.
    assert (figures["gain_low"], figures["gain_high"]) == (0.4, 0.6)


def test_seeds_are_averaged_before_the_interval(params):
    figures = cells("k", params, result([0, 1] * 3), result([1, 0] * 3))
    assert figures["lift_low"] == figures["lift_high"] == 0.5


def test_seeds_must_share_their_queries(params):
    whole = result([0.1] * 6)
    with pytest.raises(PerDucerError, match="different queries"):
        cells("k", params, whole, whole._replace(scores=whole.scores.tail(5)))


def test_a_rollouts_first_third_has_no_figures_of_the_whole_run(params):
    found = cells("rollout_length", params, result([0.1, 0.2, 0.3, 0.9, 0.9, 0.9]), row=0)
    assert (found["queries"], found["pse_jsd"], found["lift"]) == (3, 0.2, 0.2)
    assert "kp_own" not in found


@pytest.mark.parametrize(("count", "kept"), [(150, [50, 100, 150]), (4, [2, 3, 4]), (1, [1, 1, 1])])
def test_thirds_follow_history_then_query_id(count, kept):
    # The last ids have the shortest histories, in pairs that tie.
    scores = pl.DataFrame({"query_id": range(count)}).with_columns(
        user_id=pl.lit("a"), history_length=count - pl.col("query_id") // 2
    )
    order = sorted(range(count), key=lambda query: (-(query // 2), query))
    for thirds, size in enumerate(kept, start=1):
        assert list(first_queries(scores.reverse(), Fraction(thirds, 3))["query_id"]) == sorted(order[:size])


def test_one_failed_seed_fails_the_row_in_every_layout(params, written):
    markdown, latex, row = written("k", params, result([0.1] * 6), None)
    assert (row["setting"], row["status"], row["pse_jsd"]) == ("15", "failed", "")
    assert re.search(r"\| 15 +\| +failed", markdown) and re.search("15 +& +failed", latex)


def test_published_figures_need_pens_under_its_own_protocol(params, written):
    def published(name, settings, **formats):
        return cells(name, settings, result([0.1] * 6, formats=formats)).get("published_pse_jsd")

    pens = params.model_copy(update={"datasets": {"sample": DatasetSettings()}})
    assert published("k", pens, sample="pens") == 0.318
    assert published("k", params, sample="pens") is None  # split by document
    assert published("k", pens, sample="reddit") is None
    assert published("k", pens.model_copy(update={"evaluate_on": "validation"}), sample="pens") is None
    assert published("cross_domain", pens, sample="pens", other="reddit") == 0.262
    assert published("cross_domain", pens, sample="pens", other="squality") is None
    markdown, _, row = written("k", pens, result([0.1] * 6))
    assert "| 0.318 / 0.123 / 0.295 |" in markdown
    assert "DeepSeek-R1-14B" in markdown and row["published_model"] == "DeepSeek-R1-14B"


def test_published_figures_are_the_papers(reference_data, params):
    paper = reference_data("papers/perducer.txt").read_text()
    rows = [
        re.findall(r"0\.\d{3}", line) for line in paper.splitlines() if "DeepSeek" in line or "\t0." in line
    ]
    triples = {tuple(map(float, row[i : i + 3])) for row in rows for i in range(len(row))}
    triples |= {tuple(map(float, row[1::2])) for row in rows}  # Table 15 interleaves two runs.
    ablations = catalogue(params, source="a").values()
    assert {row.published for each in ablations for row in each.rows} - triples == {None}


def test_the_layouts_in_full(params, written):
    markdown, latex, row = written("decoder", params, result([-0.25] * 6, notes=["5% of {$a_b}"]), row=0)
    *lines, signature = squeezed(markdown)
    assert lines == [
        "### Keyphrase decoder: sample, test queries, smollm3",
        "| decoder | pse_jsd | pse_su4_authors | pse_meteor | rouge_l |",
        "|:-|-:|-:|-:|-:|",
        "| document | -0.2500 | -0.2500 | -0.2500 | -0.2500 |",
        "| decoder | gain [95% interval] | lift [95% interval] | kp_own | kp_gain | kp_lift |",
        "|:-|-:|-:|-:|-:|-:|",
        "| document | -0.2500 [-0.2500, -0.2500] | -0.2500 [-0.2500, -0.2500] | 0.4000 | - | - |",
        "- 5% of {$a_b}",
    ]
    assert signature.startswith("`commit:abc+edits seeds:0 ") and "data:my_set@123" in signature
    assert "document & $-$0.2500 [$-$0.2500, $-$0.2500] &" in "\n".join(squeezed(latex))
    assert r"5\% of \{\$a\_b\}\par" in latex and not re.search(r"(?<!\\)[_%]", latex)
    assert list(row)[:7] == ["ablation", "setting", "status", "seeds", "queries", "pse_jsd", "pse_jsd_sd"]
    assert (row["gain_low"], row["gain_sd"], row["experiments"]) == ("-0.25000", "", "run-0")


def test_a_log_of_clicks_has_their_figures_alone(params, written):
    clicks = result([None] * 6)._replace(metrics={"clicks": {"auc": 0.6, "cue_gain": 0.01}})
    markdown, _, row = written("k", params, clicks)
    assert squeezed(markdown)[1:-1:2] == [
        "| k | auc | over_similarity | cue_gain |",
        "| 15 | 0.6000 | - | +0.0100 |",
    ]
    assert row["auc"] == "0.60000"


def squeezed(markdown):
    """Its lines, without their padding."""
    return list(filter(None, re.sub(r"([ -])\1+", r"\1", markdown).splitlines()))
