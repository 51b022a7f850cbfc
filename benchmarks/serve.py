"""The time that `perducer serve` takes over feeds of 20, while idle and while it writes variants.

Requests are sent whether or not earlier ones are answered, and are timed from when they were due. They
come evenly, and then in bursts, as a Poisson process at the same rate.

Each is for a random reader and 20 random articles, and one in four is followed by a click. Readers have 5 to
200 events. The stored articles have five editor's variants each, since writing theirs would take hours.
"""

import argparse
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
from tqdm import tqdm

from benchmarks.harness import report, require
from perducer_core.graph.documents import Document
from perducer_core.runtime.parallel import usable_cores
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.analysis import PERSONAL
from perducer_core.serving.feed.articles import put_article
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.readers import NewEvent, add_events
from perducer_core.serving.feed.schema import ARTICLES
from perducer_core.serving.feed.worker import Worker
from perducer_core.text.sentences import sentences

FEED, RATE = 20, 30


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks serve", description=__doc__)
    parser.add_argument("--model", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--texts", type=Path, required=True, metavar="FOLDER", help="of .txt files, title first"
    )
    parser.add_argument("--database", metavar="URL", help="an empty one, if not a temporary SQLite file")
    parser.add_argument("--articles", type=int, default=1000)
    parser.add_argument("--readers", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=30, help="of each measurement")
    parser.add_argument("--personal", action="store_true", help="rank for every reader, and not for a third")
    options = parser.parse_args(arguments)
    paths = sorted(options.texts.rglob("*.txt"), key=lambda path: (path.name, path))
    documents = [Document(*path.read_text("utf-8", "replace").strip().split("\n", 1)) for path in paths]
    require(len(documents) >= options.articles + 100, "--texts needs 100 files more than --articles")
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        url = options.database or f"{scratch}/feed.db"
        _fill(Database(url, create=True), options, documents[: options.articles], random)
        flags = ["--model", str(options.model), "--database", url, "--port", "0", "--auto-approve"]
        command = [str(Path(sys.executable).with_name("perducer")), "serve", *flags]
        command += ["--arm", PERSONAL] * options.personal
        tokens = {name: secrets.token_hex() for name in ("PERDUCER_TOKEN", "PERDUCER_EDITOR_TOKEN")}
        headers = {"Authorization": f"Bearer {tokens['PERDUCER_TOKEN']}"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | tokens) as server:
            try:
                assert server.stdout is not None
                (address,) = re.findall(r"at (http://[\d.:]+)", server.stdout.readline())
                with httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=60) as client:
                    figures = _measure(client, options, documents[options.articles :], random)
            finally:
                server.terminate()
    words = sum(len(each.body.split()) for each in documents[: options.articles]) // options.articles
    report("serve", cores=usable_cores(), words=words, **figures)


def with_own_variants(document: Document) -> dict[str, Any]:
    """An article whose editor offers the openings of five of its sentences as headlines."""
    openings = [" ".join(each.split()[:10])[:80].strip() for each in sentences(document.body, "en")]
    spaced = openings[:: max(len(openings) // 5, 1)][:5]
    return {"title": document.title, "body": document.body, "variants": spaced}


def _fill(
    database: Database, options: argparse.Namespace, documents: list[Document], random: np.random.Generator
) -> None:
    for number, document in enumerate(documents):
        put_article(database, str(number), **with_own_variants(document))
    with database.write() as connection:
        connection.execute(ARTICLES.update().values(written=True))
    worker = Worker(options.model, database, Experiment(only=PERSONAL if options.personal else None))
    for _ in tqdm(iter(worker.step, False), desc="articles", unit="batch"):
        pass
    for user in range(options.readers):
        read = random.integers(len(documents), size=round(5 * 40 ** random.random()))
        actions = random.choice(["click", "skip"], len(read), p=[0.7, 0.3]).tolist()
        add_events(
            database,
            [NewEvent(str(user), str(each), action) for each, action in zip(read, actions, strict=True)],
        )
    for _ in tqdm(iter(worker.step, False), desc="readers", unit="batch"):
        pass


def _measure(
    client: httpx2.Client, options: argparse.Namespace, unseen: list[Document], random: np.random.Generator
) -> dict[str, float]:
    def ask(due: float, user_id: str, doc_ids: list[str], clicks: bool) -> float:
        answer = client.post("/feed", json={"user_id": user_id, "doc_ids": doc_ids})
        taken = time.perf_counter() - due
        require(len(answer.raise_for_status().json()) == FEED, "a feed is short")
        if clicks:
            click = {"user_id": user_id, "doc_id": doc_ids[0], "action": "click"}
            client.post("/events", json=[click]).raise_for_status()
        return 1000 * taken

    def load(seconds: int, *, bursts: bool = False) -> list[float]:
        asked = []
        gaps = random.exponential(1 / RATE, RATE * seconds) if bursts else np.full(RATE * seconds, 1 / RATE)
        with ThreadPoolExecutor(32) as pool:
            for due in time.perf_counter() + gaps.cumsum():
                user_id, doc_ids = (
                    random.integers(options.readers),
                    random.permutation(options.articles)[:FEED],
                )
                time.sleep(max(due - time.perf_counter(), 0))
                asked.append(
                    pool.submit(ask, due, str(user_id), [*map(str, doc_ids)], random.random() < 0.25)
                )
        return np.percentile([each.result() for each in asked], [50, 99]).tolist()

    def figure(pattern: str) -> float:
        return sum(map(float, re.findall(rf"^perducer_{pattern} (\S+)$", client.get("/metrics").text, re.M)))

    load(10)  # The worker is starting, and no article is in memory.
    idle = {"even": load(options.seconds), "bursts": load(options.seconds, bursts=True)}
    for number, (title, body, _) in enumerate(unseen[:100]):  # No cache has seen a body with this ending.
        article = {"title": title, "body": f"{body}\n\nIt was updated at {time.strftime('%H:%M:%S')}."}
        client.put(f"/articles/new {number}", json=article).raise_for_status()
    while figure("articles_waiting") == 100:
        time.sleep(0.5)
    before = figure("articles_waiting")
    busy = {"writing_even": load(options.seconds), "writing_bursts": load(options.seconds, bursts=True)}
    after = figure("articles_waiting")
    require(after > 0, "the worker ran out of articles to write")
    require(
        not figure(r'headlines_total\{.*"(?:fault|not_ready|new_reader|small_pool)"\}'),
        "some feeds were not ranked",
    )
    figures = {"articles_written": before - after}
    for name, (median, slowest) in (idle | busy).items():
        figures |= {f"{name}_median_ms": median, f"{name}_p99_ms": slowest}
    return figures
