import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.prompts import PromptStyle, Templates, draft_prompt
from perducer_core.text.words import spellings

WHOLE = PromptStyle("brief")


@pytest.fixture(scope="module")
def prompt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompts")
    text = "{{ article }}\n\n{{ 'Use ' ~ cues | join(', ') if cues else 'Write ' ~ words }}."
    (folder / "brief.jinja").write_text(text)
    templates = Templates(folder)

    def make(body, cues, decoding, wording, room=10_000):
        draft = draft_prompt(Request("", body, cues), decoding, wording, templates)
        return draft.prompt(draft.room(lambda text: len(text) <= room))

    return make


@pytest.mark.parametrize("wording", [WHOLE, PromptStyle("brief", passage=1)])
def test_with_no_cues_the_whole_article_is_shown(prompt, article, decoding, wording):
    assert prompt(article, (), decoding(), wording).text == f"{article}\n\nWrite 10."


def test_all_cues_are_named_and_the_leading_ones_steer(prompt, article, decoding):
    written = prompt(article, ("hull", "quillmere", "its hull", "hostel"), decoding(), WHOLE)
    assert written.text == f"{article}\n\nUse hull, Quillmere, its hull, hostel."
    assert written.cues == ("quillmere", "its hull")


def test_a_passage_is_the_cued_sentence_and_then_the_lead(prompt, decoding):
    wording = PromptStyle("brief", passage=2)
    written = prompt("It rained hard. Nobody came. The hostel shut.", ("hostel",), decoding(words=2), wording)
    assert written.text == "It rained hard. The hostel shut.\n\nUse hostel."


@given(room=st.integers(20, 260))
def test_only_the_article_is_shortened_and_the_cued_sentence_last(prompt, article, decoding, room):
    text = prompt(article, ("hostel",), decoding(), WHOLE, room).text
    assert len(text) <= room
    assert text.endswith("\n\nUse hostel.")
    assert "Island" in text


def test_cues_that_leave_no_room_are_an_error(prompt, article, decoding):
    with pytest.raises(PerDucerError, match="Lower `k`"):
        prompt(article, ("hostel",), decoding(), WHOLE, room=10)


def test_braces_stay_text(prompt, decoding):
    assert prompt("A {{ words }} b.", ("{x}",), decoding(), WHOLE).text == "A {{ words }} b.\n\nUse {x}."


def test_spellings_are_whole_words_as_the_article_has_them():
    assert spellings("art", "Art is part of art, says the artist.") == ["art", "Art"]
    assert spellings("art", "A party.") == ["art"]
    assert spellings("mcrae s co op", "At McRae's Co-op.") == ["McRae's Co-op"]
