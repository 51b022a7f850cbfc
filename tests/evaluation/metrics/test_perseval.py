"""Expected values come from PerSEval's authors' software: KDM-LAB/Perseval-TMLR, commit bed8a8d."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.evaluation.metrics.perseval import DISTANCES, ArticleScorer, tokenize

# The golden files call the authors' 5-gram F1 su4, as they do, and true ROUGE-SU4 su4_skip.
MEASURES = {"jsd": "jsd", "meteor": "meteor", "su4": "su4_authors", "su4_skip": "su4"}
HERE = Path(__file__).parent


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def close(expected):
    return pytest.approx(expected, abs=1e-4)


CASES = {case["case_id"]: case for case in read(HERE / "perseval_cases.jsonl")}


def score(document, measure):
    references = document["references"]
    article = ArticleScorer(document["title"], document["body"], list(references.values()))
    return article.score([document["outputs"][user] for user in references], measure=measure)


def check(case, names):
    documents = [document for document in case["documents"] if len(document["references"]) > 1]
    for name in MEASURES.keys() & names:
        expected = case["expected"][name]
        scores = [score(document, MEASURES[name]) for document in documents]
        assert np.mean([s.perseval.mean() for s in scores]) == close(expected["perseval"]["1.0"])
        assert 1 - np.mean([s.degress.mean() for s in scores]) == close(expected["egises"])
        found = {
            (document["doc_id"], user): (s.distance[j], s.degress[j], s.edp[j])
            for document, s in zip(documents, scores, strict=True)
            for j, user in enumerate(document["references"])
        }
        assert found == {
            (row["doc_id"], row["user"]): close((row["distance"], row["degress"], row["edp"]["1.0"]))
            for row in expected["per_user"]
        }


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case["quirk"]])
def test_written_cases(name):
    check(CASES[name], CASES[name]["expected"])


def test_squality_cases(reference_data):
    cases = [c for c in read(reference_data("golden/perseval/cases.jsonl")) if c["source"] == "squality"]
    assert cases
    for case in cases:
        check(case, case["expected"])


def test_golden_tokens():
    for row in read(HERE / "perseval_tokens.jsonl"):
        assert list(tokenize(row["text"]).items) == row["tokens"]


def test_golden_pairs():
    for row in read(HERE / "perseval_pairs.jsonl"):
        expected = {name: 1.0 if row["quirk"] else row["distance"][name] for name in MEASURES}
        found = {name: DISTANCES[MEASURES[name]](tokenize(row["a"]), tokenize(row["b"])) for name in expected}
        assert found == close(expected), row


def test_tokens_by_hand():
    assert tokenize("The co-op's 12 geese cannot reach Cafés!").items == ("coop", "goose", "reach", "cafés")


@pytest.mark.parametrize("name", ["edge/empty_reference", "edge/empty_document"])
def test_an_empty_reference_or_body_is_at_distance_one(name):
    # The authors' software agrees, except under JSD, where it has no value.
    check(CASES[name], CASES[name]["expected"].keys() - {"jsd"})
    for document in CASES[name]["documents"]:
        assert np.isfinite(score(document, "jsd").perseval).all()


@pytest.mark.parametrize("blank", ["", " \n", "The of 2019!"])
def test_an_empty_output_forfeits_the_article(blank):
    references = ["storm halts railway", "hikers reach shelter", "bridge repairs begin"]
    article = ArticleScorer("Storm", "Snow fell on the railway bridge.", references)
    assert article.score(references, measure="jsd").perseval.min() > 0.99
    for measure in DISTANCES:
        assert not article.score([*references[:2], blank], measure=measure).perseval.any()


def test_an_output_equal_to_the_document_does_not_overflow():
    (document,) = CASES["edge/output_is_whole_document"]["documents"]
    with np.errstate(over="raise", invalid="raise"):
        assert np.isfinite(score(document, "meteor").perseval).all()


texts = st.lists(st.sampled_from(["car", "cars", "auto", "storm", "the", "rail", "é", "7"]), max_size=7).map(
    " ".join
)


@given(texts, st.lists(st.tuples(texts, texts), min_size=2, max_size=4), st.sampled_from(list(DISTANCES)))
def test_scores_are_bounded_and_ignore_the_order_of_readers(body, readers, measure):
    references, outputs = zip(*readers, strict=True)
    forward = ArticleScorer("", body, references).score(outputs, measure=measure).perseval
    backward = ArticleScorer("", body, references[::-1]).score(outputs[::-1], measure=measure).perseval
    assert ((forward >= 0) & (forward <= 1)).all()
    assert forward == pytest.approx(backward[::-1], abs=1e-6)
