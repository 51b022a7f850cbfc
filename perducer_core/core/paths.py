"""Where a project keeps its files, relative to its top folder, and where a user's machine keeps the rest."""

import os
from pathlib import Path

PARAMS = Path("params.yaml")
PROMPTS = Path("prompts")
RAW = Path("data/raw")
OUTSIDE = RAW / "outside"
ARTIFACTS = Path("data/artifacts")
RESULTS = Path("data/results")

STAMPS = ARTIFACTS / "code"
TASK = ARTIFACTS / "uig/task.json"
DOCUMENTS = ARTIFACTS / "uig/documents.parquet"
TRAJECTORIES = ARTIFACTS / "uig/trajectories.parquet"
HISTORIES = ARTIFACTS / "uig/histories.parquet"
QUERIES = ARTIFACTS / "uig/queries.parquet"
QUESTIONS = ARTIFACTS / "uig/questions.parquet"
CLICK_TEST = ARTIFACTS / "uig/impressions.parquet"
SLATES = ARTIFACTS / "uig/slates.parquet"
PAST_IMPRESSIONS = ARTIFACTS / "uig/past_impressions.parquet"
AUGMENTED = ARTIFACTS / "augmented.parquet"
REFERENCES = ARTIFACTS / "references.parquet"
EMBEDDINGS = ARTIFACTS / "seeds"
VOCABULARY = ARTIFACTS / "vocabulary/phrases.parquet"
GOLD_PHRASES = ARTIFACTS / "vocabulary/gold.parquet"
KEPT_WORDS = ARTIFACTS / "vocabulary/kept_words.parquet"
MODEL = ARTIFACTS / "model"
KEYPHRASES = ARTIFACTS / "keyphrases.parquet"
SWAPPED_KEYPHRASES = ARTIFACTS / "swapped_keyphrases.parquet"
ATTRIBUTIONS = ARTIFACTS / "drivers.parquet"
CLICK_SCORES = ARTIFACTS / "appeal.parquet"
VARIANTS = ARTIFACTS / "variants.parquet"
VARIANT_COSTS = ARTIFACTS / "variant_costs.parquet"
SUMMARIES = ARTIFACTS / "summaries"


def model_folder(fold: int) -> Path:
    return MODEL / f"fold-{fold}"


def cache_folder() -> Path:
    """For finished work, which all projects share."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("PERDUCER_CACHE") or user_cache_dir("perducer"))


def resource_folder() -> Path:
    """For what pip cannot install: the tagger and WordNet."""
    from platformdirs import user_data_dir

    return Path(os.environ.get("PERDUCER_RESOURCES") or user_data_dir("perducer"))
