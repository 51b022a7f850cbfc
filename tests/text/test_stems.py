from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer

from perducer_core.text.stems import stem
from perducer_core.text.wordnet import ensure_wordnet
from perducer_core.text.words import words

NLTK = PorterStemmer()


def test_the_words_of_wordnets_definitions_stem_as_in_nltk():
    found = {word for word in words((ensure_wordnet() / "data.adj").read_text()) if word.isalpha()}
    assert len(found) > 20_000
    assert [word for word in found | set(NLTK.pool) if stem(word) != NLTK.stem(word)] == []


@settings(max_examples=300)
@given(
    st.text("aeybltswAé7İ", max_size=5),
    st.lists(
        st.sampled_from(["y", "ies", "ied", "eed", "ed", "ing", "alli", "logi", "tion", "e"]), max_size=2
    ),
)
def test_odd_words_stem_as_in_nltk(start, endings):
    word = start + "".join(endings)
    assert stem(word) == NLTK.stem(word)
