"""Figures and their three layouts, against values worked by hand."""

import csv
import re
from dataclasses import replace
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.cli.ablate.catalogue import catalogue
from perducer_core.cli.ablate.experiments import Failure, Result
from perducer_core.cli.ablate.plan import Row, Run, Table
from perducer_core.cli.ablate.tables import RenderedTable, escape_latex, first_queries, lines
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import DatasetSettings
from perducer_core.metrics.scoring import COLUMNS

# Article z has one reader, and so no PerSEval or gain.
QUERIES = pl.DataFrame(
    {
        "query_id": range(6),
        "user_id": [*"abcaba"],
        "doc_id": [*"xxxyyz"],
        "history_length": [1, 1, 1, 2, 2, 3],
    }
)


def result(values, *, own=0.4, formats=None, details=None):
    scores = QUERIES.with_columns(**dict.fromkeys(COLUMNS, pl.Series(values, dtype=pl.Float64)))
    paired = pl.when(pl.col("doc_id") != "z").then(pl.col("^pse_.*$", "gain"))
    counts = {name: {"format": format} for name, format in (formats or {"sample": "pens"}).items()}
    metrics, systems = {"keyphrases": {"own": own}}, {"systems": {"perducer": details or {}}}
    return Result("revision", {}, metrics, systems, counts, scores.with_columns(paired))


def sheet(name, settings, *outcomes, row=-1):
    """One row of an ablation, with an outcome for each seed."""
    ablation = catalogue(source="other", target=settings.dataset)[name]
    variant = ablation.variants[row]
    if name == "cross_domain":
        settings = settings.model_copy(update=variant.changes)
    runs = tuple(Run(f"run-{seed}", (), settings) for seed in range(len(outcomes)))
    table = Table(name, ablation, (Row(variant, runs),), ())
    by_name = {run.name: outcome for run, outcome in zip(runs, outcomes, strict=True)}
    return RenderedTable(table, lines(table, by_name), [], "commit:abc data:my_set@123")


def test_means_over_articles_queries_and_seeds(params):
    first, second = result([0.1, 0.2, 0.3, 0.5, 0.7, 0.0], own=0.3), result([0.6] * 6, own=0.5)
    figures = sheet("k", params, first, second).lines[0].figures
    assert figures["pse_jsd"] == 0.5  # the first seed has (0.2 + 0.6) / 2
    assert figures["pse_jsd_sd"] == 0.14142  # 0.2 / √2
    assert figures["rouge_l"] == figures["lift"] == 0.45  # 1.8 / 6
    assert figures["gain"] == 0.48  # 1.8 / 5
    assert figures["kp_own"] == 0.4
    # Averaged, article x has 0.4 and article y 0.6. A quarter of the resamples draw only one or the other.
    assert (figures["gain_low"], figures["gain_high"]) == (0.4, 0.6)


def test_seeds_are_averaged_before_the_interval(params):
    figures = sheet("k", params, result([0, 1] * 3), result([1, 0] * 3)).lines[0].figures
    assert figures["lift_low"] == figures["lift_high"] == 0.5


def test_seeds_must_share_their_queries(params):
    whole = result([0.1] * 6)
    with pytest.raises(PerDucerError, match="different queries"):
        sheet("k", params, whole, replace(whole, scores=whole.scores.tail(5)))


def test_a_rollouts_first_third_has_no_figures_of_the_whole_run(params):
    [line] = sheet("rollout_length", params, result([0.1, 0.2, 0.3, 0.9, 0.9, 0.9]), row=0).lines
    assert (line.queries, line.figures["pse_jsd"], line.figures["lift"]) == (3, 0.2, 0.2)
    assert "kp_own" not in line.figures


