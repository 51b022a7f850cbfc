import os
import subprocess

import pytest


@pytest.fixture(autouse=True)
def unconfigured_git(tmp_path, monkeypatch):
    """As on a new machine: git knows no author, and no repository lies above the test's folder."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))


@pytest.fixture
def root(tmp_path):
    return tmp_path / "our café" / "news project"


@pytest.fixture
def git():
    def run(folder, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def write():
    def run(folder, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    return run


@pytest.fixture
def snapshot():
    """Every file and folder, apart from git's own."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if ".git" not in path.parts
    }


@pytest.fixture
def refuse_commits(write):
    def run(repository):
        write(repository, {".git/hooks/pre-commit": "#!/bin/sh\necho not today >&2\nexit 1\n"})
        (repository / ".git/hooks/pre-commit").chmod(0o755)

    return run
