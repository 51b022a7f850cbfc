"""A data set as its entry in params.yaml describes it: read, capped, and judged by how much was lost."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.readers.corpus import Corpus
from perducer_core.readers.detect import read_corpus
from perducer_core.readers.rows import DOCS
from perducer_core.seeds import digest
from perducer_core.settings import IN_PARAMS, DatasetSettings
from perducer_core.text.story import story

_OWN_LOGS_SHARE = 0.2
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
