"""A project's files and its git repository. The user's other files and staged work are left alone."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from perducer_core import __version__
from perducer_core.core.code import LIBRARY
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic
from perducer_core.core.project import RECORD, TEMPLATE, ProjectRecord, file_hash, library_digest

PARAMS, PIPELINE, EXTENSIONS = "params.yaml", "dvc.yaml", "extensions"
CODE = ("stages", PIPELINE, "prompts", "docs")
"""What an upgrade refreshes."""
STARTERS = (PARAMS, "data/raw/sample", "data/raw/none", "dvc.lock", "data/results/metrics.json")
"""Given once, and the user's from then on. The last two are what `dvc metrics diff` first compares with."""

_STAND_IN = {"user.name": "PerDucer", "user.email": "perducer@localhost"}


def release_files(names: tuple[str, ...]) -> dict[str, bytes]:
    """The contents of these files and folders, by their paths in a project."""
    files = {name: content for each in names for name, content in read_tree(TEMPLATE, each).items()}
    if PIPELINE in files:
        # A project holds no library. The record of its version stands for it, beside the user's own code.
        own = f"      - {RECORD}\n      - {EXTENSIONS}\n"
        files[PIPELINE] = files[PIPELINE].replace(f"      - {LIBRARY}\n".encode(), own.encode())
        files[f"{EXTENSIONS}/__init__.py"] = (
            b'"""Your own summarizers and encoders; see docs/operations.md."""\n'
        )
    return files


def record_of(code: dict[str, bytes]) -> bytes:
    hashes = {name: file_hash(content) for name, content in code.items()}
    return ProjectRecord(__version__, hashes, library_digest()).encode()


def read_tree(root: Path, name: str) -> dict[str, bytes]:
    paths = (path for path in (root / name, *sorted((root / name).rglob("*"))) if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths if path.suffix != ".pyc"}


class Changes:
    def __init__(self, root: Path, undo: ExitStack) -> None:
        self.root, self._undo = root, undo

    def make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self.make_folder(folder.parent)
            folder.mkdir()
            self._undo.callback(_remove_if_empty, folder)

    def claim(self, name: str) -> None:
        """For a folder that another program is about to make."""
        if not (self.root / name).exists():
            self._undo.callback(shutil.rmtree, self.root / name, ignore_errors=True)

    def put(self, name: str, content: bytes | None) -> None:
        """Give a file this content, or with None remove it."""
        path = self.root / name
        before = contents(path)
        if content != before:
            self.make_folder(path.parent)
            self._undo.callback(_put, path, before)
            _put(path, content)


@contextmanager
def all_or_nothing(root: Path) -> Iterator[Changes]:
    with ExitStack() as undo:
        yield Changes(root, undo)
        undo.pop_all()


def contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _put(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        with atomic(path.resolve()) as temporary:  # Resolved, so that a link stays a link.
            temporary.write_bytes(content)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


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
