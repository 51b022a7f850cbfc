import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.summarizers.backends.extractive import ExtractiveSummarizer
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.coverage import by_coverage


def extract(body, cues, decoding):
    return ExtractiveSummarizer(decoding).summarize([Request("A title", body, cues)])[0]


@pytest.mark.parametrize(
    ("cues", "order"),
    [
        ((), [0, 1, 2]),
        (("plum", "fig"), [2, 1, 0]),
        (("plum", "pear", "fig"), [1, 2, 0]),  # 0.8 + 0.64 outweighs 1.
        (("pear", "fig", "plum"), [1, 2, 0]),  # Once covered, "pear" earns the first sentence nothing.
        (("the plum",), [2, 0, 1]),  # Stop words earn nothing.
        (("pear fig", "plum"), [1, 2, 0]),
        (("plum", "pear fig"), [2, 1, 0]),  # A phrase's words share its weight.
    ],
)
def test_order_of_coverage_worked_by_hand(cues, order):
    assert list(by_coverage(["The pear, pear.", "Pear, fig.", "Plum."], cues, language="en")) == order


@given(st.lists(st.text("xz ", max_size=6), max_size=6), st.lists(st.text("xz ", max_size=3), max_size=4))
def test_coverage_orders_every_sentence_once(sentences, cues):
    assert sorted(by_coverage(sentences, cues, language="en")) == list(range(len(sentences)))


def test_a_headline_is_one_sentence_however_short(article, decoding):
    assert extract(article, ("pleased", "hull"), decoding()) == "Nobody is pleased."


def test_a_paragraph_keeps_the_articles_order_and_stops_near_its_length(article, decoding):
    summary = extract(article, ("pleased", "hostel"), decoding(style="paragraph", words=18))
    assert summary == "Island pupils will sleep at a hostel until the ferry comes back. Nobody is pleased."


@pytest.mark.parametrize("cues", [(), ("volcano",)])
def test_the_lead_stands_in_when_no_cue_matches(article, decoding, cues):
    assert extract(article, cues, decoding()).startswith("The ferry to Quillmere")


def test_another_language(decoding):
    assert extract("Ferja står. Øya får bru.", ("øya",), decoding(language="nb")) == "Øya får bru."


def test_an_empty_body_gives_an_empty_summary(decoding):
    assert extract(" ", ("ferry",), decoding()) == ""
