"""Where the stages keep their files, and how they start."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from perducer_core import tables
from perducer_core.errors import plain_errors
from perducer_core.graph.documents import Document, by_id
from perducer_core.settings import Settings, load_settings

RAW = Path("data/raw")
ARTIFACTS = Path("data/artifacts")
RESULTS = Path("data/results")

TASK = ARTIFACTS / "uig/task.json"
DOCUMENTS = ARTIFACTS / "uig/documents.parquet"
TRAJECTORIES = ARTIFACTS / "uig/trajectories.parquet"
HISTORIES = ARTIFACTS / "uig/histories.parquet"
QUERIES = ARTIFACTS / "uig/queries.parquet"
AUGMENTED = ARTIFACTS / "augmented.parquet"
SEEDS = ARTIFACTS / "seeds"
VOCABULARY = ARTIFACTS / "vocabulary/phrases.parquet"
GOLD_PHRASES = ARTIFACTS / "vocabulary/gold.parquet"
KEPT_WORDS = ARTIFACTS / "vocabulary/kept_words.parquet"
MODEL = ARTIFACTS / "model"
KEYPHRASES = ARTIFACTS / "keyphrases.parquet"
DRIVERS = ARTIFACTS / "drivers.parquet"
SUMMARIES = ARTIFACTS / "summaries"


def run(stage: Callable[[Settings], None]) -> None:
    with plain_errors():
        stage(load_settings(Path("params.yaml")))


def read_documents() -> dict[str, Document]:
    return by_id(tables.read_table(DOCUMENTS, tables.DOCUMENTS))


def read_queries(split: str) -> pl.DataFrame:
    return tables.read_table(QUERIES, tables.QUERIES).filter(split=split)
