import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.errors import PerDucerError
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.prompts import Wording, draft_prompt
from perducer_core.summarizers.spelling import spellings

WHOLE = Wording(plain="Write {words}.", cued="Use {cues}.")
FOCUSED = Wording(plain="Write {words}.", cued="Use {cues}.", passage=1, focused=True)


def prompt(body, cues, decoding, wording, room=10_000):
    draft = draft_prompt(Request("", body, cues), decoding, wording)
    return draft.prompt(draft.room(lambda text: len(text) <= room))


@pytest.mark.parametrize("wording", [WHOLE, FOCUSED])
def test_with_no_cues_the_whole_article_is_shown(article, decoding, wording):
    assert prompt(article, (), decoding(), wording).text == f"{article}\n\nWrite 10."


def test_all_cues_are_named_and_the_leading_ones_steer(article, decoding):
    written = prompt(article, ("hull", "quillmere", "its hull", "hostel"), decoding(), WHOLE)
    assert written.text == f"{article}\n\nUse hull, Quillmere, its hull, hostel."
    assert written.cues == ("quillmere", "its hull")


def test_focus_shows_the_best_sentence_under_the_leads_subject(article, decoding):
    written = prompt(article, ("quillmere", "hostel", "pupils", "hull"), decoding(), FOCUSED)
    assert written.opening == "Quillmere:"
    assert written.text == (
        "Quillmere: Island pupils will sleep at a hostel until the ferry comes back."
        "\n\nUse Quillmere, pupils, hostel."
    )


@pytest.mark.parametrize(
    ("cues", "label"),
    [
        (("lantern", "gold", "cheese"), "Paper Lantern, Gold Plate:"),  # Names are made whole.
        (("mare", "plate", "cheese"), "Gold Plate mare:"),
        (("paper", "lantern", "cheese"), "Paper Lantern:"),
        (("40", "cheese", "rider"), ""),  # a number
        (("stewards", "cheese", "rider"), ""),  # not from the lead
    ],
)
def test_labels(decoding, cues, label):
    retold = "Her rider was then given her own weight in the local cheese."
    body = "The mare Paper Lantern won the Gold Plate at 40 to 1. Stewards met. " + retold
    written = prompt(body, cues, decoding(), FOCUSED)
    assert (written.opening, written.retold) == (label, retold)


def test_a_verb_from_the_lead_is_neither_a_label_nor_a_cue(article, decoding):
    written = prompt(article, ("hostel", "pupils", "running"), decoding(), FOCUSED)
    assert (written.opening, written.cues) == ("", ("hostel", "pupils"))


def test_a_passage_is_the_cued_sentence_and_then_the_lead(decoding):
    wording = Wording(plain="", cued="Use {cues}.", passage=2)
    written = prompt("It rained hard. Nobody came. The hostel shut.", ("hostel",), decoding(words=2), wording)
    assert written.text == "It rained hard. The hostel shut.\n\nUse hostel."


def test_a_short_sentence_is_not_shown_alone(article, decoding):
    assert "winter. Nobody is pleased.\n" in prompt(article, ("pleased",), decoding(), FOCUSED).text


@given(room=st.integers(20, 260))
def test_only_the_article_is_shortened_and_the_cued_sentence_last(article, decoding, room):
    text = prompt(article, ("hostel",), decoding(), WHOLE, room).text
    assert len(text) <= room
    assert text.endswith("\n\nUse hostel.")
    assert "Island" in text


def test_cues_that_leave_no_room_are_an_error(article, decoding):
    with pytest.raises(PerDucerError, match="Lower `k`"):
        prompt(article, ("hostel",), decoding(), WHOLE, room=10)


def test_braces_stay_text(decoding):
    assert prompt("A {words} b.", ("{x}",), decoding(), WHOLE).text == "A {words} b.\n\nUse {x}."


def test_spellings_are_whole_words_as_the_article_has_them():
    assert spellings("art", "Art is part of art, says the artist.") == ["art", "Art"]
    assert spellings("art", "A party.") == ["art"]
    assert spellings("mcrae s co op", "At McRae's Co-op.") == ["McRae's Co-op"]
