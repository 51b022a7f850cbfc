"""A user's project: the files that the installed package gives it, and the record of their version."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple, Self

from perducer_core import __version__
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest

PACKAGE = Path(__file__).resolve().parent.parent
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
"""A wheel holds a project's files inside the package, and a checkout beside it."""

RECORD = "perducer-project.json"
FORMAT_VERSION = 2  # A project of format 1 holds a copy of the library.
_VERSION_LINE = re.compile(rb'^__version__ = "(.+)"', re.MULTILINE)


class ProjectRecord(NamedTuple):
    version: str
    files: dict[str, str]  # each path's hash as released, whatever has been done to the file since
    library: str = ""  # a hash of the installed library, which tells apart two builds of one version

    @classmethod
    def read(cls, root: Path) -> Self:
        path = root / RECORD
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise PerDucerError(f"{path} is from a later PerDucer than {__version__}. Install that one.")
            return cls(str(stored["version"]), dict(stored["files"]), stored.get("library", ""))
        except (ValueError, TypeError, KeyError) as error:
            raise PerDucerError(f"{path} is damaged. Restore it: git restore {RECORD}") from error

    def encode(self) -> bytes:
        return json.dumps({"format_version": FORMAT_VERSION, **self._asdict()}, indent=2).encode() + b"\n"


def file_hash(content: bytes) -> str:
    """As git hashes a file, so that a commit can stand in for a record."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def project_version(root: Path) -> str | None:
    """The version of PerDucer that a project, or a clone of the source, was made with. None elsewhere."""
    if (root / RECORD).exists():
        return ProjectRecord.read(root).version
    path = root / PACKAGE.name / "__init__.py"
    found = (root / "dvc.yaml").is_file() and path.is_file() and _VERSION_LINE.search(path.read_bytes())
    return found[1].decode(errors="replace") if found else None


def is_newer(version: str, *, than: str) -> bool:
    ours, theirs = ([int(number) for number in re.findall(r"\d+", each)[:3]] for each in (version, than))
    return ours > theirs


def code_commit() -> str | None:
    """The last commit that changed the pipeline. HEAD would also move when its results are committed."""

    def git(*arguments: str) -> str:
        command = [
            "git",
            *arguments,
            "--",
            "perducer_core",
            "stages",
            "prompts",
            "extensions",
            "dvc.yaml",
            RECORD,
        ]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()

    commit = git("log", "-1", "--format=%H")[:7] if shutil.which("git") else None
    return f"{commit} with edits" if commit and git("status", "--porcelain") else commit or None


def version_mismatch(folder: Path) -> str | None:
    """What to tell the user, if the folder is in a project of another version than the installed one."""
    version = next(filter(None, map(project_version, (folder, *folder.parents))), __version__)
    if version == __version__:
        return None
    fix = f"Install {version}" if is_newer(version, than=__version__) else "Run `perducer init --upgrade`"
    return f"this project is for PerDucer {version}, but {__version__} is installed. {fix}."


def build_mismatch(root: Path) -> str | None:
    """The same, for another build of the project's own version. Its stages' stamps would be out of date."""
    if not (root / RECORD).exists() or ProjectRecord.read(root).library in ("", library_digest()):
        return None
    return "the installed PerDucer has changed since this project was made. Run `perducer init --upgrade`."


def library_digest() -> str:
    files = (
        path.relative_to(PACKAGE) for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".css")
    )
    own = (path for path in files if path.parts[0] != "template")
    return digest({path.as_posix(): file_hash((PACKAGE / path).read_bytes()) for path in own})
