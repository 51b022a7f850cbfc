"""Changes to a folder that are all taken back if anything goes wrong."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from perducer_core.files import atomic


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
