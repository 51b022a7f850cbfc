"""A project's record of the release that its code came from."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from perducer_core import __version__
from perducer_core.errors import PerDucerError
from perducer_core.project.release import LIBRARY, PIPELINE

MANIFEST = "perducer-project.json"
FORMAT_VERSION = 1

_VERSION_LINE = re.compile(rb'^__version__ = "(.+)"', re.MULTILINE)


class Manifest(NamedTuple):
    version: str
    files: dict[str, str]  # each path's hash as released, whatever has been done to the file since

    @classmethod
    def of(cls, code: Mapping[str, bytes]) -> Self:
        return cls(__version__, {path: file_hash(content) for path, content in code.items()})

    @classmethod
    def read(cls, root: Path) -> Self:
        path = root / MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise PerDucerError(f"{path} is from a later PerDucer than {__version__}. Install that one.")
            return cls(str(stored["version"]), dict(stored["files"]))
        except (ValueError, TypeError, KeyError) as error:
            raise PerDucerError(f"{path} is damaged. Restore it: git restore {MANIFEST}") from error

    def encode(self) -> bytes:
        return json.dumps({"format_version": FORMAT_VERSION, **self._asdict()}, indent=2).encode() + b"\n"


def file_hash(content: bytes) -> str:
    """As git hashes a file, so that an upgrade can ask git for the text that an edit started from."""
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def library_version(root: Path) -> str | None:
    """The version of the library in a project or a clone, read without running it. None elsewhere."""
    path = root / LIBRARY / "__init__.py"
    found = (root / PIPELINE).is_file() and path.is_file() and _VERSION_LINE.search(path.read_bytes())
    return found[1].decode(errors="replace") if found else None


def is_newer(version: str, *, than: str) -> bool:
    ours, theirs = ([int(number) for number in re.findall(r"\d+", each)[:3]] for each in (version, than))
    return ours > theirs
