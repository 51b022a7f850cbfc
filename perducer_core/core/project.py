"""A user's project: the record of which release gave it its files."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple, Self

from packaging.version import Version

from perducer_core import __version__
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest

PACKAGE = Path(__file__).resolve().parent.parent
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
"""A wheel holds a project's files inside the package, and a checkout beside it."""

RECORD = "perducer-project.json"
FORMAT_VERSION = 2  # The files of format 1 include a copy of the library.
_PIPELINE = ("perducer_core", "stages", "prompts", "extensions", "dvc.yaml", RECORD)


class ProjectRecord(NamedTuple):
    version: str
    files: dict[str, str]  # each path's hash as released, whatever has been done to the file since
    library: str  # a hash of the installed library, which tells apart two builds of one version

    @classmethod
    def of(cls, files: dict[str, bytes]) -> Self:
        return cls(__version__, {name: file_hash(each) for name, each in files.items()}, _library_digest())

    @classmethod
    def read(cls, root: Path) -> Self:
        path = root / RECORD
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise PerDucerError(f"{path} is from a later PerDucer than {__version__}. Install that one.")
            if any(".." in Path(name).parts or Path(name).is_absolute() for name in stored["files"]):
                raise ValueError("an upgrade would delete a file outside the project")
            return cls(str(Version(stored["version"])), dict(stored["files"]), stored.get("library", ""))
        except (ValueError, TypeError, KeyError) as error:
            raise PerDucerError(f"{path} is damaged. Restore it: git restore {RECORD}") from error

    def encode(self) -> bytes:
        return json.dumps({"format_version": FORMAT_VERSION, **self._asdict()}, indent=2).encode() + b"\n"

    @property
    def is_newer(self) -> bool:
        return Version(self.version) > Version(__version__)

    def mismatch(self) -> str | None:
        """What to tell the user, if another version is installed, or another build, whose stamps differ."""
        fix = f"Install {self.version}." if self.is_newer else "Run `perducer init --upgrade`."
        if self.version != __version__:
            return f"this project is for PerDucer {self.version}, but {__version__} is installed. {fix}"
        is_same = self.library == _library_digest()
        return None if is_same else f"the installed PerDucer has changed since this project was made. {fix}"


def is_project(root: Path) -> bool:
    """Whether `perducer init` made it, or it is a clone of the source."""
    return (root / RECORD).exists() or all((root / name).exists() for name in (PACKAGE.name, "dvc.yaml"))


def file_hash(content: bytes) -> str:
    """As git hashes a file."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def code_commit() -> str | None:
    """The last commit that changed the pipeline. HEAD would also move when its results are committed."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments, "--", *_PIPELINE], capture_output=True, text=True).stdout

    commit = git("log", "-1", "--format=%H")[:7] if shutil.which("git") else None
    return f"{commit} with edits" if commit and git("status", "--porcelain") else commit or None


def _library_digest() -> str:
    files = (
        path.relative_to(PACKAGE) for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".css")
    )
    own = (path for path in files if path.parts[0] != "template")
    return digest({path.as_posix(): file_hash((PACKAGE / path).read_bytes()) for path in own})
