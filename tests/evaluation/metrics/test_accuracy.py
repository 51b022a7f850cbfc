import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from perducer_core.evaluation.metrics.accuracy import ACCURACY, ScoredText, cues_used, top_cue_use, top_words

ROUGE = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)


def accuracy(name, summary, reference, language="en"):
    return ACCURACY[name](ScoredText(summary, language), ScoredText(reference, language))


def texts(*vocabulary):
    return st.lists(st.sampled_from(vocabulary), max_size=90).map(" ".join)


english = texts("Storms", "storm", "was", "wa", "halted,", "halts", "co-op's", "12")
plain = texts("storms", "storm", "halts", "rail")


@given(english, english)
def test_rouge_agrees_with_rouge_score_on_ascii(summary, reference):
    found = [accuracy(name, summary, reference) for name in ("rouge_1", "rouge_2", "rouge_l")]
    assert found == pytest.approx([score.fmeasure for score in ROUGE.score(reference, summary).values()])


@given(plain, plain)
def test_bleu_agrees_with_sacrebleu(summary, reference):
    expected = sacrebleu.sentence_bleu(summary, [reference]).score / 100
    assert accuracy("bleu", summary, reference) == pytest.approx(expected)


@pytest.mark.parametrize("name", ACCURACY)
def test_letters_outside_ascii_count(name):
    assert accuracy(name, "Шторм закрыл дорогу", "шторм закрыл дорогу", "ru") == pytest.approx(1)
    assert accuracy(name, "får båt", "før bøt", "nb") == 0


def test_only_english_is_stemmed():
    assert accuracy("rouge_1", "huset hans", "huset han", "en") == 1
    assert accuracy("rouge_1", "huset hans", "huset han", "nb") == 0.5


def test_top_words_are_distinct_content_words_cut_inside_a_phrase():
    ranking = ["the storm", "Storm of snow", "mountain railway", "hikers"]
    assert top_words(ranking, n=3, language="en") == {"storm", "snow", "mountain"}


def test_a_cue_is_used_only_as_a_whole_phrase():
    cues = ["mountain railways", "railway storm", "rail", "Storm", "!"]
    assert cues_used(cues, "Storm halts mountain railway", language="en") == 2


def test_top_cue_use_sees_the_first_three_cues():
    assert top_cue_use(["storm", "hail", "snow", "trains"], "Storm halts trains", language="en") == 1 / 3
    assert top_cue_use(["storm", "trains halt"], "Storm halts trains", language="en") == 1 / 2
    assert top_cue_use([], "Storm halts trains", language="en") is None
