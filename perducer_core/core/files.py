"""Atomic writes: a file has its final name only once it is whole and on the disk."""

import errno
import glob
import json
import os
import platform
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from perducer_core.core.errors import PerDucerError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NOT_ALLOWED = (errno.EACCES, errno.EROFS)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, for a file or a new folder, that replaces `path` if the block succeeds."""
    with scratch(path) as folder:
        yield (temporary := folder / path.name)
        for each in (*temporary.rglob("*"), temporary):
            _flush(each)
        temporary.replace(path)
        _flush(path.parent)


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """A temporary folder beside `path`, in which to make it. Those of killed processes are cleared away."""
    prefix = f".{path.name}.{platform.node()}."
    folder = path.with_name(f"{prefix}{os.getpid()}.{secrets.token_hex(4)}.tmp")
    try:
        for other in path.parent.glob(f"{glob.escape(prefix)}*.tmp"):
            pid = other.name.removeprefix(prefix).partition(".")[0]
            if pid.isdecimal() and not psutil.pid_exists(int(pid)):
                shutil.rmtree(other, ignore_errors=True)
        folder.mkdir(parents=True)
        yield folder
    except Exception as error:
        if refusal := disk_refusal(error):
            raise PerDucerError(f"{path}: not written. {refusal}") from error
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def disk_refusal(error: Exception) -> str | None:
    """The cause and the fix, if this is a full or read-only disk. Rust libraries tell it only in words."""
    if isinstance(error, PerDucerError):
        return None
    for number in (*_NO_ROOM, *_NOT_ALLOWED):
        if (cause := os.strerror(number)) in str(error):
            fix = "Free some disk space" if number in _NO_ROOM else "Check the permissions"
            return f"{cause}. {fix}, and run this again."
    return None


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path.resolve() if path.is_symlink() else path) as temporary:  # A link stays a link.
        temporary.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def _flush(path: Path) -> None:
    """Without this, a power cut can leave the new name on a file whose contents never reached the disk."""
    if os.name != "posix" or path.is_symlink():
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some file systems cannot flush a folder.
            raise
    finally:
        os.close(descriptor)
