import json

import polars as pl
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import revision
from perducer_core.evaluation.evaluate import SCORES, evaluate
from perducer_core.evaluation.report.terminal import results_table

DOCUMENTS = pl.DataFrame(
    {
        "doc_id": ["d", "e", "f"],
        "title": "News",
        "body": "storm rail snow bridge rye loaf prize",
        "category": "",
    }
)
REFERENCES = ["storm rail", "snow bridge", "rye loaf", "prize queue", "goal"]
QUERIES = pl.DataFrame(
    {
        "query_id": range(5),
        "user_id": list("ababa"),
        "doc_id": list("ddeef"),
        "reference": REFERENCES,
        "surrogate": False,
        "history_length": 3,
    }
)
# ROUGE-1 on the reader's own reference: 1, 1/2, 1/2, 1/2, 1. The other reader's output on it: 1/2, 0, 0, 0.
OWN = ["storm rail", "storm snow", "rye bread", "prize bread", "goal"]
GENERIC = ["storm town", "storm town", "bread shop", "bread shop", "match"]  # 1/2, then zeros
PERSEVAL = {"pse_jsd", "pse_su4", "pse_su4_authors", "pse_meteor"}
DIFFERENCES = {"gain", "gain_low", "gain_high", "lift", "lift_low", "lift_high"}


def output(summaries, *, cued=True):
    phrases = pl.Series([(text or "").split() if cued else [] for text in summaries])
    return pl.DataFrame({"query_id": range(5), "summary": summaries, "cues": phrases, "keyphrases": phrases})


OUTPUTS = {
    "perducer": output(OWN),
    "generic": output(GENERIC),
    "plain": output(GENERIC, cued=False),
    "oracle": output(REFERENCES),
}


def run(queries=QUERIES, measures=None, **changes):
    kept = {name: table.filter(pl.col("query_id") < len(queries)) for name, table in OUTPUTS.items()}
    return evaluate(
        queries, DOCUMENTS, kept | changes, language="en", precision_words=2, seed=0, measures=measures or {}
    )


def noted(evaluation, phrase):
    return any(phrase in note for note in evaluation.details["notes"])


@pytest.fixture(scope="module")
def result():
    return run(two_shot=output(OWN))


def test_metrics_have_the_published_shape(result):
    systems = ["perducer", "generic", "plain", "noise", "swapped", "oracle", "two_shot"]
    bounded = {name + end for name in (*PERSEVAL, "rouge_l") for end in ("", "_low", "_high")}
    assert list(result.metrics) == [*systems, "keyphrases"]
    assert all(result.metrics[system].keys() == DIFFERENCES | bounded for system in systems)
    assert result.metrics["keyphrases"].keys() == DIFFERENCES | {"own", "generic", "swapped", "constant"}
    assert result.scores.schema == SCORES
    assert result.scores.height == 35
    json.dumps([result.metrics, result.details], allow_nan=False)


def test_gain_and_lift_by_hand(result):
    rows = result.scores.filter(system="perducer")
    assert rows["summary"].to_list() == OWN
    assert rows["gain"].to_list() == [0.5, 0.5, 0.5, 0.5, None]
    assert rows["lift"].to_list() == [0.5, 0.5, 0.5, 0.5, 1]
    assert (result.metrics["perducer"]["gain"], result.metrics["perducer"]["lift"]) == (0.5, 0.6)
    assert result.details["counts"]["one_reader_articles"] == 1


def test_the_controls_behave(result):
    assert {result.metrics["generic"][name] for name in DIFFERENCES} == {0}
    assert result.metrics["swapped"]["gain"] == -0.5
    assert result.scores.filter(system="swapped")["summary"].to_list() == [OWN[i] for i in (1, 0, 3, 2, 4)]
    assert result.metrics["oracle"]["pse_jsd"] == pytest.approx(0.999, abs=1e-4)


def test_keyphrase_precision_by_hand(result):
    # The last ranking has one word, and is still divided by two.
    expected = {"own": 0.6, "generic": 0.1, "swapped": 0.2, "gain": 0.5, "lift": 0.5}
    assert expected.items() <= result.metrics["keyphrases"].items()


