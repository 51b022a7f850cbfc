"""Reading a folder of data: its format is detected, it is capped, and its losses are judged."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product
from pathlib import Path

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.settings import IN_PARAMS, DatasetSettings, LogSettings
from perducer_core.datasets import lamp, mind, pens, personalsum, reddit, squality
from perducer_core.datasets.corpus import Corpus
from perducer_core.datasets.logs import read_logs
from perducer_core.datasets.published import DOCS
from perducer_core.datasets.table.cells import is_table
from perducer_core.datasets.table.streams import visible_files
from perducer_core.datasets.table.typed import scan_parquet
from perducer_core.text.story import story

logger = logging.getLogger(__name__)

_SNIFFED_LINES = 5  # several, so that a damaged first line is reported and does not hide the file
_DEFAULTS = LogSettings()

# A user's own tables may have any headings, so their names identify them: `Events 2024.csv`, or `events/`.
OWN_TABLES = {
    "documents": re.compile(r"(documents|articles)(?![a-z])", re.IGNORECASE),
    "events": re.compile(r"(events|clicks)(?![a-z])", re.IGNORECASE),
}
_EB_NERD = re.compile(r"(behaviors|history)\.parquet")  # It has these, in a folder for each split.

# A file with most of a layout's fields is taken for it, so that its reader can name the missing one.
_DELIMITED: list[tuple[str, Collection[str]]] = [
    ("pens", pens.NEWS_COLUMNS),
    ("pens", pens.LOG_COLUMNS),
    ("pens", pens.TEST_COLUMNS),
    ("reddit", reddit.TABLE_COLUMNS),
    ("personalsum", personalsum.COLUMNS),
]
_NESTED: list[tuple[str, Collection[str]]] = [
    ("reddit", ("info", "worker", "summaries")),
    ("reddit", ("info", "worker", "summary")),
    ("squality", ("metadata", "document", "questions")),
]

_LOOKED_FOR = (
    "\nFor your own logs, name the two tables documents and events, such as documents.csv and events.csv.\n"
    f"Also looked for PENS ({pens.NEWS} with a header, and any of {', '.join(pens.FILES[1:])}), "
    f"MIND ({mind.NEWS} and {mind.BEHAVIORS}), "
    "LaMP (train_questions.json and its like), "
    "OpenAI Reddit (comparisons or axis ratings as JSON Lines or Parquet, or PerSEval's reference CSV), "
    f"PersonalSum (CSV) and SQuALITY (JSON Lines). {DOCS} says where to get each and which files to put here."
)

_OWN_LOGS_SHARE = 0.2  # a judgement
_PUBLIC_SHARE = 0.5  # PersonalSum, as published, repeats 21% of its rows
_NEWS = ("logs", "mind", "pens")  # The other formats' texts are clean as published.
_CAPPED = "beyond_max_users"

# The other reasons are choices, or a format's way of listing things. They are no sign of a faulty export.
_DOCUMENT_FAULTS = ("document_without_id", "empty_body", "duplicate_document")
_EVENT_FAULTS = (
    "event_without_id",
    "event_on_unknown_document",
    "event_on_empty_document",
    "empty_summary",
    "duplicate_event",
    "repeated_summary",
)


def read_corpus(
    folder: Path, *, click_rule: reddit.ClickRule = "strength", logs: LogSettings = _DEFAULTS
) -> Corpus:
    """Read and clean the data set in `folder` and below.

    `click_rule` applies to Reddit's comparisons, and `logs` to a user's own tables.
    """
    format, paths, unrecognized = _detect(folder)
    for path in unrecognized:
        logger.warning("%s: left out, since it is in no layout that %s describes.", path, DOCS)

    readers: dict[str, Callable[[Sequence[Path]], Corpus]] = {
        "logs": lambda paths: read_logs(paths[0], paths[1:], settings=logs),
        "lamp": lamp.read_lamp,
        "mind": mind.read_mind,
        "pens": pens.read_pens,
        "personalsum": personalsum.read_personalsum,
        "reddit": partial(reddit.read_reddit, click_rule=click_rule),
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
        raise PerDucerError(f"{folder}: {cause}.{_LOOKED_FOR}")
    files = visible_files(folder)
    if not files:
        raise PerDucerError(f"{folder}: the folder is empty.{_LOOKED_FOR}")

    own = own_tables(folder)
    found: dict[str, list[Path]] = defaultdict(list)
    if len(own) == len(OWN_TABLES):
        found["logs"] = [*own["documents"], *own["events"]]
    elif behaviors := mind.named(files, mind.BEHAVIORS):
        found["mind"] = behaviors + mind.named(files, mind.NEWS)
    elif of_lamp := [path for path in files if lamp.FILE.fullmatch(path.name)]:
        found["lamp"] = of_lamp
    named = [path for paths in found.values() for path in paths]
    unrecognized: list[Path] = []
    for path in filter(is_table, files):
        if not any(map(path.is_relative_to, named)):
            format = _format_of(path)
            (found[format] if format else unrecognized).append(path)
    if not found and own:
        [(role, paths)], [absent] = own.items(), OWN_TABLES.keys() - own.keys()
        raise PerDucerError(
            f"{folder}: {paths[0].name} is the {role} table, but no table is named {absent}. Add or rename "
            f"one, such as {absent}.csv; docs/data.md gives its columns."
        )
    if not found:
        names = ", ".join(str(path.relative_to(folder)) for path in files[:8])
        more = ", ..." if len(files) > 8 else ""
        raise PerDucerError(f"{folder}: no file is in a known layout (found {names}{more}).{_LOOKED_FOR}")
    if len(found) > 1:
        kinds = ", ".join(f"{format} ({paths[0].relative_to(folder)})" for format, paths in found.items())
        raise PerDucerError(f"{folder}: it mixes {kinds}. Give each data set its own folder; see {DOCS}.")

    [(format, paths)] = found.items()
    # A train.tsv that has lost its header is an error to report, not a file to leave out.
    damaged = [path for path in unrecognized if format == "pens" and path.name in pens.FILES]
    return format, paths + damaged, [path for path in unrecognized if path not in damaged]


def is_published(path: Path) -> bool:
    """Whether it is the folder of a public data set, and not a user's own table or tables."""
    with suppress(PerDucerError):
        return _detect(path)[0] != "logs"
    return False


