from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.meteor_score import single_meteor_score
from rouge_score.rouge_scorer import RougeScorer
from scipy.spatial.distance import jensenshannon

from perducer_core.evaluation.metrics.overlap import (
    Tokens,
    jensen_shannon,
    meteor,
    rouge_l,
    rouge_n,
    rouge_su4,
)
from perducer_core.text.wordnet import synonyms


def tokens(text):
    return Tokens(text.split())


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("a b c", "a b c", 1),
        ("a b", "c d", 0),
        ("a", "a", 1),
        ("", "", 0),
        ("", "a", 0),
        ("a b c", "c b a", 2 * 3 / 12),  # three unigrams and no pair, of six units each
        ("a 1 2 3 4 b", "a b", 2 * 3 / (21 + 3)),  # four between: the pair counts
        ("a 1 2 3 4 5 b", "a b", 2 * 2 / (27 + 3)),  # five between: it does not
    ],
)
def test_su4_by_hand(a, b, expected):
    assert rouge_su4(tokens(a), tokens(b)) == pytest.approx(expected)


letters = st.lists(st.sampled_from("abcde"), min_size=1, max_size=20)


@given(letters, letters)
def test_jensen_shannon_agrees_with_scipy(a, b):
    expected = jensenshannon([a.count(x) for x in "abcde"], [b.count(x) for x in "abcde"], base=2) ** 2
    assert jensen_shannon(Tokens(a), Tokens(b)) == pytest.approx(expected, abs=1e-9)


@given(letters, letters)
def test_rouge_agrees_with_rouge_score(a, b):
    expected = RougeScorer(["rouge2", "rougeL"]).score(" ".join(a), " ".join(b))
    found = rouge_n(Tokens(a), Tokens(b), n=2), rouge_l(Tokens(a), Tokens(b))
    assert found == pytest.approx([each.fmeasure for each in expected.values()])


class Thesaurus:
    """Our synonyms in the shape of NLTK's WordNet reader."""

    def synsets(self, word):
        lemmas = [SimpleNamespace(name=name.__str__) for name in synonyms(word)]
        return [SimpleNamespace(lemmas=lambda: lemmas)]


inflected = st.lists(
    st.sampled_from(["rain", "rains", "car", "cars", "auto", "railcar", "gondola"]), max_size=12
)


@given(inflected, inflected)
def test_meteor_aligns_as_nltk_does(a, b):
    assert meteor(Tokens(a), Tokens(b)) == pytest.approx(single_meteor_score(a, b, wordnet=Thesaurus()))


def test_meteor_matches_synonyms_of_stems():
    assert meteor(tokens("red car"), tokens("red auto")) == pytest.approx(1 - 0.5 / 2**3)
    assert meteor(tokens("large"), tokens("big")) == 0  # The stem, "larg", is no word.
