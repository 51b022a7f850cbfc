"""Where the stages keep their files, and how they start."""

import sys
from collections.abc import Callable
from pathlib import Path

import polars as pl

from perducer_core import distributed, tables
from perducer_core.errors import plain_errors
from perducer_core.graph.documents import Document, by_id
from perducer_core.settings import Settings, load_settings
from stages import launch

RAW = Path("data/raw")
OUTSIDE = RAW / "outside"
PROMPTS = Path("prompts")
ARTIFACTS = Path("data/artifacts")
RESULTS = Path("data/results")

TASK = ARTIFACTS / "uig/task.json"
DOCUMENTS = ARTIFACTS / "uig/documents.parquet"
TRAJECTORIES = ARTIFACTS / "uig/trajectories.parquet"
HISTORIES = ARTIFACTS / "uig/histories.parquet"
QUERIES = ARTIFACTS / "uig/queries.parquet"
IMPRESSIONS = ARTIFACTS / "uig/impressions.parquet"
SLATES = ARTIFACTS / "uig/slates.parquet"
AUGMENTED = ARTIFACTS / "augmented.parquet"
REFERENCES = ARTIFACTS / "references.parquet"
SEEDS = ARTIFACTS / "seeds"
VOCABULARY = ARTIFACTS / "vocabulary/phrases.parquet"
GOLD_PHRASES = ARTIFACTS / "vocabulary/gold.parquet"
KEPT_WORDS = ARTIFACTS / "vocabulary/kept_words.parquet"
MODEL = ARTIFACTS / "model"
KEYPHRASES = ARTIFACTS / "keyphrases.parquet"
DRIVERS = ARTIFACTS / "drivers.parquet"
APPEAL = ARTIFACTS / "appeal.parquet"
VARIANTS = ARTIFACTS / "variants.parquet"
SUMMARIES = ARTIFACTS / "summaries"

_DISTRIBUTED_STAGES = ("seed", "train", "write_variants", "generate")


def run(stage: Callable[[Settings], None]) -> None:
    """Run the stage that this process was started for, in as many processes as the parameters ask."""
    with plain_errors():
        launch.end_with_parent()
        settings = load_settings(Path("params.yaml"))
        name, layout = Path(sys.argv[0]).stem, settings.distributed
        if name not in _DISTRIBUTED_STAGES:
            stage(settings)
        elif launch.is_rank():
            with launch.process_group():
                parameters = settings.model_dump(mode="json", exclude={"distributed"})
                distributed.agree("the stage or its parameters", name, sys.argv[1:], parameters)
                stage(settings)
        elif layout.processes * layout.machines > 1:
            launch.launch(layout)
        else:
            stage(settings)


def read_documents() -> dict[str, Document]:
    return by_id(tables.read_table(DOCUMENTS, tables.DOCUMENTS))


def read_queries(split: str) -> pl.DataFrame:
    queries = tables.read_table(QUERIES, tables.QUERIES).filter(split=split)
    if not REFERENCES.exists():  # The first release kept them in the queries table.
        return queries
    return queries.update(tables.read_table(REFERENCES, tables.REFERENCES), on="query_id")
