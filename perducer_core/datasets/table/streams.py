"""From a path to its bytes and its text, however it was packed and encoded."""

import gzip
import io
import json
import logging
import re
import zlib
from pathlib import Path

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.table import limits

logger = logging.getLogger(__name__)

_GZIP = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 24


def fault_at(path: Path, place: str, fault: str) -> PerDucerError:
    """`place` is like "line 3". `fault` gives the cause, then the fix."""
    return PerDucerError(f"{path}, {place}: {fault}")


def visible_files(folder: Path) -> list[Path]:
    """In an order that is the same on every system, and has batch9 before batch10."""
    names = [path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()]
    visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    visible.sort(key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(12), name.as_posix()), name))
    return [folder / name for name in visible]


def read_text(path: Path) -> str:
    """A text file's contents, with `\\n` for every line end."""
    return decode(read_bytes(path), path)


def read_bytes(path: Path) -> bytes:
    """A file's contents, unpacked if it is gzip."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise PerDucerError(f"{path}: {error.strerror}. Give a file that can be read.") from error
    return _unpack(data, path) if data.startswith(_GZIP) else data


def decode(data: bytes, path: Path) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252. NULs, which fixed-width exports pad with, are removed."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8" or not _is_windows_1252(data):
            line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
            fault = "this is not UTF-8, UTF-16 or Windows-1252 text. Save the whole file as UTF-8."
            raise fault_at(path, f"line {line}", fault) from error
        logger.warning("%s is not UTF-8, so it is read as Windows-1252 (Western European).", path)
        text = data.decode("cp1252")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def _is_windows_1252(data: bytes) -> bool:
    """UTF-8 with a few damaged bytes would decode too, and every accent in it would be wrong."""
    as_utf_8 = data.decode("utf-8", "replace")
    outside_ascii = len(as_utf_8) - len(as_utf_8.encode("ascii", "ignore"))
    return 2 * as_utf_8.count("\ufffd") > outside_ascii and "\ufffd" not in data.decode("cp1252", "replace")


def _unpack(data: bytes, path: Path) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while chunk := file.read(_CHUNK_BYTES):
                unpacked.write(chunk)
                if unpacked.tell() > limits.unpacked_bytes(len(data)):
                    raise PerDucerError(f"{path}: {limits.EXPANDS} If that is right, unpack it first.")
    except (OSError, EOFError, zlib.error) as error:
        raise PerDucerError(f"{path}: this gzip file is damaged ({error}). Pack it again.") from error
    return unpacked.getvalue()
