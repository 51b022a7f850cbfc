"""A project's git repository. The user's other files and staged work are left alone."""

import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from perducer_core.core.errors import PerDucerError

_STAND_IN = {"user.name": "PerDucer", "user.email": "perducer@localhost"}


class Git:
    """Paths are relative to `root`, which may be a subfolder of the repository."""

    def __init__(self, root: Path) -> None:
        if shutil.which("git") is None:
            raise PerDucerError("git is not on PATH, and DVC's experiments need it. Install git.")
        self.root = root

    def top(self) -> Path | None:
        """The top folder of the repository that tracks `root`. One that ignores it does not count."""
        top = self.run("rev-parse", "--show-toplevel").strip()
        return (
            Path(top)
            if top and (self.root.samefile(top) or not self.run("check-ignore", self.root))
            else None
        )

    def init(self) -> list[str]:
        """Returns the keys that got a stand-in, since DVC's temporary experiments fail without an author."""
        self.run("init", check=True)
        for key, value in (identity := self.missing_identity()).items():
            self.run("config", key, value, check=True)
        return list(identity)

    def missing_identity(self) -> dict[str, str]:
        return {key: value for key, value in _STAND_IN.items() if not self.run("config", key)}

    def uncommitted(self, paths: Collection[str]) -> list[str]:
        """Those of the paths that hold work which the last commit lacks."""
        return [path for path in paths if self.run("status", "--porcelain", "--ignored", "--", path)]

    def as_committed_with(self, path: str, other: str) -> bytes:
        """A file's content in the last commit that changed another."""
        return self.run(
            "show", f"{self.run('log', '-1', '--format=%H', '--', other).strip()}:./{path}"
        ).encode()

    def commit(self, paths: Collection[str], message: str) -> None:
        """Commit these paths as they now are, and nothing else."""
        identity = [part for each in self.missing_identity().items() for part in ("-c", "=".join(each))]
        self.run("update-index", "--add", "--remove", "--", *paths, check=True)
        staged = self.run("diff", "-z", "--name-only", "--no-renames", "--relative", "--cached").split("\0")
        if changed := sorted(set(paths).intersection(staged)):
            self.run(*identity, "--literal-pathspecs", "commit", "-m", message, "--", *changed, check=True)

    def run(self, *arguments: str | Path, check: bool = False) -> str:
        done = subprocess.run(
            ["git", *arguments],
            cwd=self.root,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        if check and done.returncode:
            raise PerDucerError(
                f"{self.root}: git refused ({(done.stderr or done.stdout).strip() or 'no message'}). "
                "Put that right, and commit what `git status` shows."
            )
        return "" if done.returncode else done.stdout
