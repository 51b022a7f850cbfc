"""The verdict on simulated logs of clicks, in which the truth is known."""

import json
import shutil
from datetime import datetime, timedelta
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from perducer_core.core import paths
from perducer_core.core.settings import load_settings
from perducer_core.core.tables import CLICK_SCORES, read_table
from perducer_core.evaluation.metrics.clicks import click_figures
from perducer_core.evaluation.report.verdict import verdict

pytestmark = pytest.mark.models

ROOT = Path(__file__).parent.parent
READERS, DAYS, SHOWN = 160, 10, 10


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, empty_cache, shared_cache):
    monkeypatch.setenv("PERDUCER_CACHE", str(shared_cache))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "prompts", "prompts")


def simulate(*, appeal, taste):
    """Each day has its own articles, and a reader opens one of those shown. The last readers are new."""
    news = pl.read_csv(ROOT / "data/raw/sample/news.tsv", separator="\t").select(
        doc_id="News ID",
        title="Headline",
        body=pl.format("On {}: {}", "Category", "Headline"),
        category="Category",
    )
    rng = np.random.default_rng(0)
    news = news[rng.permutation(news.height)]
    ids, categories = news["doc_id"].to_numpy(), news["category"].to_numpy()
    pull, liked = appeal * rng.normal(size=news.height), rng.choice(np.unique(categories), READERS)
    events = []
    for day, today in enumerate(np.array_split(np.arange(news.height), DAYS)):
        for reader in range(READERS - 3 * (day < DAYS - 1)):
            shown = rng.choice(today, SHOWN, replace=False)
            wish = pull[shown] + taste * (categories[shown] == liked[reader]) + rng.gumbel(size=SHOWN)
            time = datetime(2024, 5, 1) + timedelta(days=day + rng.random() / 2)
            actions = np.where(wish == wish.max(), "click", "skip")
            events += [
                (f"u{reader}", ids[x], str(action), time) for x, action in zip(shown, actions, strict=True)
            ]
    (folder := paths.RAW / "log").mkdir(parents=True)
    news.write_parquet(folder / "documents.parquet")
    table = pl.DataFrame(events, ["user_id", "doc_id", "action", "time"], orient="row")
    table.write_parquet(folder / "events.parquet")


def judged(**dataset):
    """Titles are visible, so that a new reader's user node is one that no trajectory opens with."""
    datasets = {"log": {"max_test_queries": 4, "max_validation_queries": 4, **dataset}}
    settings = load_settings(
        ROOT / "params.yaml", dataset="log", datasets=datasets, seeding="sbert", title="visible"
    )
    for stage in ("build_uig", "augment", "seed", "build_vocab", "train", "infer_keyphrases"):
        import_module(f"stages.{stage}").main(settings)
    figures, _ = click_figures(read_table(paths.CLICK_SCORES, CLICK_SCORES), seed=0)
    print(json.dumps(figures))
    return verdict({"clicks": figures})


def test_on_a_log_that_only_popularity_drives_the_verdict_is_no():
    simulate(appeal=1.5, taste=0)
    headline, (_, popularity, *_) = judged()
    assert headline.startswith("No") and popularity.answer == "no"


def test_with_a_planted_taste_it_is_yes():
    simulate(appeal=0.3, taste=4)
    assert judged().headline.startswith("Yes")


def test_with_that_logs_readers_shuffled_it_is_no():
    simulate(appeal=0.3, taste=4)
    headline, findings = judged(permute_readers=True)
    assert headline.startswith("No") and "yes" not in [each.answer for each in findings[:2]]
