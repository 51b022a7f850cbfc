"""Baselines beside PerDucer, and replies that are no summaries. The figures are worked by hand."""

import polars as pl
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.tables import ATTRIBUTIONS
from perducer_core.evaluation.evaluate import evaluate
from perducer_core.evaluation.report.html import render_report
from perducer_core.evaluation.report.terminal import leads_table
from perducer_core.graph.documents import by_id
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.systems import reply_table

DOCUMENTS = pl.DataFrame(
    {"doc_id": ["d", "e"], "title": "News", "body": "storm rail snow bridge rye loaf prize", "category": ""}
)
REFERENCES = ["storm rail", "snow bridge", "rye loaf", "prize queue"]
QUERIES = pl.DataFrame(
    {
        "query_id": range(4),
        "user_id": list("abab"),
        "doc_id": list("ddee"),
        "reference": REFERENCES,
        "surrogate": False,
        "history_length": 3,
    }
)
OWN = ["storm town", "snow town", "rye town", "prize town"]  # ROUGE 1/2 and gain 1/2 on each
GENERIC = ["town hall"] * 4


def table(replies):
    return reply_table(
        {n: each if isinstance(each, Reply) else Reply(each) for n, each in enumerate(replies)}
    )


def run(caveats=None, **systems):
    outputs = {"perducer": OWN, "generic": GENERIC, "plain": GENERIC, "oracle": REFERENCES} | systems
    return evaluate(
        QUERIES,
        DOCUMENTS,
        {name: table(replies) for name, replies in outputs.items()},
        language="en",
        precision_words=2,
        seed=0,
        caveats=caveats or {},
    )


@pytest.fixture
def page(params):
    return lambda evaluation: render_report(evaluation, by_id(DOCUMENTS), ATTRIBUTIONS.to_frame(), params)


def test_a_baseline_changes_no_other_row():
    alone, beside = run(), run(rival=REFERENCES)
    assert {name: beside.metrics[name] for name in alone.metrics} == alone.metrics


def test_leads_are_paired_and_say_where_perducer_loses(page):
    evaluation = run(better=REFERENCES, worse=GENERIC, same=OWN)
    leads = evaluation.details["perducer_minus"]
    for name in ("gain", "lift", "rouge_l"):
        assert [leads["better"][name + end] for end in ("_low", "", "_high")] == [-0.5] * 3
        assert leads["worse"][name] == 0.5
    assert set(leads["same"].values()) == {0}
    metrics = evaluation.metrics
    difference = metrics["perducer"]["pse_jsd"] - metrics["better"]["pse_jsd"]
    assert leads["better"]["pse_jsd"] == pytest.approx(difference, abs=2e-5)
    assert "<b>better</b>, PerDucer is behind on Gain, Lift, ROUGE-L" in page(evaluation)
    assert "<b>worse</b>, PerDucer is ahead on Gain" in page(evaluation)
    assert "<b>same</b>, PerDucer is tied on Gain, Lift, ROUGE-L, PSE-JSD." in page(evaluation)
    assert "-0.5000 [-0.5000, -0.5000]" in leads_table(leads)


def test_a_baseline_has_its_own_swapped_control():
    evaluation = run(rival=REFERENCES)
    assert evaluation.metrics["rival"]["rouge_l"] == 1
    assert evaluation.details["systems"]["rival"]["swapped_rouge_l"] == 0


def test_a_fault_is_counted_and_its_text_is_not_scored(page):
    replies = [Reply("storm rail", "cut_off"), "snow town", "rye loaf", "prize queue"]
    evaluation = run(rival=replies)
    found = evaluation.metrics["rival"]
    assert found["failed"] == evaluation.details["systems"]["rival"]["failed_cut_off"] == 1
    assert found["rouge_l"] == found["lift"] == pytest.approx(2.5 / 3, abs=1e-5)
    assert found["gain"] == 1  # Only the second article still has two readers.
    assert evaluation.details["perducer_minus"]["rival"]["rouge_l"] == pytest.approx(-1 / 3, abs=1e-5)
    assert evaluation.scores.filter(system="rival", query_id=0).select("summary", "rouge_l").row(0) == (
        None,
        None,
    )
    assert "rival has no summary for 1 of 4 queries: 1 cut off" in page(evaluation)


def test_nothing_earns_lift_over_a_generic_summary_that_failed(page):
    evaluation = run(generic=[Reply("", "refused"), *GENERIC[1:]], perducer=[*OWN[:3], Reply("", "empty")])
    assert evaluation.scores.filter(system="perducer")["lift"].to_list() == [None, 0.5, 0.5, None]
    assert evaluation.scores.filter(system="noise")["summary"].null_count() == 1
    assert "None" not in page(evaluation)


def test_a_baseline_that_never_answers_has_no_scores_but_perducer_must_answer(page):
    failures = [Reply("", "too_long")] * 4
    evaluation = run(rival=failures)
    assert evaluation.metrics["rival"] == {"failed": 4}
    assert "4 with too long a prompt" in page(evaluation)
    with pytest.raises(PerDucerError, match="perducer has no summary to score: 4 with too long"):
        run(perducer=failures)


def test_costs_are_means_and_caveats_are_text(page):
    replies = [Reply(text, prompt_tokens=100 * n, seconds=n / 2) for n, text in enumerate(OWN)]
    evaluation = run({"a": ["<b>Unsteered."], "b": ["<b>Unsteered."]}, a=replies, b=OWN)
    assert (evaluation.metrics["a"]["prompt_tokens"], evaluation.metrics["a"]["seconds"]) == (150, 0.75)
    assert "seconds" not in evaluation.metrics["b"]
    assert "a, b: &lt;b&gt;Unsteered." in page(evaluation)


def test_a_copy_of_perducer_that_misses_a_reader_is_level_with_it():
    queries = QUERIES.with_columns(user_id=pl.Series(list("abcd")), doc_id=pl.lit("d"))
    own = ["storm snow", "snow town", "rye prize", "storm loaf"]
    outputs = {"perducer": own, "generic": GENERIC, "plain": GENERIC, "oracle": REFERENCES}
    tables = {name: table(replies) for name, replies in outputs.items()}
    tables["copy"] = table([*own[:3], Reply("", "missing")])
    evaluation = evaluate(queries, DOCUMENTS, tables, language="en", precision_words=2, seed=0)
    assert evaluation.metrics["copy"]["gain"] != evaluation.metrics["perducer"]["gain"]
    assert set(evaluation.details["perducer_minus"]["copy"].values()) == {0}