def test_a_lone_readers_gain_is_against_the_output_for_another_readers_history():
    swapped = output([*OWN[:4], "goal queue"]).tail(1)
    found = evaluate(QUERIES, DOCUMENTS, OUTPUTS, language="en", precision_words=1, seed=0, swapped=swapped)
    last = dict(found.scores.filter(query_id=4).select("system", "gain").iter_rows())
    third = pytest.approx(1 / 3)  # ROUGE-1 is 1 against 2/3.
    assert (last["perducer"], -last["swapped"], last["generic"], last["oracle"]) == (third, third, 0, None)
    assert found.scores.filter(system="swapped")["summary"][4] == "goal queue"
    assert noted(found, "1 of 3 articles have one reader")

    swapped = swapped.with_columns(keyphrases=pl.lit(["queue"]))
    alone = {name: table.tail(1) for name, table in OUTPUTS.items()}
    found = evaluate(
        QUERIES.tail(1), DOCUMENTS, alone, language="en", precision_words=1, seed=0, swapped=swapped
    )
    assert {"own": 1, "swapped": 0, "gain": 1}.items() <= found.metrics["keyphrases"].items()


def test_collapsed_cues_and_an_oracle_without_room_are_warned_of(result):
    assert result.details["warnings"] == []
    collapsed, no_room = run(perducer=output(["the news today"] * 5), oracle=output(GENERIC)).details[
        "warnings"
    ]
    assert "collapsed" in collapsed and "100%" in collapsed and "little room" in no_room


def test_cue_use_is_a_share_of_the_cues_given():
    systems = run(perducer=output(OWN).with_columns(cues=pl.lit(["storm", "hail"]))).details["systems"]
    assert systems["perducer"]["cue_use"] == 0.2
    assert "cue_use" not in systems["plain"]


def test_the_measures_without_a_model_by_hand():
    summaries = ["storm in Oslo", "snow snow", "rye in the News", "7 prizes", ""]
    found = run(QUERIES.reverse(), perducer=output(summaries).with_columns(cues=pl.lit(["storm", "snow"])))
    rows, systems = found.scores.filter(system="perducer"), found.details["systems"]
    assert rows["top_cue_use"].to_list() == [0.5, 0.5, 0, 0, 0]
    assert rows["repetition"].to_list() == [0, 1, 0, 0, 0]
    assert rows["invented"].to_list() == [1, 0, 0, 1, 0]
    assert {"top_cue_use": 0.2, "repetition": 0.2, "invented": 0.4}.items() <= systems["perducer"].items()
    assert not {"top_cue_use", "entailment", "bertscore", "rating_proxy"} & systems["plain"].keys()
    assert rows["entailment"].is_null().all()


@pytest.mark.models
def test_the_measures_with_a_model_are_reported_with_it():
    nli, embedder = "cross-encoder/nli-MiniLM2-L6-H768", "sentence-transformers/all-MiniLM-L6-v2"
    measures = {"entailment": nli, "bertscore": nli, "embedding_distance": embedder}
    found = run(QUERIES.head(2), measures)
    assert found.metrics == run(QUERIES.head(2)).metrics
    perfect = {"bertscore": 1, "embedding_distance": 0, "rating_proxy": 7}
    assert perfect.items() <= found.details["systems"]["oracle"].items()
    assert found.details["systems"]["plain"]["bertscore"] < 1
    assert found.scores["entailment"].is_in([0.0, 1.0]).all(ignore_nulls=False)
    for name, model in measures.items():
        recorded = found.details["settings"]["measures"][name]
        assert (recorded["model"], recorded["revision"]) == (model, revision(model))
    assert noted(found, "not human judgement")
    json.dumps(found.details, allow_nan=False)


def test_the_order_of_rows_changes_nothing(result):
    again = run(QUERIES.reverse(), perducer=output(OWN).reverse(), two_shot=output(OWN))
    assert (again.metrics, again.details) == (result.metrics, result.details)
    assert again.scores.equals(result.scores)


def test_surrogates_leave_only_accuracy():
    found = run(QUERIES.with_columns(surrogate=True))
    assert found.metrics["perducer"] == {"rouge_l": 0.7, "rouge_l_low": 0.5, "rouge_l_high": 1}
    assert found.metrics["keyphrases"].keys() == {"own", "generic", "swapped", "constant"}
    assert found.scores["lift"].is_null().all()
    assert noted(found, "circular")
    assert results_table(found.metrics).splitlines()[1].split() == [
        "perducer",
        "-",
        "0.7000",
        "-",
        "-",
        "-",
        "-",
    ]


