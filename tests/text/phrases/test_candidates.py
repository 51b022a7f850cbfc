from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.text.phrases import candidates as module
from perducer_core.text.phrases.candidates import Candidate, candidates, tidy
from perducer_core.text.tagger import tokenizer
from perducer_core.text.words import unspaced


def phrases(text, language):
    return [candidate.phrase for candidate in candidates([tidy(text)], language=language)[0]]


def test_tidy_keeps_paragraphs_and_composes_letters():
    assert tidy(" One\ttwo\nthree \r\n \r\n\n bla\u030a ") == "One two three\nblå"


@pytest.mark.models
def test_every_occurrence_has_its_place():
    assert candidates(["The old bridge fell, so the town built a new bridge."], language="en")[0] == [
        Candidate("old bridge", 1, 4, 14),
        Candidate("town", 7, 28, 32),
        Candidate("new bridge", 10, 41, 51),
    ]


@pytest.mark.models
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They sell state-of-the-art solar panels.", ["state-of-the-art solar panels"]),
        ("The soup was hot.", ["soup"]),  # A phrase ends in a noun.
        ("We need a bigger boat.", ["boat"]),  # Only plain adjectives count.
        ("She likes other people.", ["people"]),  # An adjective that is a stop word.
        ("The rent saw a 5% increase.", ["rent"]),
        ("The local news\n\nFishermen want rain.", ["local news", "fishermen", "rain"]),
        ("", []),
        ("It is what it is.", []),
    ],
)
def test_english_noun_phrases(text, expected):
    assert phrases(text, "en") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Blåbær og røde epler fra Nord-Norge", ["blåbær", "røde epler", "nord-norge"]),
        ("Fisk, kjøtt. Melk\n\nOst", ["fisk", "kjøtt", "melk", "ost"]),
        (
            "Ordføreren åpnet Bergens lengste sykkeltunnel",
            ["ordføreren åpnet", "bergens lengste sykkeltunnel"],
        ),
        ("og i på", []),
    ],
)
def test_other_languages_take_runs_of_content_words(text, expected):
    assert phrases(text, "nb") == expected


def test_a_paragraph_break_takes_no_position():
    assert [found.position for found in candidates(["Fisk\nOst, melk"], language="nb")[0]] == [0, 1, 3]


def test_an_unknown_language_is_refused():
    with pytest.raises(PerDucerError, match="'qq'"):
        candidates(["text"], language="qq")[0]


@pytest.mark.parametrize("language", [pytest.param("en", marks=pytest.mark.models), "nb"])
@given(st.lists(st.sampled_from(["Fjord", "boat", "og", "the", "-", ",", "\n\n"]) | st.text(max_size=5)))
def test_candidates_are_separate_pieces_of_the_text(language, pieces):
    text = tidy(" ".join(pieces))
    found = candidates([text], language=language)[0]
    for candidate in found:
        assert candidate.phrase == unspaced(text[candidate.start : candidate.end].lower())
        assert candidate.phrase == " ".join(candidate.phrase.split()) != ""
        assert language == "en" or len(candidate.phrase.split()) <= 3
    assert all(left.end <= right.start and left.position < right.position for left, right in pairwise(found))


@pytest.mark.models
def test_texts_tagged_together_do_not_run_into_each_other():
    texts = ["They saw the old", "", "Bridge repairs", "can fish", "The can"] * 10
    assert candidates(texts, language="en") == [candidates([text], language="en")[0] for text in texts]


def test_a_tokenizer_that_has_seen_too_many_words_is_replaced(monkeypatch):
    first = tokenizer("nb")
    monkeypatch.setattr(module, "REMEMBERED_WORDS", len(first.vocab))
    assert phrases("Blåbærsyltetøyglass", "nb") == ["blåbærsyltetøyglass"]
    assert tokenizer("nb") is first
    assert phrases("Blåbærsyltetøyglass", "nb") == ["blåbærsyltetøyglass"]
    assert tokenizer("nb") is not first
