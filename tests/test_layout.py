"""Python does not enforce layers, nor DVC that a stage depends on its own stamp. These tests do."""

import ast
import subprocess
import sys
from pathlib import Path

import yaml

from perducer_core.core.code import closure

ROOT = Path(__file__).parent.parent
LAYERS = [
    *("core", "text", "datasets", "graph", "model", "inducer", "summarizers", "evaluation", "baselines"),
    *("serving", "cli", "api"),
]
MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts) for path in ROOT.glob("perducer_core/**/[a-z]*.py")
]


def folders(modules):
    return {name.split(".")[1] for name in modules}


def test_each_script_is_a_stage_that_depends_on_its_stamp():
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
    assert stages.keys() == {path.stem for path in ROOT.glob("stages/[a-z]*.py")}
    del stages["stamp_code"]
    for name, stage in stages.items():
        assert f"data/artifacts/code/{name}" in stage.get("do", stage)["deps"]


def test_subpackage_inits_hold_no_code_that_a_stamp_could_miss():
    for path in set(ROOT.glob("perducer_core/*/**/__init__.py")) - {ROOT / "perducer_core/cli/__init__.py"}:
        assert [type(node) for node in ast.parse(path.read_text()).body] == [ast.Expr], path


def test_a_folder_imports_only_from_those_above_it():
    for module in MODULES:
        assert max(folders(closure([module])), key=LAYERS.index) == module.split(".")[1], module


def test_serving_imports_neither_reports_nor_baselines():
    assert not folders(closure(["perducer_core.api", "perducer_core.serving.answers"])) & {
        "evaluation",
        "baselines",
    }


def test_the_model_and_its_training_need_only_torch_numpy_and_safetensors():
    absent = ["polars", "pydantic", "yaml", "transformers", "spacy", "platformdirs", "diskcache"]
    module = "perducer_core.model.training.train_network"
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import {module}"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