def own_tables(folder: Path) -> dict[str, list[Path]]:
    """The files, or folders of parts, that are named as documents and as events."""
    files = visible_files(folder)
    tables: dict[str, dict[Path, None]] = defaultdict(dict)
    for path in filter(is_table, files):
        names = path.relative_to(folder).parts
        for depth, (role, pattern) in product(range(len(names)), OWN_TABLES.items()):
            if pattern.match(names[depth]):
                tables[role][folder.joinpath(*names[: depth + 1])] = None
                break
    if len(tables) == len(OWN_TABLES):
        return {role: [_only(role, list(paths))] for role, paths in tables.items()}
    found = {role: list(paths) for role, paths in tables.items()}
    if "documents" in found and (logs := [path for path in files if _EB_NERD.fullmatch(path.name)]):
        return {"documents": [_only("documents", found["documents"])], "events": logs}
    return found


def _only(role: str, paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise PerDucerError(
            f"{paths[0]}: {paths[1]} could be the {role} table too. Keep one, or, if they are parts of one "
            f"table, move them into a folder named {role}."
        )
    return paths[0]


def _format_of(path: Path) -> str | None:
    """The public layout that a file's column names, or the keys of its first records, belong to."""
    suffix, layouts = path.suffix.lower(), _NESTED
    if suffix == ".parquet":
        with scan_parquet(path, path) as table:
            fields = set(table.collect_schema())
    elif suffix in (".json", ".jsonl"):
        fields = set(re.findall(r'"(\w+)" *:', _head(path, _SNIFFED_LINES)))
    elif suffix in (".tsv", ".csv"):
        fields, layouts = {each.strip().strip('"') for each in re.split("[\t,]", _head(path, 1))}, _DELIMITED
    else:
        return None
    return next((name for name, own in layouts if 2 * len(fields.intersection(own)) > len(own)), None)


def _head(path: Path, lines: int) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return "".join(islice(filter(str.strip, file), lines))


def read_dataset(folder: Path, dataset: DatasetSettings) -> Corpus:
    corpus = read_corpus(folder, click_rule=dataset.click_rule, logs=dataset)
    if corpus.format in _NEWS:
        stories = pl.col("body").map_elements(story, return_dtype=pl.String)
        corpus = replace(corpus, documents=corpus.documents.with_columns(stories))
    return corpus if dataset.max_users is None else _cap_users(corpus, dataset.max_users)


def refuse_heavy_losses(corpus: Corpus, dataset: DatasetSettings, folder: Path) -> None:
    """Raise if faults cost more than `max_dropped_share` of the documents, or of the events."""
    limit = dataset.max_dropped_share
    if limit is None:
        limit = _OWN_LOGS_SHARE if corpus.format == "logs" else _PUBLIC_SHARE
    for name, sound, reasons in [
        ("documents", corpus.documents.height, _DOCUMENT_FAULTS),
        ("events", corpus.events.height + corpus.dropped.get(_CAPPED, 0), _EVENT_FAULTS),
    ]:
        faults = {reason: corpus.dropped[reason] for reason in reasons if reason in corpus.dropped}
        lost = sum(faults.values())
        if (share := lost / (lost + sound)) > limit:
            counts = ", ".join(f"{reason}: {count:,}" for reason, count in faults.items())
            raise PerDucerError(
                f"{folder}: {lost:,} of {lost + sound:,} {name} ({share:.1%}) cannot be used ({counts}), and "
                f"max_dropped_share is {limit}. Mend the files ({DOCS} explains the reasons), or raise "
                f"`max_dropped_share` {IN_PARAMS}."
            )


def _cap_users(corpus: Corpus, limit: int) -> Corpus:
    """Whole readers, chosen by a hash of their ids. Each of PENS's partitions keeps `limit` of them."""
    readers = (
        corpus.events.lazy().group_by("partition").agg(pl.col("user_id").unique().cast(pl.String)).collect()
    )
    chosen = {user for users in readers["user_id"].to_list() for user in sorted(users, key=digest)[:limit]}
    events = corpus.events.filter(pl.col("user_id").is_in(sorted(chosen)))
    capped = corpus.events.height - events.height
    return replace(corpus, events=events, dropped=corpus.dropped | ({_CAPPED: capped} if capped else {}))
