import json
import os
from pathlib import Path

import pytest
from hypothesis import settings
from safetensors.numpy import save_file

from perducer_core.settings import load_settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    """No test sees another's cached results, or the user's."""
    monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def reference_data():
    """Look up a file of public data or golden values that the project may not redistribute."""
    folder = Path(os.environ.get("PERDUCER_REFERENCE_DATA") or ROOT.parent / "shared")

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"{name} is not part of the project; set PERDUCER_REFERENCE_DATA to a folder with it")
        return folder / name

    return find


@pytest.fixture(scope="session")
def hollow_model():
    """Fill a folder with the files of a whole model that has no weights."""

    def write(folder, config):
        folder.mkdir(parents=True, exist_ok=True)
        save_file({}, folder / "model.safetensors")
        (folder / "tokenizer.json").write_text("{}")
        if config is not None:
            (folder / "config.json").write_text(json.dumps(config))

    return write


@pytest.fixture(scope="session")
def params():
    """The default parameters, whatever an experiment has left in params.yaml."""
    return load_settings(ROOT / "tests" / "params_v1.yaml")
