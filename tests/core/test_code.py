from uuid import uuid4

import pytest

from perducer_core.core import code, device, pretrained
from perducer_core.core.errors import PerDucerError
from perducer_core.summarizers.base import Summarizer

FILES = {
    "__init__": "",
    "top": "from . import near\n\ndef run():\n    from .far import LIMIT\n    return LIMIT\n",
    "near": "SIZE = 1\n",
    "far": "LIMIT = 2\n",
    "unused": "OTHER = 3\n",
}


@pytest.fixture
def digest_with(tmp_path, monkeypatch):
    package = f"package_{uuid4().hex}"
    (tmp_path / package).mkdir()
    monkeypatch.syspath_prepend(tmp_path)

    def run(**changes):
        for name, text in (FILES | changes).items():
            (tmp_path / package / f"{name}.py").write_text(text)
        code._parsed.cache_clear()
        return code.code_digest.__wrapped__(f"{package}.top")

    return run


def test_comments_docstrings_layout_and_other_modules_do_not_count(digest_with):
    remarked = '"""A docstring."""\n\n# A comment\nLIMIT = (\n    2\n)\n"""Of the constant."""\n'
    assert digest_with(far=remarked, unused="OTHER = 4\n") == digest_with()


def test_a_change_counts_at_any_depth_and_behind_a_lazy_import(digest_with):
    assert len({digest_with(), digest_with(near="SIZE = 2\n"), digest_with(far="LIMIT = 3\n")}) == 3


def test_a_syntax_error_is_named(digest_with):
    with pytest.raises(PerDucerError, match=r"far\.py, line 1"):
        digest_with(far="LIMIT =\n")


def test_a_models_key_covers_the_device(hollow_model, tmp_path, monkeypatch):
    hollow_model(tmp_path, {})
    here = pretrained.model_key(str(tmp_path))
    monkeypatch.setattr(pretrained, "device_key", lambda: f"not {device.device_key()}")
    assert pretrained.model_key(str(tmp_path)) != here


@pytest.mark.parametrize(
    ("path", "message"), [("no_such.module:Mine", "cannot be imported"), ("json:loads", "not a subclass")]
)
def test_a_wrong_import_path_gets_a_message(path, message):
    with pytest.raises(PerDucerError, match=message):
        code.imported_class(path, Summarizer)
