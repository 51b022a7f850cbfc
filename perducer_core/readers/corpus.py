"""What every reader gives, and the cleaning that they share."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from perducer_core.seeds import digest
from perducer_core.tables import DOCUMENTS, EVENTS

PAIR = ["user_id", "doc_id"]


@dataclass(frozen=True)
class Corpus:
    """A cleaned data set. Every event is on a known document, and a reader summarizes one at most once."""

    format: str  # pens, reddit, personalsum or squality
    documents: pl.DataFrame  # tables.DOCUMENTS, by doc_id
    events: pl.DataFrame  # tables.EVENTS, by user_id, then by time; untimed ones last, in file order
    dropped: dict[str, int]  # by reason; a reason that never applied is absent


def text_id(body: str) -> str:
    """An id for a document that has none. It covers the whole text, since articles can share an opening."""
    return digest(body.strip())[:12]


def keep(table: pl.DataFrame, wanted: pl.Expr, dropped: Counter[str], *, reason: str) -> pl.DataFrame:
    """Filter `table`, and add the rows that it loses to `dropped[reason]`."""
    kept = table.filter(wanted)
    dropped[reason] += table.height - kept.height
    return kept


def first_of(*columns: str) -> pl.Expr:
    """True for the first row with each combination of values."""
    return pl.struct(columns).is_first_distinct()


def clean(
    format: str, documents: pl.DataFrame, shards: Iterable[pl.DataFrame], dropped: Counter[str]
) -> Corpus:
    """Strip, filter and sort what a reader found, adding to its own counts in `dropped`.

    Each shard holds whole readers' events in file order, and its user ids follow the last shard's. A large
    log is thus hashed and sorted a piece at a time. Columns that a format lacks may be left out.
    """
    documents = _conform(documents, DOCUMENTS).select(pl.all().fill_null("").str.strip_chars())
    listed = documents["doc_id"]
    documents = keep(documents, pl.col("body") != "", dropped, reason="empty_body")
    documents = keep(documents, first_of("doc_id"), dropped, reason="duplicate_document").sort("doc_id")
    events = [_clean_events(shard, listed, documents["doc_id"], dropped) for shard in shards]
    return Corpus(
        format=format,
        documents=documents,
        events=pl.concat(events or [EVENTS.to_frame()], rechunk=False),
        dropped={reason: count for reason, count in sorted(dropped.items()) if count},
    )


def _clean_events(
    events: pl.DataFrame, listed: pl.Series, usable: pl.Series, dropped: Counter[str]
) -> pl.DataFrame:
    events = _conform(events, EVENTS).with_columns(pl.col(*PAIR, "summary").str.strip_chars())
    unwritten = pl.col("action") != "summarize"
    rules = {
        "event_on_unknown_document": pl.col("doc_id").is_in(listed.implode()),
        "event_on_empty_document": pl.col("doc_id").is_in(usable.implode()),
        "empty_summary": unwritten | (pl.col("summary").fill_null("") != ""),
        "duplicate_event": first_of(*PAIR, "action", "time", "summary"),
        # PersonalSum's repeats are separate tasks, not corrections, so a later one is no better.
        "repeated_summary": unwritten | first_of(*PAIR, "action"),
    }
    for reason, wanted in rules.items():
        events = keep(events, wanted, dropped, reason=reason)
    return events.sort("user_id", "time", nulls_last=True, maintain_order=True)


def _conform(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    absent = {name: pl.lit(None) for name in schema if name not in table.columns}
    return table.with_columns(**absent).select(schema.names()).cast(schema)
