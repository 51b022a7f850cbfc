"""The schemas of the stored tables, and their versioned reading and writing."""

from pathlib import Path

import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.files import atomic

FORMAT_VERSION = 1
_VERSION_KEY = "perducer_format"

_TEXTS = pl.List(pl.String)
_NUMBERS = pl.List(pl.Float32)

# What a reader gives. A missing title or category is an empty string.
DOCUMENTS = pl.Schema({"doc_id": pl.String, "title": pl.String, "body": pl.String, "category": pl.String})
EVENTS = pl.Schema(
    {
        "user_id": pl.String,
        "doc_id": pl.String,
        "action": pl.String,  # click, skip or summarize
        "time": pl.Datetime("us"),  # null where the log has none
        "summary": pl.String,  # null unless the action is summarize
        "partition": pl.String,  # the publisher's train, valid or test, where a protocol needs it; else null
    }
)


def write_table(table: pl.DataFrame, path: Path, schema: pl.Schema) -> None:
    with atomic(path) as temporary:
        conformed = table.select(schema.names()).cast(schema).rechunk()
        conformed.write_parquet(temporary, metadata={_VERSION_KEY: str(FORMAT_VERSION)})


def read_table(path: Path, schema: pl.Schema) -> pl.DataFrame:
    try:
        version = pl.read_parquet_metadata(path).get(_VERSION_KEY)
        if version != str(FORMAT_VERSION):
            raise PerDucerError(
                f"{path}: its table format is {version}, and this release reads {FORMAT_VERSION}. "
                "Upgrade PerDucer, or rebuild the file with `dvc repro --force`."
            )
        return pl.read_parquet(path, columns=schema.names())
    except (OSError, pl.exceptions.PolarsError) as error:
        raise PerDucerError(f"{path}: cannot read this table ({error}). Run `dvc repro`.") from error
