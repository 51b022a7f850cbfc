import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.prompts import Templates, direct_prompt
from perducer_core.text.words import spellings


@pytest.fixture(scope="module")
def prompt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prompts")
    text = "{{ article }}\n\n{{ 'Use ' ~ cues | join(', ') if cues else 'Write ' ~ words }}."
    (folder / "direct_chat.jinja").write_text(text)
    templates = Templates(folder)

    def make(body, cues, decoding, room=10_000, title=""):
        return direct_prompt(
            Request(title, body, cues), decoding, templates, fits=lambda text: len(text) <= room
        )

    return make


def test_with_no_cues_the_whole_article_is_shown(prompt, article, decoding):
    assert prompt(article, (), decoding()) == f"{article}\n\nWrite 10."


def test_cues_are_named_as_the_article_spells_them(prompt, article, decoding):
    assert prompt(article, ("hull", "quillmere"), decoding()) == f"{article}\n\nUse hull, Quillmere."


def test_a_headline_sees_the_title_only_if_it_is_visible(prompt, article, decoding):
    styles = decoding(), decoding(title="visible"), decoding(style="paragraph")
    assert ["Zebra" in prompt(article, (), each, title="Zebra") for each in styles] == [False, True, True]


@given(room=st.integers(20, 260))
def test_only_the_article_is_shortened_and_the_cued_sentence_last(prompt, article, decoding, room):
    text = prompt(article, ("hostel",), decoding(), room)
    assert len(text) <= room
    assert text.endswith("\n\nUse hostel.")
    assert "Island" in text


def test_cues_that_leave_no_room_are_an_error(prompt, article, decoding):
    with pytest.raises(PerDucerError, match="Lower `k`"):
        prompt(article, ("hostel",), decoding(), room=10)


def test_braces_stay_text(prompt, decoding):
    assert prompt("A {{ words }} b.", ("{x}",), decoding()) == "A {{ words }} b.\n\nUse {x}."


def test_spellings_are_whole_words_as_the_article_has_them():
    assert spellings("art", "Art is part of art, says the artist.") == ["art", "Art"]
    assert spellings("art", "A party.") == ["art"]
    assert spellings("mcrae s co op", "At McRae's Co-op.") == ["McRae's Co-op"]