def test_real_references_among_surrogates_still_count():
    found = run(QUERIES.with_columns(surrogate=pl.col("query_id") == 3))
    assert found.scores.filter(system="perducer")["gain"].to_list() == [0.5, 0.5, None, None, None]
    assert noted(found, "1 of 5 queries")


def test_a_reader_is_never_compared_with_themselves():
    found = run(QUERIES.with_columns(user_id=pl.Series(list("aaaba"))))
    assert found.scores.filter(system="perducer")["gain"].to_list() == [None, None, 0.5, 0.5, None]
    assert found.details["counts"]["repeated_queries"] == 1


def test_a_single_query_has_accuracy_and_a_bare_lift():
    found = run(QUERIES.head(1))
    assert found.metrics["perducer"] == {"rouge_l": 1, "lift": 0.5}
    assert noted(found, "No article has two readers")
    assert noted(found, "Lift has no interval")


def test_an_empty_output_earns_nothing():
    # Without the cap, reader a would gain 1/2 over reader b's blank.
    found = run(perducer=output([GENERIC[0], None, *GENERIC[2:]]), generic=output(["", *GENERIC[1:]]))
    assert found.metrics["perducer"]["gain"] == found.metrics["keyphrases"]["gain"] == 0
    assert found.metrics["perducer"]["lift"] == found.metrics["keyphrases"]["lift"] == 0
    assert found.details["systems"]["perducer"]["empty_outputs"] == 1
    assert noted(found, "Empty outputs in perducer: 1")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"plain": output(OWN).head(4)}, "plain are for other queries"),
        ({"plain": pl.concat([output(OWN)] * 2)}, "plain are for other queries"),
        ({"queries": QUERIES.head(4), "plain": output(OWN)}, "plain are for other queries"),
        ({"measures": {"bertscore": ""}}, "bertscore has no model"),
        ({"queries": QUERIES.clear()}, "no queries"),
    ],
)
def test_mismatched_input_is_refused(changes, message):
    with pytest.raises(PerDucerError, match=message):
        run(**changes)


def test_the_table_is_aligned(result):
    systems, keyphrases = results_table(result.metrics).split("\n\n")
    header, own, *_ = systems.splitlines()
    assert own[header.index("gain") :].startswith("+0.5000 [+0.5000, +0.5000]")
    assert own[header.index("lift") :].startswith("+0.6000 [")
    assert "own 0.6000 generic 0.1000 swapped 0.2000 constant 0.2000 gain +0.5" in " ".join(
        keyphrases.split()
    )


def test_a_baseline_with_its_own_controls_has_a_lift_over_them_and_a_gain_for_an_only_reader():
    """Query 4 is alone. There `cued` has 1 against its swapped 0, and `two_shot` 1 against 1."""
    lone = pl.col("query_id") == 4

    def replies(summaries):
        return output(summaries).with_columns(fault=pl.lit(None, pl.String))

    controls = {
        "cued": {"generic": replies(["none"] * 5), "swapped": replies(GENERIC).filter(lone)},
        "two_shot": {"generic": replies(OWN), "swapped": replies(OWN).filter(lone)},
    }
    found = evaluate(
        QUERIES,
        DOCUMENTS,
        OUTPUTS | dict.fromkeys(["cued", "two_shot", "rival"], output(OWN)),
        language="en",
        precision_words=2,
        seed=0,
        swapped=replies(GENERIC).filter(lone),
        controls=controls,
        contestants=["two_shot"],
    )
    lifts = [found.metrics[each]["lift"] for each in ("cued", "two_shot", "rival")]
    assert lifts == pytest.approx([0.7, 0, 0.6])
    gains = dict(found.scores.filter(lone).select("system", "gain").iter_rows())
    assert [gains[each] for each in ("cued", "two_shot", "rival")] == [1, 0, None]
    lead = found.details["cued_minus"]["two_shot"]
    assert [lead[name] for name in ("rouge_l", "gain", "lift")] == pytest.approx([0, 0.2, 0.7])
    assert {"generic_rouge_l", "noise_pse_jsd", "pse_jsd_over_noise_low"} <= found.details["systems"][
        "cued"
    ].keys()
    assert not any("/" in each for each in (*found.metrics, *found.scores["system"]))
