"""The project folder: the state of its code and raw data, and its finished experiments."""

import subprocess
from functools import cached_property
from pathlib import Path

from perducer_core.cli.ablate.parameters import PARAMS, identity, models, tested_on
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest, files_digest
from perducer_core.core.settings import Settings, parse_yaml

RAW = "data/raw"
_PIPELINE = "dvc.yaml"


def experiment_name(settings: Settings, *, code: str, data: dict[str, str]) -> str:
    return f"ablate-{digest(identity(settings), code, data)[:12]}"


def raw_folders(settings: Settings) -> list[str]:
    return sorted({f"{RAW}/{name}" for name in (settings.dataset, tested_on(settings))})


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        if absent := [name for name in (PARAMS, _PIPELINE, ".dvc") if not (root / name).exists()]:
            raise PerDucerError(f"{root} has no {absent[0]}. Run this in a PerDucer project's top folder.")
        self.commit = self.git("rev-parse", "--verify", "HEAD").strip()
        self._raw_hashes: dict[str, str] = {}

    def git(self, *arguments: str) -> str:
        command = ["git", "--literal-pathspecs", *arguments]
        done = subprocess.run(command, cwd=self.root, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise PerDucerError(
                f"{self.root}: `git {arguments[0]}` failed ({done.stderr.strip()}). "
                "Experiments need a git repository with at least one commit."
            )
        return done.stdout

    def _listed(self, command: str, *arguments: str) -> list[str]:
        return self.git(command, "-z", *arguments).split("\0")[:-1]

    @cached_property
    def _code_paths(self) -> list[str]:
        """What the stages depend on besides data, so that editing the docs retires no experiment."""
        stages = parse_yaml((self.root / _PIPELINE).read_bytes())["stages"].values()
        deps = {dep for stage in stages for dep in stage.get("do", stage).get("deps", [])}
        return [_PIPELINE, *sorted(dep for dep in deps if not dep.startswith("data/"))]

    @cached_property
    def code(self) -> str:
        """A hash of the pipeline's code in the workspace, committed or not."""
        if new := self._listed("ls-files", "--others", "--exclude-standard", "--", PARAMS, *self._code_paths):
            raise PerDucerError(f"{new[0]} is not in git, so experiments would not see it. `git add` it.")
        tracked = self._listed("ls-files", "--", *self._code_paths)
        files = [file for file in tracked if (self.root / file).exists()]
        return digest(dict(zip(files, self.git("hash-object", "--", *files).split(), strict=True)))

    def code_at(self, revision: str) -> str:
        entries = [each.split("\t", 1) for each in self._listed("ls-tree", "-r", revision, *self._code_paths)]
        return digest({file: blob.split()[-1] for blob, file in entries})

    def data(self, settings: Settings) -> dict[str, str]:
        """The hashes of a run's raw folders, by their contents."""
        for folder in raw_folders(settings):
            if not (self.root / folder).is_dir():
                raise PerDucerError(f"{folder}: no such folder. docs/data.md says what to put there.")
            if folder not in self._raw_hashes:
                self._raw_hashes[folder] = files_digest([self.root / folder])
        return {folder: self._raw_hashes[folder] for folder in raw_folders(settings)}

    def paths_to_copy(self, settings: Settings) -> list[str]:
        """The data and local models that git would not bring to a run's folder. DVC copies over nothing."""
        local = [model for model in models(settings) if self._is_inside(Path(model))]
        paths = []
        for folder in sorted({f"{RAW}/{settings.test_dataset}", *raw_folders(settings), *local}):
            if self._listed("ls-files", "--", folder):
                paths += self._listed("ls-files", "--others", "--directory", "--", folder)
            elif (self.root / folder).exists():
                paths.append(folder)
        return paths

    def _is_inside(self, path: Path) -> bool:
        return not path.is_absolute() and ".." not in path.parts and (self.root / path).is_dir()

    def finished(self) -> dict[str, str]:
        """Revisions by experiment name, whichever commit each started from."""
        refs = self.git("for-each-ref", "--format=%(refname) %(objectname)", "refs/exps").splitlines()
        return {ref.rpartition("/")[2]: revision for ref, revision in map(str.split, refs)}

    def show(self, revision: str, path: str) -> str:
        return self.git("show", f"{revision}:./{path}")
