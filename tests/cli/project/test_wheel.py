"""The built package, unpacked beside this environment's dependencies in place of a slow install."""

import os
import re
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

from perducer_core import __version__
from perducer_core.cli.project import create

pytestmark = pytest.mark.release

CHECKOUT = Path(__file__).parents[3]


def python(*arguments, cwd, **variables):
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    variables = os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel is built from the sdist, so that both are known to be whole."""
    folder = tmp_path_factory.mktemp("build")
    python("-m", "hatchling", "build", "-t", "sdist", "-d", folder, cwd=CHECKOUT).check_returncode()
    with tarfile.open(folder / f"perducer-{__version__}.tar.gz") as sdist:
        sdist.extractall(folder, filter="data")
    source = folder / f"perducer-{__version__}"
    python("-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=source).check_returncode()
    with zipfile.ZipFile(*folder.glob("*.whl")) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_claims_one_import_and_is_typed(installed):
    assert {path.name for path in installed.iterdir()} == {
        "perducer_core",
        f"perducer-{__version__}.dist-info",
    }
    assert (installed / "perducer_core/py.typed").exists()


def test_the_wheel_has_every_page_that_it_points_to(installed, snapshot):
    texts = filter(None, snapshot(installed / "perducer_core").values())
    pages = {page.decode() for text in texts for page in re.findall(rb"(?<!/)docs/\w+\.md", text)}
    assert "docs/data.md" in pages
    assert [page for page in pages if not (installed / "perducer_core/template" / page).exists()] == []


def test_the_wheel_makes_the_checkouts_project_and_dvc_runs_there(installed, root, tmp_path, snapshot, git):
    code = "from perducer_core import cli; print(cli.__file__); cli.main()"
    done = python("-c", code, "init", root, cwd=tmp_path, PYTHONPATH=installed)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(str(installed))
    create(tmp_path / "from checkout")
    assert snapshot(root) == snapshot(tmp_path / "from checkout")

    done = python("-m", "dvc", "exp", "run", "build_uig", "-S", "seed=1", cwd=root, PYTHONPATH=installed)
    assert done.returncode == 0, done.stderr
    assert (root / "data/artifacts/uig/task.json").exists()
    assert git(root, "diff", "--name-only").split() == ["dvc.lock", "params.yaml"]
    assert git(root, "ls-files", "--others", "--exclude-standard") == ""


def test_a_stage_notices_another_python_or_another_version(installed, root):
    create(root)
    assert "Activate the environment" in python("-S", "-m", "stages.build_uig", cwd=root).stderr
    record = root / "perducer-project.json"
    record.write_text(record.read_text().replace(__version__, "0.0.10"))
    done = python("-m", "stages.build_uig", cwd=root, PYTHONPATH=installed)
    assert (done.returncode, f"0.0.10, but {__version__} is installed" in done.stderr) == (1, True)


def test_an_install_from_a_git_url_makes_a_project_that_runs(root, tmp_path):
    """pip clones the last commit, so this fails if the package needs a file that git ignores."""
    options = ["--no-deps", "--no-build-isolation", "--target", site := tmp_path / "site"]
    python("-m", "pip", "install", *options, f"git+{CHECKOUT.as_uri()}", cwd=tmp_path).check_returncode()
    code = "from perducer_core import cli; print(cli.__file__); cli.main()"
    assert python("-c", code, "init", root, cwd=tmp_path, PYTHONPATH=site).stdout.startswith(str(site))
    done = python("-m", "dvc", "repro", "build_uig", cwd=root, PYTHONPATH=site)
    assert done.returncode == 0 and (root / "data/artifacts/uig/task.json").exists(), done.stderr
