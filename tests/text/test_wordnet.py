import nltk
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.text import wordnet

FILES = [
    name
    for part in ("noun", "verb", "adj", "adv")
    for name in (f"index.{part}", f"data.{part}", f"{part}.exc")
]


@pytest.mark.parametrize(
    ("word", "expected"),
    [("geese", "goose"), ("churches", "church"), ("glasses", "glass"), ("running", "running"), ("zz", "zz")],
)
def test_lemmas(word, expected):
    assert wordnet.lemma(word) == expected


def test_synonyms_cover_base_forms_and_are_single_words():
    assert {"car", "auto", "railcar"} <= wordnet.synonyms("cars")
    assert "cable_car" not in wordnet.synonyms("cars")
    assert "outback" in wordnet.synonyms("remote")  # Stored as "outback(a)".


def write_folder(folder, release="3.0"):
    folder.mkdir(parents=True)
    for name in FILES:
        (folder / name).write_text(f"  1 WordNet {release}")
    return folder


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with no WordNet."""
    monkeypatch.setenv("PERDUCER_RESOURCES", str(tmp_path / "resources"))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk")])
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path / "system")
    return tmp_path


@pytest.mark.parametrize("place", ["system", "nltk/corpora/wordnet"])
def test_an_installed_copy_is_used_in_place(bare, place):
    assert write_folder(bare / place) == wordnet.wordnet_folder()


def test_without_a_copy_nothing_is_fetched_and_the_fix_is_named(bare):
    with pytest.raises(PerDucerError, match="Run `perducer setup`"):
        wordnet.wordnet_folder()
