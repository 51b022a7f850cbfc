import zipfile
from pathlib import Path

import nltk
import pytest

from perducer_core import resources
from perducer_core.errors import PerDucerError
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


def write_zip(corpora):
    corpora.mkdir(parents=True)
    with zipfile.ZipFile(corpora / "wordnet.zip", "w") as archive:
        for name in FILES:
            archive.writestr(f"wordnet/{name}", "  1 WordNet 3.0")


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """A machine with no WordNet, no apt and no network."""

    def no_apt(*command, cwd=None):
        raise PerDucerError("not installed")

    def offline(*args, **options):
        raise ValueError("no network")

    monkeypatch.setenv("PERDUCER_RESOURCES", str(tmp_path / "resources"))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path / "nltk")])
    monkeypatch.setattr(wordnet, "SYSTEM_FOLDER", tmp_path / "system")
    monkeypatch.setattr(resources, "run", no_apt)
    monkeypatch.setattr(nltk, "download", offline)
    return tmp_path


@pytest.mark.parametrize("place", ["system", "nltk/corpora/wordnet"])
def test_an_installed_copy_is_used_in_place(bare, place):
    assert write_folder(bare / place) == wordnet.ensure_wordnet()


def test_an_installed_archive_is_unpacked(bare):
    write_zip(bare / "nltk/corpora")
    assert wordnet.ensure_wordnet() == bare / "resources/wordnet"


def test_apt_fetches_its_own_lists_when_the_system_has_none(bare, monkeypatch):
    updated = []

    def apt(*command, cwd=None):
        lists = [part for part in command if str(part).startswith(f"Dir::State::Lists={bare}")]
        if command[0] == "dpkg":
            write_folder(command[-1] / "usr/share/wordnet")
        elif "update" in command:
            updated.extend(lists)
        elif lists and lists == updated:
            (cwd / "wordnet-base.deb").touch()
        else:
            raise PerDucerError("Unable to locate package")

    monkeypatch.setattr(resources, "run", apt)
    assert wordnet.ensure_wordnet() == bare / "resources/wordnet"


def test_nltk_is_the_last_resort(bare, monkeypatch):
    monkeypatch.setattr(
        nltk, "download", lambda _, download_dir, **__: write_zip(Path(download_dir, "corpora"))
    )
    assert wordnet.ensure_wordnet() == bare / "resources/wordnet"


def test_another_release_is_passed_over_and_the_failure_names_every_route(bare):
    write_folder(bare / "system", release="3.1")
    with pytest.raises(PerDucerError, match=r"apt: not installed; nltk.download: no network.*wordnet-base"):
        wordnet.ensure_wordnet()
    assert not list((bare / "resources").iterdir())


def test_a_damaged_copy_is_reported(bare):
    (write_folder(bare / "resources/wordnet") / "index.verb").unlink()
    with pytest.raises(PerDucerError, match="damaged"):
        wordnet.ensure_wordnet()
