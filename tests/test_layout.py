"""DVC does not follow imports, and Python does not enforce layers. These tests do both."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parent.parent
STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items()
}
LAYERS = [
    "",
    "text",
    "readers",
    "graph",
    "phrases",
    "model",
    "inducer",
    "summarizers",
    "variants",
    "baselines",
    "evaluation",
    "serving",
    "ablations",
    "project",
    "commands",
]


def imports(path):
    """The project's files that a module imports anywhere in its text, lazy imports included."""
    names = set()
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which this test cannot follow"
            names |= {node.module} | {f"{node.module}.{alias.name}" for alias in node.names}
    files = {Path(*name.split(".")).with_suffix(".py") for name in names}
    return {file for file in files if (ROOT / file).is_file()}


def closure(path):
    found, waiting = set(), {path, Path("perducer_core/__init__.py")}
    while waiting:
        found.add(current := waiting.pop())
        waiting |= imports(current) - found
    return found


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_every_module_that_it_imports(name):
    modules = closure(Path(f"stages/{name}.py"))
    deps = [Path(dep) for dep in STAGES[name]["deps"]]
    assert Path("perducer_core/settings.py") in modules
    assert [str(module) for module in sorted(modules) if not any(map(module.is_relative_to, deps))] == []


def test_subpackage_inits_hold_no_code_that_a_stage_could_miss():
    for path in ROOT.glob("perducer_core/*/**/__init__.py"):
        assert [type(node) for node in ast.parse(path.read_text()).body] == [ast.Expr], path


def test_a_folder_imports_only_from_those_above_it():
    def layer(path):
        assert path.parts[0] == "perducer_core", path
        return (
            len(LAYERS) if path.name in ("api.py", "cli.py") else LAYERS.index("".join(path.parts[1:-1][:1]))
        )

    modules = [path.relative_to(ROOT) for path in ROOT.glob("perducer_core/**/*.py")]
    assert [(path, other) for path in modules for other in imports(path) if layer(other) > layer(path)] == []


def test_the_model_needs_only_torch_numpy_and_safetensors():
    absent = ["polars", "pydantic", "yaml", "transformers", "spacy", "platformdirs"]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "import perducer_core.model.training, perducer_core.model.inference"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