@pytest.mark.parametrize(("count", "kept"), [(150, [50, 100, 150]), (4, [2, 3, 4]), (1, [1, 1, 1])])
def test_thirds_follow_history_then_query_id(count, kept):
    # The last ids have the shortest histories, in pairs that tie.
    scores = pl.DataFrame({"query_id": range(count)}).with_columns(
        user_id=pl.lit("a"), history_length=count - pl.col("query_id") // 2
    )
    order = sorted(range(count), key=lambda query: (-(query // 2), query))
    for thirds, size in enumerate(kept, start=1):
        assert list(first_queries(scores.reverse(), Fraction(thirds, 3))["query_id"]) == sorted(order[:size])


def test_one_failed_seed_fails_the_row_in_every_layout(params):
    failed = sheet("k", params, result([0.1] * 6), Failure("see the log"))
    [row] = csv.DictReader(failed.csv().splitlines())
    assert (row["setting"], row["status"], row["pse_jsd"]) == ("15", "failed", "")
    assert "| 15  |  failed |" in failed.markdown()
    assert "15 & failed" in failed.latex()


def test_published_figures_need_pens_under_its_own_protocol(params):
    def published(name, settings, **formats):
        return sheet(name, settings, result([0.1] * 6, formats=formats)).lines[0].published

    pens = params.model_copy(update={"datasets": {"sample": DatasetSettings()}})
    assert published("k", pens, sample="pens") == (0.318, 0.123, 0.295)
    assert published("k", params, sample="pens") is None  # split by document
    assert published("k", pens, sample="reddit") is None
    assert published("k", pens.model_copy(update={"evaluate_on": "validation"}), sample="pens") is None
    assert published("cross_domain", pens, sample="pens", other="reddit") == (0.262, 0.099, 0.244)
    assert published("cross_domain", pens, sample="pens", other="squality") is None
    markdown = sheet("k", pens, result([0.1] * 6)).markdown()
    assert "| 0.318 / 0.123 / 0.295 |" in markdown
    assert "DeepSeek-R1-14B" in markdown


def test_published_figures_are_the_papers(reference_data):
    paper = reference_data("papers/perducer.txt").read_text()
    rows = [
        re.findall(r"0\.\d{3}", line) for line in paper.splitlines() if "DeepSeek" in line or "\t0." in line
    ]
    triples = {tuple(map(float, row[i : i + 3])) for row in rows for i in range(len(row))}
    triples |= {tuple(map(float, row[1::2])) for row in rows}  # Table 15 interleaves two runs.
    ablations = catalogue(source="a", target="b").values()
    assert {variant.published for each in ablations for variant in each.variants} - triples == {None}


def test_markdown_in_full(params):
    found = sheet("decoder", params, result([-0.25] * 6), row=0)
    assert found.markdown().splitlines() == [
        "### Keyphrase decoder: sample, test queries, smollm3",
        "",
        "| decoder  | pse_jsd | pse_su4_authors | pse_meteor | rouge_l |",
        "| -------- | ------: | --------------: | ---------: | ------: |",
        "| document | -0.2500 |         -0.2500 |    -0.2500 | -0.2500 |",
        "",
        "| decoder  |        gain [95% interval] |        lift [95% interval] | kp_own | kp_gain | kp_lift |",
        "| -------- | -------------------------: | -------------------------: | -----: | ------: | ------: |",
        "| document | -0.2500 [-0.2500, -0.2500] | -0.2500 [-0.2500, -0.2500] | 0.4000 |       - |       - |",
        "",
        "`commit:abc data:my_set@123`",
    ]
    assert r"document & $-$0.2500 {[}$-$0.2500, $-$0.2500{]} &" in found.latex()
    assert r"data:my\_set@123" in found.latex()
    assert not re.search(r"(?<!\\)[_%]", found.latex())


@given(st.text(alphabet="\\{}$&#^_%~a "))
def test_no_latex_special_survives_escaping(text):
    commands = r"\\text(backslash|asciitilde|asciicircum)\{\}|\\[{}$&#_%]"
    assert re.sub(commands, "!", escape_latex(text)) == re.sub(r"[^a ]", "!", text)
