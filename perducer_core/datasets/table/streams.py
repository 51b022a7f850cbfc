"""From a path to its bytes and its text, however it was packed and encoded."""

import gzip
import io
import logging
import re
import zlib
from pathlib import Path

import chardet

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
    """`encoding` is for the files that are not in Unicode, as a data set may mix both. NULs are padding."""
    found = "UTF-8-SIG" if _is_utf_8(data, may_be_damaged=not encoding) else _detected(data)
    is_unicode = bool(found and found.upper().startswith("UTF"))
    fix = f"Save the file as UTF-8, or set `encoding` {IN_PARAMS}."
    if not (name := found if is_unicode else encoding or found):
        raise PerDucerError(f"{path}: this is not text. {fix}")
    try:
        text = data.decode(name)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(name, "replace").count("\n") + 1
        fault = f"this is not {name.upper().removesuffix('-SIG')} text. {fix}"
        raise fault_at(path, f"line {line}", fault) from error
    if not (is_unicode or encoding) and (piece := re.search(r"[^\0-\x7f][^\r\n]{0,30}", text)):
        logger.warning("%s is read as %s, as in %r. If that is wrong, set `encoding`.", path, name, piece[0])
    return text.replace("\0", "")


def _is_utf_8(data: bytes, *, may_be_damaged: bool) -> bool:
    """chardet takes it for no text if it has a control character, and for Latin if it has a bad byte."""
    foreign = re.sub(r"[\0-\x7f]+", "", data.decode("utf-8", "replace"))
    bad = foreign.count("\ufffd") - data.count("\ufffd".encode())
    return b"\0" not in data[:4] and 2 * bad <= len(foreign) * may_be_damaged  # UTF-16 opens with a NUL.


def _detected(data: bytes) -> str | None:
    return chardet.detect(
        data,
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=["big5"],  # Short logs in Windows-1252, with a reader like Bjørn, pass for it.
        prefer_superset=True,
    )["encoding"]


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
