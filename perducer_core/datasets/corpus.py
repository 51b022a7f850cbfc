"""What every reader gives, and the cleaning that they share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import polars as pl

from perducer_core.core.hashing import digest
from perducer_core.core.parallel import threaded_map
from perducer_core.core.tables import DOCUMENTS, EVENTS, QUESTIONS

PAIR = ["user_id", "doc_id"]

# As text, each of these takes 16 bytes an event, and PENS has 55 million. `.cast(EVENTS)` gives it back.
CODED_EVENTS = pl.Schema(EVENTS | dict.fromkeys([*PAIR, "action", "partition"], pl.Categorical()))
_PIECE_EVENTS = 100_000  # Hashing is four times as fast when its table fits in the processor's cache.


@dataclass(frozen=True)
class Corpus:
    """A cleaned data set. Every event is on a known document, and a reader summarizes one at most once."""

    format: str  # logs, mind, pens, lamp, reddit, personalsum or squality
    documents: pl.DataFrame  # tables.DOCUMENTS, by doc_id
    events: pl.DataFrame  # CODED_EVENTS, by user_id, then by time; untimed ones last, in file order
    dropped: dict[str, int]  # by reason; a reason that never applied is absent
    questions: pl.DataFrame = field(default_factory=QUESTIONS.to_frame)

    @property
    def has_summaries(self) -> bool:
        return bool(self.events["summary"].count())


def text_id(body: str) -> str:
    """An id for a document that has none. It covers the whole text, since articles can share an opening."""
    return digest(body.strip())[:12]


def of_texts(rows: Iterable[tuple[str | None, ...]], *columns: str) -> pl.DataFrame:
    return pl.DataFrame(list(rows), dict.fromkeys(columns, pl.String), orient="row")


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
    listed = documents["doc_id"].cast(pl.Categorical)
    documents = keep(documents, pl.col("body") != "", dropped, reason="empty_body")
    documents = keep(documents, first_of("doc_id"), dropped, reason="duplicate_document").sort("doc_id")
    usable = documents["doc_id"].cast(pl.Categorical)
    pieces = (piece for shard in shards for piece in _pieces(shard))
    events = []
    for piece, lost in threaded_map(partial(_clean_events, listed=listed, usable=usable), pieces):
        events.append(piece)
        dropped.update(lost)
    return Corpus(
        format=format,
        documents=documents,
        events=pl.concat(events or [CODED_EVENTS.to_frame()], rechunk=False),
        dropped={reason: count for reason, count in sorted(dropped.items()) if count},
    )


def by_readers(rows: pl.DataFrame, *, readers: int) -> Iterator[pl.DataFrame]:
    """The rows of so many readers at a time, in order of their ids. A reader's rows keep their order."""
    rows = rows.sort("user_id", maintain_order=True)
    lengths = rows["user_id"].rle().struct["len"]
    starts = (lengths.cum_sum() - lengths).gather_every(readers)
    return (rows[start:stop] for start, stop in pairwise([*starts, rows.height]))


def _pieces(shard: pl.DataFrame) -> Iterable[pl.DataFrame]:
    texts = pl.selectors.string() & pl.selectors.by_name(*PAIR, "summary", require_all=False)
    events = _conform(shard.with_columns(texts.str.strip_chars()), CODED_EVENTS)
    if events.height <= 2 * _PIECE_EVENTS:
        return [events]
    return by_readers(events, readers=1 + events["user_id"].n_unique() * _PIECE_EVENTS // events.height)


def _clean_events(
    events: pl.DataFrame, *, listed: pl.Series, usable: pl.Series
) -> tuple[pl.DataFrame, Counter[str]]:
    unwritten = pl.col("action") != "summarize"
    rules = {
        "event_on_unknown_document": pl.col("doc_id").is_in(listed.implode()),
        "event_on_empty_document": pl.col("doc_id").is_in(usable.implode()),
        "empty_summary": unwritten | (pl.col("summary").fill_null("") != ""),
        "duplicate_event": first_of(*PAIR, "action", "time", "summary"),
    }
    if events["summary"].count():  # Most pieces of a large log have none, and are spared the hashing.
        # PersonalSum's repeats are separate tasks, not corrections, so a later one is no better.
        rules["repeated_summary"] = unwritten | first_of(*PAIR, "action")
    dropped: Counter[str] = Counter()
    for reason, wanted in rules.items():
        events = keep(events, wanted, dropped, reason=reason)
    return events.sort("user_id", "time", nulls_last=True, maintain_order=True), dropped


def _conform(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    absent = {name: pl.lit(None) for name in schema if name not in table.columns}
    return table.with_columns(**absent).select(schema.names()).cast(schema)
