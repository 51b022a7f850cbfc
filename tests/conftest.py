import json
import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from safetensors.numpy import save_file

from perducer_core.core.settings import load_settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
LONGEST = ("test_pipeline.py", "test_write.py", "test_faults.py", "test_processes.py")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that neither worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    """No test sees another's cached results, or the user's."""
    monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """For the tests that would otherwise embed or write the same texts again."""
    return tmp_path_factory.mktemp("shared_cache")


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
    return load_settings(ROOT / "params.yaml")


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    """The folder of an untrained BART, 32 wide, whose 600 tokens are learnt from the sample."""
    import torch
    from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

    folder = tmp_path_factory.mktemp("bart")
    special = {token: index for index, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>"])}
    lines = (ROOT / "data/raw/sample/news.tsv").read_text(encoding="utf-8").splitlines()
    tokenizer = BartTokenizer(vocab=special, merges=[])
    tokenizer = tokenizer.train_new_from_iterator(lines, 600, show_progress=False)
    tokenizer.save_pretrained(folder)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    stacks = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
    config = BartConfig(vocab_size=len(tokenizer), d_model=32, dropout=0.0, init_std=0.1, **stacks)
    torch.manual_seed(0)
    BartForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def toy():
    """toy.py's contents. It is also a script, for the tests that need processes of their own."""
    return SimpleNamespace(**runpy.run_path(str(ROOT / "tests/toy.py")))


@pytest.fixture(params=["vocabulary", "document"])
def config(request, toy):
    return toy.CONFIGS[request.param]
