import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from yake import KeywordExtractor

from perducer_core.core.errors import PerDucerError
from perducer_core.inducer.vocabulary import yake_phrases

TEXT = (
    "Solar panels now cover the old harbour. The city council paid for each solar panel with a grant. "
    "Fishermen sell cod, crab, eel, kelp and ice, and they like the solar panels."
)


def test_the_best_phrases_are_yakes_own():
    expected = [phrase.lower() for phrase, _ in KeywordExtractor(top=3).extract_keywords(TEXT)]
    assert yake_phrases(TEXT, language="en", top=3) == expected


def test_look_alikes_are_both_kept():
    assert {"solar panel", "solar panels"} <= set(yake_phrases(TEXT, language="en", top=100))


def test_norwegian_stop_words_and_letters():
    found = yake_phrases("Blåbær eller jordbær", language="nb", top=10)
    assert set(found) == {"blåbær", "jordbær", "blåbær eller jordbær"}


def test_a_curly_apostrophe_makes_no_word():
    assert yake_phrases("Cats don’t.", language="en", top=10) == ["cats"]


@pytest.mark.parametrize("text", ["", " \n", "...", "of the"])
def test_a_text_without_content_has_no_phrases(text):
    assert yake_phrases(text, language="en", top=5) == []


@given(st.lists(st.sampled_from(TEXT.split()) | st.text(max_size=5)), st.integers(0, 12))
def test_fewer_phrases_are_the_start_of_more(pieces, top):
    found = yake_phrases(" ".join(pieces), language="en", top=1000)
    assert len(found) == len(set(found))
    assert all(phrase == phrase.lower() and 1 <= len(phrase.split()) <= 3 for phrase in found)
    assert yake_phrases(" ".join(pieces), language="en", top=top) == found[:top]


@pytest.mark.slow
@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_every_process_gives_the_same_order(hash_seed):
    script = f"from {yake_phrases.__module__} import *; print(yake_phrases({TEXT!r}, language='en', top=100))"
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.strip() == str(yake_phrases(TEXT, language="en", top=100))


def test_an_unknown_language_is_refused():
    with pytest.raises(PerDucerError, match="'qq'"):
        yake_phrases(TEXT, language="qq", top=5)
