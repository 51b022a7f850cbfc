"""From a path to its bytes and its text, however it was packed and encoded."""

import gzip
import io
import json
import logging
import re
import zlib
from pathlib import Path

from bs4.dammit import EncodingDetector, UnicodeDammit

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import IN_PARAMS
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


def read_text(path: Path, encoding: str | None = None) -> str:
    """A text file's contents, with `\\n` for every line end."""
    return re.sub(r"\r\n?", "\n", decode(read_bytes(path), path, encoding))


def read_bytes(path: Path) -> bytes:
    """A file's contents, unpacked if it is gzip."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise PerDucerError(f"{path}: {error.strerror}. Give a file that can be read.") from error
    return _unpack(data, path) if data.startswith(_GZIP) else data


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Text from Unicode, or else from `encoding`, a page's own charset or Windows-1252. NULs are padding."""
    declared = encoding or (data.lstrip()[:1] == b"<" and EncodingDetector.find_declared_encoding(data, True))
    allowed = [json.detect_encoding(data), (declared or "windows-1252").lower()]
    read = UnicodeDammit(data, allowed)
    assumed = not declared and read.original_encoding == "windows-1252"
    failed = read.contains_replacement_characters or read.original_encoding not in allowed
    if data and (failed or (assumed and _is_mostly_utf_8(data))):
        line = data.decode(encoding or "utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
        fault = f"this is not {declared or 'UTF-8, UTF-16 or Windows-1252'} text."
        raise fault_at(
            path, f"line {line}", f"{fault} Save the file as UTF-8, or set `encoding` {IN_PARAMS}."
        )
    if assumed:
        logger.warning("%s is not UTF-8, so it is read as Windows-1252. If not, set `encoding`.", path)
    return (read.unicode_markup or "").replace("\0", "")


def _is_mostly_utf_8(data: bytes) -> bool:
    """UTF-8 with a few bad bytes passes for Windows-1252, and every accent in it would be wrong."""
    foreign = re.sub(r"[\0-\x7f]+", "", data.decode("utf-8", "replace"))
    return 2 * foreign.count("\ufffd") <= len(foreign)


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
