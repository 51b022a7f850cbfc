import json
import sysconfig
from pathlib import Path

import pytest

from perducer_core import __version__
from perducer_core.cli.project import RULES, create, next_steps
from perducer_core.core.errors import PerDucerError
from perducer_core.core.project import RECORD

CHECKOUT = Path(__file__).parents[3]


def test_a_new_project_is_committed_and_stamped(root, git):
    notes = create(root)
    assert git(root, "status", "--porcelain", "--ignored") == ""
    manifest = json.loads((root / RECORD).read_text())
    assert (manifest["format_version"], manifest["version"]) == (2, __version__)
    assert not (root / "perducer_core").exists()
    assert manifest["files"]["stages/train.py"] == git(root, "rev-parse", "HEAD:stages/train.py").strip()
    assert not [name for name in manifest["files"] if name.startswith(("data/", "params"))]
    assert "analytics = false" in git(root, "show", "HEAD:.dvc/config")
    assert "git config user.name" in notes[1]
    with pytest.raises(PerDucerError, match="add --upgrade"):
        create(root)


def test_a_project_ignores_what_the_checkout_ignores_under_data():
    def under_data(lines):
        return [line for line in lines if "/data/" in line]

    assert under_data(RULES[".gitignore"]) == under_data((CHECKOUT / ".gitignore").read_text().splitlines())


def test_a_known_author_is_used(root, tmp_path, git, write):
    write(tmp_path, {"home/.gitconfig": "[user]\nname = Ada\nemail = ada@example.com\n"})
    assert create(root)[1:] == []
    assert git(root, "log", "--format=%an") == "Ada\n"


def test_the_users_data_and_files_stay_out_of_git(root, git, write):
    write(root, {"data/raw/ours/clicks.csv": "private", "notes.txt": "mine"})
    create(root)
    assert git(root, "status", "--porcelain", "--ignored") == "?? notes.txt\n!! data/raw/ours/\n"


@pytest.mark.parametrize("inside", ["", "tools/news project"])
def test_in_a_repository_the_users_work_is_left_as_it_was(root, git, write, inside):
    write(root, {"edited": "1", "staged": "1", ".gitignore": "*.lock"})
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "Mine")
    write(root, {"edited": "2", "staged": "2", "new": "2"})
    git(root, "add", "staged")
    create(root / inside)
    assert git(root, "status", "--porcelain") == " M edited\nM  staged\n?? new\n"
    assert (root / ".gitignore").read_text().splitlines()[0] == "*.lock"
    assert git(root / inside, "ls-files", "dvc.lock") == "dvc.lock\n"
    assert "user" not in (root / ".git/config").read_text()


def test_uncommitted_rules_are_added_to_but_not_committed(root, git, write):
    write(root, {".gitignore": "secret-plan\n"})
    assert ".gitignore" in create(root)[-1]
    assert git(root, "status", "--porcelain") == "?? .gitignore\n"
    assert {"secret-plan", "/data/raw/*"} <= set((root / ".gitignore").read_text().splitlines())


def test_a_folder_that_the_repository_ignores_gets_its_own(root, git, write):
    write(root, {".gitignore": "/scratch/\n"})
    git(root, "init")
    create(root / "scratch/news")
    assert (root / "scratch/news/.git").is_dir()


@pytest.mark.parametrize(
    "name", ["params.yaml", "stages/mine.py", "data/raw/sample/a.csv", "docs", "dvc.yaml/a"]
)
def test_nothing_is_overwritten(root, write, snapshot, name):
    write(root, {name: "mine"})
    before = snapshot(root)
    with pytest.raises(PerDucerError, match=name.removesuffix("/a")):
        create(root)
    assert snapshot(root) == before
    assert not (root / ".git").exists()


def test_nothing_is_written_through_a_link(root, tmp_path):
    (root / "data").mkdir(parents=True)
    (root / "data/raw").symlink_to(tmp_path)
    with pytest.raises(PerDucerError, match="is a link"):
        create(root)


def test_a_killed_init_can_be_repeated(root, git, write):
    whole = {name: (CHECKOUT / name).read_text() for name in ("params.yaml", "stages/__init__.py")}
    write(root, whole | {"stages/.seed.py.host.1.ab.tmp/seed.py": "half"})
    create(root)
    assert git(root, "ls-files", *whole, "stages/seed.py").split() == [*whole, "stages/seed.py"]


def test_after_a_refused_commit_the_user_can_make_it(root, git, write, refuse_commits):
    write(root, {"mine": "mine"})
    git(root, "init")
    refuse_commits(root)
    with pytest.raises(PerDucerError, match=r"not today.*commit what `git status` shows"):
        create(root)
    git(root, "commit", "--no-verify", "-m", "Start")
    assert git(root, "status", "--porcelain") == "?? mine\n" and (root / RECORD).exists()


def test_without_git(root, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(PerDucerError, match="Install git"):
        create(root)


def test_the_next_steps_activate_the_environment_only_if_need_be(root, monkeypatch):
    root.mkdir(parents=True)
    scripts = sysconfig.get_path("scripts")
    monkeypatch.setenv("PATH", scripts)
    assert next_steps(root).splitlines()[1] == f"  cd '{root}'"
    monkeypatch.setenv("PATH", str(root))
    assert scripts in next_steps(root).splitlines()[1]
