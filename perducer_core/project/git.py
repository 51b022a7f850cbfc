"""The little of git that a project's set-up needs. The user's other files and staged work are left alone."""

import os
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from perducer_core.errors import PerDucerError

_STAND_IN = {"user.name": "PerDucer", "user.email": "perducer@localhost"}


class Git:
    """Paths are relative to `root`, which may be a subfolder of the repository."""

    def __init__(self, root: Path) -> None:
        if shutil.which("git") is None:
            raise PerDucerError("git is not on PATH, and DVC's experiments need it. Install git.")
        self.root = root

    def top(self) -> Path | None:
        """The top folder of the repository that tracks `root`. One that ignores it does not count."""
        top = self._ask("rev-parse", "--show-toplevel")
        if top is None:
            return None
        folder = Path(os.fsdecode(top.rstrip(b"\r\n")))
        return folder if folder.samefile(self.root) or self._ask("check-ignore", self.root) is None else None

    def init(self) -> None:
        self._do("init")

    def missing_identity(self) -> dict[str, str]:
        """A stand-in for the author's name and address, as far as git has not been told them."""
        return {key: value for key, value in _STAND_IN.items() if not self._ask("config", key)}

    def configure(self, settings: dict[str, str]) -> None:
        for key, value in settings.items():
            self._do("config", key, value)

    def uncommitted(self, paths: Collection[str]) -> set[str]:
        """Those of the paths that hold work which the last commit lacks."""
        edited = _paths(self._ask("diff", "-z", "--name-only", "--no-renames", "--relative", "HEAD"))
        settled = self.hashes_at("HEAD").keys() - edited
        return {path for path in paths if (self.root / path).exists() and path not in settled}

    def hashes_at(self, revision: str) -> dict[str, str]:
        """Each file's hash in a commit; nothing if there is no such commit."""
        entries = (entry.split("\t", 1) for entry in _paths(self._ask("ls-tree", "-rz", revision)))
        return {path: details.split()[-1] for details, path in entries}

    def as_committed_with(self, path: str, other: str) -> bytes | None:
        """A file's content in the last commit that changed another."""
        revision = (self._ask("log", "-1", "--format=%H", "--", other) or b"").decode().strip()
        return self._ask("show", f"{revision}:./{path}") if revision else None

    def commit(self, paths: Collection[str], message: str) -> None:
        """Commit these paths as they now are, and nothing else."""
        identity = [part for each in self.missing_identity().items() for part in ("-c", "=".join(each))]
        try:
            self._do("update-index", "--add", "--remove", "--", *paths)
            staged = self._ask("diff", "-z", "--name-only", "--no-renames", "--relative", "--cached")
            if changed := sorted(set(paths).intersection(_paths(staged))):
                self._do(*identity, "--literal-pathspecs", "commit", "-m", message, "--only", "--", *changed)
        except BaseException:
            self._ask("--literal-pathspecs", "reset", "--", *paths)
            raise

    def merged(self, mine: bytes, theirs: bytes, *, base_hash: str) -> bytes | None:
        """Both sets of edits to a file that was once committed, unless they touch the same lines."""
        if not base_hash.isalnum() or (base := self._ask("cat-file", "blob", base_hash)) is None:
            return None
        with TemporaryDirectory() as folder:
            files = {Path(folder, "mine"): mine, Path(folder, "base"): base, Path(folder, "theirs"): theirs}
            for path, content in files.items():
                path.write_bytes(content)
            return self._ask("merge-file", "--stdout", *files)

    def _ask(self, *arguments: str | Path) -> bytes | None:
        done = self._run(*arguments)
        return None if done.returncode else done.stdout

    def _do(self, *arguments: str) -> None:
        if (done := self._run(*arguments)).returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").strip() or "no message"
            raise PerDucerError(
                f"{self.root}: git refused ({said}). Nothing was changed. Put that right, and try again."
            )

    def _run(self, *arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, check=False)


def _paths(listing: bytes | None) -> list[str]:
    return os.fsdecode(listing or b"").split("\0")[:-1]
