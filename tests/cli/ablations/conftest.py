import json
import shutil
import subprocess
from pathlib import Path

import pytest

from perducer_core.core.settings import parse_yaml
from perducer_core.evaluation.metrics.scoring import COLUMNS

HERE = Path(__file__).parent
PIPELINE = """
stages:
  train:
    cmd: python toy_stages.py train
    deps: [toy_stages.py, "data/raw/${dataset}", "data/raw/${test_dataset}"]
    params: [encoder, decoder, seed]
    outs: [data/artifacts/model]
  evaluate:
    cmd: python toy_stages.py evaluate
    deps: [toy_stages.py, data/artifacts/model]
    params: [k, history]
    outs: [data/results/counts.json, data/results/details.json, data/results/scores.parquet]
    metrics:
      - data/results/metrics.json: {cache: false}
"""
IGNORED = """
/data/raw/*
!/data/raw/sample/
!/data/raw/none/
/data/artifacts/model
/data/results/*
!/data/results/metrics.json
/models
"""


@pytest.fixture
def git():
    return lambda *arguments: (
        subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout
    )


@pytest.fixture
def toy(tmp_path, monkeypatch, git, hollow_model):
    """The working directory is a DVC project with the real parameters, local models and toy stages.

    `sample` is in git, `reddit` is ignored, and `pens` is an ignored link to a folder elsewhere.
    """
    root = tmp_path / "toy project"
    params = parse_yaml((HERE.parents[2] / "params.yaml").read_text())
    params["writing"] = "direct"
    params["embedders"] = {"english": "models/any", "multilingual": "models/any"}
    params["profiles"]["quick"] |= {"promptrank_model": "models/any"}
    params["summarizers"]["smollm3"]["model"] = "models/any"
    files = {
        "params.yaml": "\n".join(f"{key}: {json.dumps(value)}" for key, value in params.items()) + "\n",
        "dvc.yaml": PIPELINE,
        ".gitignore": IGNORED,
        ".dvc/config": "[core]\nanalytics = false\ncheck_update = false\nsite_cache_dir = "
        + str(tmp_path / "site"),
        ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
        ".dvcignore": "",
        "data/raw/none/.gitkeep": "",
        "data/raw/sample/level": "0.1",
        "data/raw/reddit/level": "0.2",
        "../elsewhere/level": "0.3",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    hollow_model(root / "models/any", {})
    (root / "data/raw/pens").symlink_to("../../../elsewhere")
    shutil.copy(HERE / "toy_stages.py", root)
    monkeypatch.chdir(root)
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "calls.jsonl"))
    monkeypatch.setenv("TOY_COLUMNS", " ".join(COLUMNS))
    git("init")
    git("config", "user.name", "Test")
    git("config", "user.email", "test@example.com")
    git("add", ".")
    git("commit", "-m", "Start")
    return root
