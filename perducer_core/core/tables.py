"""The schemas of the stored tables, and their versioned reading and writing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic
from perducer_core.core.ranks import is_leader

FORMAT_VERSION = 1
_VERSION_KEY = "perducer_format"
_STAMP = {_VERSION_KEY: str(FORMAT_VERSION)}

_TEXTS = pl.List(pl.String)
_NUMBERS = pl.List(pl.Float32)

# What a data set holds. A missing title or category is an empty string.
DOCUMENTS = pl.Schema(
    {"doc_id": pl.String(), "title": pl.String(), "body": pl.String(), "category": pl.String()}
)
EVENTS = pl.Schema(
    {
        "user_id": pl.String(),
        "doc_id": pl.String(),
        "action": pl.String(),  # click, skip or summarize
        "time": pl.Datetime("us"),  # null where the log has none
        "summary": pl.String(),  # null unless the action is summarize
        "partition": pl.String(),  # the publisher's train, valid or test, if a protocol needs it
    }
)

# One behaviour triple a row. `fold` is 0 throughout unless the data set has `folds`.
TRIPLES = pl.Schema(
    {
        "fold": pl.Int32(),
        "trajectory": pl.Int64(),
        "user_id": pl.String(),
        "head": pl.String(),  # user:ID, doc:ID or summary:HASH
        "action": pl.String(),  # click, skip, summarize or summGen
        "tail": pl.String(),
        "summary": pl.String(),  # the tail's text, for summGen
        "surrogate": pl.Boolean(),  # the summary was not written by a reader
        "spliced": pl.Boolean(),  # the step comes from another reader's trajectory
    }
)
QUERIES = pl.Schema(
    {
        "query_id": pl.Int64(),
        "fold": pl.Int32(),
        "split": pl.String(),  # validation or test
        "user_id": pl.String(),
        "doc_id": pl.String(),
        "history_length": pl.Int64(),  # how many events of the reader's history came before the query
        "reference": pl.String(),
        "surrogate": pl.Boolean(),
    }
)
# LaMP's questions, or no rows. `part` is train, dev or test, and `gold` is null if it is not public.
QUESTIONS = pl.Schema(
    dict.fromkeys(("task", "part", "question_id", "user_id", "doc_id", "gold"), pl.String())
)
IMPRESSIONS = pl.Schema(
    {
        "fold": pl.Int32(),
        "split": pl.String(),
        "user_id": pl.String(),
        "doc_id": pl.String(),
        "outcome": pl.String(),  # click, skip, or unopened: drawn by popularity
        # These two are null for a drawn article, and where the log does not say what was shown together.
        "slate": pl.Int64(),  # the same for the articles of one visit
        "popularity": pl.Float64(),  # by the crowd's click rate before that visit
    }
)
SLATES = pl.Schema({**IMPRESSIONS, "history_length": pl.Int64()})  # the same for all of a reader's rows
CLICK_SCORES = pl.Schema(
    {
        **IMPRESSIONS,
        "own": pl.Float64(),  # the network's score
        "swapped": pl.Float64(),  # with another reader's history
        "similarity": pl.Float64(),  # the likeness to the history, with no trained weight
        # For one drawn article of a reader: how near its cues are to what that reader goes on to open.
        "cue_nearness": pl.Float64(),
        "cue_nearness_swapped": pl.Float64(),
    }
)
# One row for each impression that the order's weights are fitted on. Its first lists have an item an article.
PAST_IMPRESSIONS = pl.Schema(
    {
        "doc_id": pl.List(pl.String),
        "opened": pl.List(pl.Boolean),
        "shown": pl.List(pl.Float64),  # the faded number of readers who had met it before
        "clicked": pl.List(pl.Float64),
        "age": pl.List(pl.Float64),  # in seconds
        "history": pl.List(pl.String),  # the articles that the reader had opened
        "time": pl.Float64(),  # in seconds since 1970
        "fold": pl.Int64(),
    }
)
# One row for each phrase and each past event whose effect on it was measured.
ATTRIBUTIONS = pl.Schema(
    {
        "query_id": pl.Int64(),
        "phrase": pl.String(),
        "events_ago": pl.Int64(),  # 1 for the last event before the query
        "action": pl.String(),
        "doc_id": pl.String(),
        "summary": pl.String(),  # null unless the action is summarize
        "surrogate": pl.Boolean(),
        "fall": pl.Float64(),  # of the phrase's logit, without the event; negative if the event held it back
    }
)
REFERENCES = pl.Schema({"query_id": pl.Int64(), "reference": pl.String()})  # surrogates that suit the reader

# By a text's hash, in float16. Its meaning is the mean of its sentences' embeddings.
NODES = pl.Schema({"key": pl.String(), "embedding": pl.Binary(), "meaning": pl.Binary()})
WORDS = pl.Schema({"word": pl.String(), "embedding": pl.Binary()})  # the documents' content words
SENTENCES = pl.Schema({"doc_id": pl.String(), "sentences": _TEXTS, "embeddings": pl.Binary()})
CANDIDATES = pl.Schema({"doc_id": pl.String(), "phrases": _TEXTS, "scores": _NUMBERS})

VOCABULARY = pl.Schema({"fold": pl.Int32(), "phrase": pl.String()})
GOLD_PHRASES = pl.Schema({"summary": pl.String(), "phrases": _TEXTS})
KEPT_WORDS = pl.Schema(
    {
        "fold": pl.Int32(),
        "doc_id": pl.String(),  # a training document
        "words": _TEXTS,  # its content words, and those of its summaries
        "frequency": pl.List(pl.Int32),  # in the document
        "kept": _NUMBERS,  # the share of its summaries that use each
    }
)

# `generic` is the ranking that the same model gives with no history.
KEYPHRASES = pl.Schema({"query_id": pl.Int64(), "keyphrases": _TEXTS, "scores": _NUMBERS, "generic": _TEXTS})
SUMMARIES = pl.Schema({"query_id": pl.Int64(), "summary": pl.String(), "cues": _TEXTS, "keyphrases": _TEXTS})
# Summaries as they are written now. A row with a `fault` has none, and is not scored.
REPLIES = pl.Schema({**SUMMARIES, "fault": pl.String(), "prompt_tokens": pl.Int64(), "seconds": pl.Float64()})
# Every headline that was judged, in the order of writing. `rejected` is null for one that may be shown.
VARIANTS = pl.Schema(
    {
        **dict.fromkeys(("doc_id", "headline", "angle", "evidence", "rejected"), pl.String()),
        "likelihood": pl.Float64(),
    }
)
COSTS = pl.Schema({"prompt_tokens": pl.Int64()})  # one row, for all of the drafts together


def write_table(
    table: pl.DataFrame, path: Path, schema: pl.Schema, *, rows_per_group: int | None = None
) -> None:
    """Write the table, whole or not at all. Of several processes, only the leader does."""
    if is_leader():
        with atomic(path) as temporary:
            _conform(table, schema).write_parquet(temporary, metadata=_STAMP, row_group_size=rows_per_group)


@contextmanager
def table_writer(
    path: Path, schema: pl.Schema, *, rows_per_group: int = 2000
) -> Iterator[Callable[[pl.DataFrame], None]]:
    """As `write_table`, for a table too big for memory: yields a function that appends a part to it."""
    if not is_leader():
        yield lambda _: None
        return
    with atomic(path) as temporary:
        parts: list[Path] = []

        def append(part: pl.DataFrame) -> None:
            parts.append(temporary.with_suffix(f".{len(parts)}"))
            _conform(part, schema).write_parquet(parts[-1], compression="lz4", row_group_size=rows_per_group)

        yield append
        whole = pl.scan_parquet(parts, glob=False) if parts else pl.LazyFrame(schema=schema)
        whole.sink_parquet(temporary, metadata=_STAMP, row_group_size=rows_per_group)


def _conform(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return table.select(schema.names()).cast(schema).rechunk()


def read_table(path: Path, schema: pl.Schema) -> pl.DataFrame:
    with _reading(path):
        return pl.read_parquet(path, columns=schema.names())


def read_replies(path: Path) -> pl.DataFrame:
    """A REPLIES table, or a SUMMARIES table with nulls for what it lacks."""
    with _reading(path):
        return pl.concat([REPLIES.to_frame(), pl.read_parquet(path)], how="diagonal")


def scan_table(path: Path, schema: pl.Schema) -> pl.LazyFrame:
    """As `read_table`, but rows and columns are read only when a query needs them."""
    with _reading(path):
        table = pl.scan_parquet(path).select(schema.names())
        table.collect_schema()
        return table


def read_batches(path: Path, schema: pl.Schema, *, rows: int) -> Iterator[pl.DataFrame]:
    """As `read_table`, `rows` at a time."""
    table = scan_table(path, schema)
    with _reading(path):
        for start in range(0, table.select(pl.len()).collect().item(), rows):
            yield table.slice(start, rows).collect()


def is_stamped(path: Path) -> bool:
    """Whether it is one of our tables."""
    with suppress(pl.exceptions.PolarsError):
        return _VERSION_KEY in pl.read_parquet_metadata(path)
    return False


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        version = pl.read_parquet_metadata(path).get(_VERSION_KEY)
        if version != str(FORMAT_VERSION):
            raise PerDucerError(
                f"{path}: its table format is {version}, and this release reads {FORMAT_VERSION}. "
                "Upgrade PerDucer, or rebuild the file with `dvc repro --force`."
            )
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise PerDucerError(f"{path}: cannot read this table ({error}). Run `dvc repro`.") from error
