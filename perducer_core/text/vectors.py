"""Pretrained word vectors, from a file in GloVe's text format."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from perducer_core.core.errors import PerDucerError

_FORMAT = "Give an unpacked GloVe text file, such as glove.6B.100d.txt: a word and its numbers on each row."


class WordVectors(NamedTuple):
    words: list[str]  # in the file's order, which is by frequency
    vectors: np.ndarray  # [words, dim], float32


def read_vectors(
    path: Path, *, first: int | None = None, wanted: Collection[str] | None = None
) -> WordVectors:
    """The file's words, or those among `wanted`, up to the `first` so many. A repeated word counts once.

    Only the numbers of the words that are kept are parsed, since the largest file has two million rows.
    """
    sought = None if wanted is None else frozenset(wanted)
    found: dict[str, np.ndarray] = {}
    dim = 0
    for row, line in _lines(path):
        if not dim:
            if row == 1 and line.count(" ") == 1 and line.replace(" ", "").isdecimal():
                continue  # word2vec and fastText begin with the table's shape.
            dim = max(1, line.count(" "))
        # A few of the 840B file's words hold spaces, such as ". . .", so numbers are counted from the end.
        if (spaces := line.count(" ") - dim) < 0:
            raise _bad_row(path, row, f"it has {dim + spaces} numbers after its word, and {dim} are needed")
        *parts, numbers = line.split(" ", spaces + 1)
        if spaces and all(map(_is_decimal, parts[1:])):
            raise _bad_row(path, row, f"it has {dim + spaces} numbers, and the first row has {dim}")
        word = " ".join(parts)
        if word not in found and (sought is None or word in sought):
            found[word] = _parse(numbers, path, row)
        if len(found) == first or (sought is not None and len(found) == len(sought)):
            break
    if not dim:
        raise PerDucerError(f"{path} holds no word vectors. {_FORMAT}")
    return WordVectors(list(found), np.array(list(found.values()), np.float32).reshape(-1, dim))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open("rb") as file:
            rows = tqdm(file, desc=path.name, unit="word", delay=2, mininterval=2, leave=None)
            for row, raw in enumerate(rows, 1):
                try:
                    line = raw.rstrip(b" \r\n").decode("utf-8-sig" if row == 1 else "utf-8")
                except UnicodeDecodeError as error:
                    raise _bad_row(path, row, "it is not UTF-8 text") from error
                if line:
                    yield row, line
    except OSError as error:
        raise PerDucerError(f"{path}: cannot read word vectors ({error.strerror}). {_FORMAT}") from error


def _is_decimal(text: str) -> bool:
    return "." in text and text.removeprefix("-").replace(".", "", 1).isdecimal()


def _parse(numbers: str, path: Path, row: int) -> np.ndarray:
    try:
        vector = np.array(numbers.split(" "), np.float32)
    except ValueError as error:
        raise _bad_row(path, row, str(error)) from error
    if not np.isfinite(vector).all():
        raise _bad_row(path, row, "it has a number that is not finite")
    return vector


def _bad_row(path: Path, row: int, cause: str) -> PerDucerError:
    return PerDucerError(f"{path}, row {row}: {cause}. {_FORMAT}")
