"""Read a folder of data, in whichever format its files' contents show."""

import json
import logging
import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.readers import pens, personalsum, reddit, squality
from perducer_core.readers.corpus import Corpus
from perducer_core.readers.rows import DOCS, bad_parquet

logger = logging.getLogger(__name__)

_SUFFIXES = (".tsv", ".csv", ".json", ".jsonl", ".parquet")
_SNIFFED_LINES = 5

# A file with most of a layout's fields is taken for it, so that its reader can name the missing one.
_DELIMITED = [
    ("pens", pens.NEWS_COLUMNS),
    ("pens", pens.LOG_COLUMNS),
    ("pens", pens.TEST_COLUMNS),
    ("reddit", reddit.TABLE_COLUMNS),
    ("personalsum", personalsum.COLUMNS),
]
_NESTED = [
    ("reddit", ("info", "worker", "summaries")),
    ("reddit", ("info", "worker", "summary")),
    ("squality", ("metadata", "document", "questions")),
]

_LOOKED_FOR = (
    f"Looked for PENS ({pens.NEWS} with a header, and any of {', '.join(pens.FILES[1:])}), "
    "OpenAI Reddit (comparisons or axis ratings as JSON Lines or Parquet, or PerSEval's reference CSV), "
    f"PersonalSum (CSV) and SQuALITY (JSON Lines). {DOCS} says where to get each and which files to put here."
)


def read_corpus(folder: Path, *, click_rule: reddit.ClickRule = "strength") -> Corpus:
    """Read and clean the data set in `folder` and below. `click_rule` applies to Reddit's comparisons."""
    reddit.check_click_rule(click_rule)
    format, paths, unrecognized = _detect(folder)
    for path in unrecognized:
        logger.warning("%s: left out, since it is in no layout that %s describes.", path, DOCS)

    if format == "reddit":
        corpus = reddit.read_reddit(paths, click_rule=click_rule)
    else:
        readers = {
            "pens": pens.read_pens,
            "personalsum": personalsum.read_personalsum,
            "squality": squality.read_squality,
        }
        corpus = readers[format](paths)

    if unrecognized:
        corpus = replace(corpus, dropped=corpus.dropped | {"unrecognized_file": len(unrecognized)})
    if corpus.events.is_empty():
        counts = ", ".join(f"{reason}: {count}" for reason, count in corpus.dropped.items()) or "nothing"
        raise PerDucerError(
            f"{folder}: its {format} files hold no usable events (dropped {counts}). "
            f"Check that they are whole and belong together; {DOCS} explains the reasons."
        )
    return corpus


def _detect(folder: Path) -> tuple[str, list[Path], list[Path]]:
    """The folder's format, the files in that format, and the data files in none."""
    if not folder.is_dir():
        cause = "this is a file; give the folder that holds it" if folder.exists() else "no such folder"
        raise PerDucerError(f"{folder}: {cause}. {_LOOKED_FOR}")
    files = _visible_files(folder)
    if not files:
        raise PerDucerError(f"{folder}: the folder is empty. {_LOOKED_FOR}")

    found: dict[str, list[Path]] = defaultdict(list)
    unrecognized: list[Path] = []
    for path in files:
        if path.suffix.lower() in _SUFFIXES:
            format = _format_of(path)
            (found[format] if format else unrecognized).append(path)
    if not found:
        names = ", ".join(str(path.relative_to(folder)) for path in files[:8])
        more = ", ..." if len(files) > 8 else ""
        raise PerDucerError(f"{folder}: no file is in a known layout (found {names}{more}). {_LOOKED_FOR}")
    if len(found) > 1:
        kinds = ", ".join(f"{format} ({paths[0].relative_to(folder)})" for format, paths in found.items())
        raise PerDucerError(f"{folder}: it mixes {kinds}. Give each data set its own folder; see {DOCS}.")

    [(format, paths)] = found.items()
    # A train.tsv that has lost its header is an error to report, not a file to leave out.
    damaged = [path for path in unrecognized if format == "pens" and path.name in pens.FILES]
    return format, paths + damaged, [path for path in unrecognized if path not in damaged]


def _visible_files(folder: Path) -> list[Path]:
    """In an order that is the same on every system, and has batch9 before batch10."""
    names = [path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()]
    visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    visible.sort(key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(12), name.as_posix()), name))
    return [folder / name for name in visible]


def _format_of(path: Path) -> str | None:
    fields = _fields(path)
    for format, layout in _DELIMITED if path.suffix.lower() in (".tsv", ".csv") else _NESTED:
        if 2 * len(fields.intersection(layout)) > len(layout):
            return format
    return None


def _fields(path: Path) -> set[str]:
    """A file's column names, or the keys of its first records."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        try:
            return set(pl.scan_parquet(path, glob=False).collect_schema())
        except pl.exceptions.PolarsError as error:
            raise bad_parquet(path, error) from error
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = islice(filter(str.strip, file), _SNIFFED_LINES)
        if suffix in (".json", ".jsonl"):
            # Several lines, so that a damaged first one is reported and does not hide the file.
            return {key for line in lines for key in _keys(line)}
        header = next(lines, "").split("\t" if suffix == ".tsv" else ",")
        return {heading.strip().strip('"') for heading in header}


def _keys(line: str) -> list[str]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError:
        return []
    return list(record) if isinstance(record, dict) else []
