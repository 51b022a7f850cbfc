import sys
from pathlib import Path

import pytest

from perducer_core.errors import PerDucerError
from perducer_core.phrases import tagger as module
from perducer_core.phrases.tagger import ensure_tagger, tagger, tokenizer


def make_model(parent, version="3.8.0"):
    """The layout of spaCy's package, without its contents."""
    folder = parent / "en_core_web_sm" / f"en_core_web_sm-{version}"
    (folder / "tagger").mkdir(parents=True)
    (folder / "tagger" / "model").touch()
    (folder.parent / "__init__.py").touch()
    return folder


@pytest.fixture
def installers(tmp_path, monkeypatch):
    """A bare machine, whose installers are recorded and not run. Only the one named `working` succeeds."""

    class Installers:
        working = None

        def __init__(self):
            self.called = []

        def __call__(self, tool, *arguments):
            self.called.append(tool)
            if tool != self.working:
                raise PerDucerError("not installed")
            make_model(next(argument for argument in arguments if isinstance(argument, Path)))

    monkeypatch.setenv("PERDUCER_RESOURCES", str(tmp_path / "resources"))
    monkeypatch.setitem(sys.modules, "en_core_web_sm", None)
    monkeypatch.setattr(module, "run", Installers())
    return module.run


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_routes_are_tried_in_order_and_only_once(installers, tmp_path, count):
    order = ["micromamba", "mamba", "conda", sys.executable][:count]
    installers.working = order[-1]
    folder = ensure_tagger()
    assert ensure_tagger() == folder
    assert installers.called == order
    assert list((tmp_path / "resources").iterdir()) == [folder]
    assert (folder / "tagger" / "model").exists()


@pytest.mark.parametrize(("version", "used"), [("3.8.0", True), ("3.7.1", False)])
def test_an_installed_package_is_used_if_it_fits(installers, tmp_path, monkeypatch, version, used):
    installed = make_model(tmp_path / "site", version)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.delitem(sys.modules, "en_core_web_sm")
    installers.working = "micromamba"
    assert (ensure_tagger() == installed) == used
    assert bool(installers.called) != used


def test_failure_names_every_route_and_the_fix(installers):
    with pytest.raises(PerDucerError, match=r"micromamba: .*conda: .*spacy download: .*install spaCy's"):
        ensure_tagger()


def test_a_damaged_model_names_its_folder(installers):
    installers.working = "micromamba"
    with pytest.raises(PerDucerError, match=r"en_core_web_sm-3\.8: cannot load.*Delete the folder"):
        tagger.__wrapped__()


@pytest.mark.models
def test_the_tagger_only_tags_and_keeps_hyphenated_words():
    assert tagger().pipe_names == ["tok2vec", "tagger"]
    tokens = tagger()("She bought well-made chairs--twice.")
    assert [token.text for token in tokens] == ["She", "bought", "well-made", "chairs", "--", "twice", "."]
    assert [token.tag_ for token in tokens[:4]] == ["PRP", "VBD", "JJ", "NNS"]


def test_an_unknown_language_is_refused():
    with pytest.raises(PerDucerError, match="'qq'"):
        tokenizer("qq")
