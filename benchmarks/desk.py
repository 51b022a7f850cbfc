"""The time that the editors' desk takes over each page, with many articles and a long test behind it.

The articles are the sample's, again and again. Each has four headlines that wait, four drafts that failed and
two highlights. The pages are made in this process, so no network or browser is timed.
"""

import argparse
import secrets
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import sqlalchemy as sa
from prometheus_client import CollectorRegistry
from starlette.testclient import TestClient
from tqdm import tqdm

from benchmarks.harness import report, require, timed
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import by_id
from perducer_core.serving.feed import decisions, search
from perducer_core.serving.feed.abtest import ARMS
from perducer_core.serving.feed.access import Access
from perducer_core.serving.feed.articles import DAY
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.options import Options
from perducer_core.serving.feed.order import SHOWN, tally
from perducer_core.serving.feed.pages import Pages
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.feed.schema import ARTICLES, EVENTS, EXPOSURES, HIGHLIGHT, VARIANTS
from perducer_core.serving.untrained import untrained_export

_SAMPLE = Path(__file__).parents[1] / "data/raw/sample"
_STATUSES = ["pending"] * 4 + ["rejected"] * 4 + ["approved"] * 2
_EACH, _CLICKED, _TRIES = (
    50,
    0.1,
    9,
)  # exposures of a reader, the share of those clicked, and timings of a page


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks desk", description=__doc__)
    parser.add_argument("--articles", type=int, default=10_000)
    parser.add_argument("--readers", type=int, default=10_000)
    parser.add_argument("--database", help="an empty one; by default, a new SQLite file")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        database = Database(url := options.database or f"{folder}/desk.db", create=True)
        with database.write() as connection:
            _add_articles(connection, options.articles)
            _add_readers(database, connection, options.readers, options.articles)
            if connection.dialect.name == "postgresql":  # It would do so itself within a minute.
                connection.exec_driver_sql("ANALYZE")
        pages, token = (
            Pages(database, Personalizer(untrained_export("en"), database), Options(url)),
            secrets.token_hex(),
        )
        app = make_app(pages, Access(database, api=token, editor=secrets.token_hex()), CollectorRegistry())
        report("desk", **_measure(TestClient(app, headers={"Authorization": f"Bearer {token}"}), database))


def _add_articles(connection: sa.Connection, count: int) -> None:
    documents = list(by_id(read_corpus(_SAMPLE).documents).values())
    for number in tqdm(range(count), desc="articles"):
        (title, body, _), doc_id = documents[number % len(documents)], str(number)
        article = {"doc_id": doc_id, "title": title, "body": body * 3, "published": time.time() - 60 * number}
        connection.execute(ARTICLES.insert(), article | {"written": True, "wanted": time.time()})
        variants = [
            {"doc_id": doc_id, "status": status, "headline": body[40 * at :][:70], "evidence": body[:200]}
            | {"angle": HIGHLIGHT if status == "approved" else "a cue"}
            | {"rejected": "unsupported" if status == "rejected" else None}
            for at, status in enumerate(_STATUSES)
        ]
        connection.execute(VARIANTS.insert(), variants)
        search.index(connection, doc_id)


def _add_readers(database: Database, connection: sa.Connection, count: int, articles: int) -> None:
    random, now = np.random.default_rng(0), time.time()
    for reader in tqdm(range(count), desc="readers"):
        met = [
            {"user_id": f"reader {reader}", "doc_id": str(each), "time": now - 28 * DAY * random.random()}
            for each in random.choice(articles, min(_EACH, articles), replace=False)
        ]
        test = {"experiment": "default", "arm": ARMS[reader % len(ARMS)], "variant_id": 0, "eligible": True}
        connection.execute(EXPOSURES.insert(), [each | test for each in met])
        if clicks := [
            x | {"action": "click", "received": x["time"]} for x in met if random.random() < _CLICKED
        ]:
            connection.execute(EVENTS.insert(), clicks)
    tally(database, connection, [(now, str(each), SHOWN) for each in random.integers(articles, size=count)])


def _measure(client: TestClient, database: Database) -> dict[str, float]:
    def get(address: str) -> None:
        require(client.get(address).is_success, f"{address} failed")

    def approve(variant: sa.Row) -> None:
        form = {"action": "approve", "variant_id": variant.variant_id, "seen": decisions.state(variant, 1)}
        require(client.post(f"/story?id={variant.doc_id}", data=form).is_success, "a decision failed")

    pages = {"queue": "/review", "page_100": "/review?page=100", "search": "/review?search=city+coun"}
    times = {name: [timed(partial(get, each)).seconds for _ in range(_TRIES)] for name, each in pages.items()}
    waiting = database.rows(sa.select(VARIANTS).filter_by(status="pending").limit(_TRIES))
    times["decision"] = [timed(partial(approve, each)).seconds for each in waiting]
    times["results"] = [
        timed(partial(get, "/results")).seconds
    ]  # A second look would be given the same count.
    return {f"{name}_ms": 1000 * median(each) for name, each in times.items()}
