import polars as pl
import pytest

from perducer_core.evaluation.evaluate import SCORES
from perducer_core.evaluation.report.comparison import StoredRun, changed_parameters, differences
from perducer_core.evaluation.report.terminal import SHOWN, contestants, showcase
from perducer_core.graph.documents import Document


def run(name, values, *, reference="r", **parameters):
    """Twenty readers have one query each, and two articles are shared out 15 to 5."""
    rows = {"query_id": range(20), "user_id": list("abcdefghijklmnopqrst"), "doc_id": ["x"] * 15 + ["y"] * 5}
    scores = pl.DataFrame(rows | {"rouge_l": values, "pse_jsd": values}).with_columns(
        system=pl.lit("perducer"), reference=pl.lit(reference)
    )
    metrics = {"perducer": dict.fromkeys(["rouge_l", "pse_jsd"], scores["rouge_l"].mean())}
    return StoredRun(name, parameters, metrics, scores, None)


SPREAD = [number / 20 for number in range(20)]


def test_pairing_finds_a_small_steady_change_in_widely_spread_scores():
    (rouge, _), notes = differences(run("a", SPREAD), run("b", [each + 0.01 for each in SPREAD]))
    assert rouge[3:] == pytest.approx([0.01] * 3) and notes == []


def test_perseval_weighs_articles_and_rouge_weighs_queries():
    (rouge, perseval), _ = differences(run("a", [0.0] * 20), run("b", [0.0] * 15 + [0.4] * 5))
    assert (rouge.difference, perseval.difference) == pytest.approx((0.1, 0.2))
    assert (perseval.low, perseval.high) == pytest.approx((0, 0.4))


def test_what_cannot_be_paired_has_no_interval_and_a_reason():
    for other, reason in [
        (run("b", SPREAD, reference="another"), "different queries"),
        (run("b", SPREAD)._replace(scores=None), "The scores of b are not in DVC's cache"),
    ]:
        (rouge, _), (note,) = differences(run("a", [0.0] * 20), other)
        assert rouge[3:] == (pytest.approx(0.475), None, None) and reason in note


def test_click_figures_are_paired_by_reader():
    def clicks(name, of_click):
        rows = [
            (0, user, *each) for user in "abc" for each in [("click", of_click, 0.3), ("unopened", 0.5, None)]
        ]
        table = pl.DataFrame(rows, ["fold", "user_id", "outcome", "own", "cue_nearness"], orient="row")
        table = table.with_columns(similarity=0, swapped=0, popularity=0, cue_nearness_swapped=of_click)
        return StoredRun(name, {}, {"clicks": {"auc": 0, "cue_gain": 0}}, None, table)

    (auc, cue_gain), _ = differences(clicks("a", 0.1), clicks("b", 0.9))
    assert (*auc[3:], *cue_gain[3:]) == pytest.approx([1] * 3 + [-0.8] * 3)


def test_only_changed_parameters_are_listed():
    found = changed_parameters(run("a", SPREAD, k=10, seed=0), run("b", SPREAD, k=15, seed=0, **{"a.b": 1}))
    assert found == [("k", 10, 15), ("a.b", None, 1)]


def test_baselines_get_rows_and_their_settings_count_only_if_both_runs_have_them():
    def with_baseline(name, values, tokens):
        own = run(name, values, compare=["two.shot"], **{"systems.two_shot.history_tokens": tokens})
        scores = pl.concat([own.scores, own.scores.with_columns(system=pl.lit("two.shot"))])
        own.parameters["compare"] = ["two_shot"]
        return own._replace(scores=scores, metrics=own.metrics | {"two.shot": own.metrics["perducer"]})

    alone, first = run("a", SPREAD, compare=[]), with_baseline("b", SPREAD, 1)
    assert changed_parameters(alone, first) == [("compare", [], ["two_shot"])]
    assert differences(alone, first)[0][2] == (
        "two.shot.rouge_l",
        None,
        pytest.approx(0.475),
        None,
        None,
        None,
    )
    second = with_baseline("c", [each + 0.01 for each in SPREAD], 2)
    assert changed_parameters(first, second) == [("systems.two_shot.history_tokens", 1, 2)]
    assert differences(first, second)[0][2][3:] == pytest.approx([0.01] * 3)


def shown(rows):
    scores = pl.DataFrame(rows, {name: SCORES[name] for name in SHOWN}, orient="row")
    return scores, dict.fromkeys("xy", Document("Title", "Body"))


@pytest.mark.parametrize(
    ("own", "lift", "phrase"),
    [
        ("Plain", None, "no example to show"),
        ("Mine", None, "PerDucer   Mine"),
        ("Mine", 0.1, "it worked well"),
        ("Mine", 0.0, "the cues changed the output"),
        ("Mine", -0.1, "the cues changed the output"),
    ],
)
def test_the_terminal_shows_a_real_contrast_or_none(own, lift, phrase):
    texts = {("perducer", "y"): own}
    rows = [
        (system, user, doc_id, texts.get((system, doc_id), "Plain"), ["a"], "", True, lift)
        for system in ("perducer", "plain")
        for user, doc_id in ("ax", "by")
    ]
    assert phrase in showcase(*shown(rows))


def test_a_contest_shows_each_contestants_text_for_the_first_query_and_not_the_best():
    rows = [
        (system, user, "x", f"{system} for {user}", [f"{system} cue"], f"By {user}", False, lift)
        for system in ("perducer", "cued", "two_shot")
        for user, lift in [("a", -0.5), ("b", 0.5)]
    ]
    assert contestants(*shown(rows), ["two_shot"]).splitlines()[2:] == [
        "Reader     a",
        "Top cues   cued cue",
        "cued       cued for a",
        "two_shot   two_shot for a",
        "Their own  By a",
    ]
