"""Simulated readers, driven through HTTP: does the report find a planted effect, and only that?

A reader clicks at a rate of their own, whatever the headline. The planted effect multiplies that rate in the
personal arm. So this tests the assignment, the logging and the statistics, and says nothing about the method.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any

import httpx2
import numpy as np
import uvicorn
from prometheus_client import CollectorRegistry
from tqdm import trange

from benchmarks.harness import report
from benchmarks.rollout import ROOT
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import Document, by_id
from perducer_core.serving.feed import abtest
from perducer_core.serving.feed.access import Access
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.headlines import Feed, Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.feed.worker import Worker
from perducer_core.text.sentences import sentences

ARTICLES = 12


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks abtest", description=__doc__)
    parser.add_argument("--model", type=Path, default=ROOT / "tests/serving/export_v1/model", metavar="DIR")
    parser.add_argument("--tests", type=int, default=100, help="with nothing planted")
    parser.add_argument("--readers", type=int, default=240, help="in each of those")
    parser.add_argument("--effect", type=float, default=0.3, help="planted in one test, of 1,500 readers")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        database, experiment = Database(f"{scratch}/feed.db", create=True), abtest.Experiment()
        feed = Feed(database, Personalizer(options.model, database), experiment, auto_approve=True)
        with listening(feed, Access(None)) as client:
            doc_ids = publish_sample(client, Worker(options.model, database, experiment))
            planted = simulate(client, feed, doc_ids, seed=0, readers=1500, effect=options.effect)
            print(abtest.as_text(planted))
            nulls = [
                verdicts(simulate(client, feed, doc_ids, seed=seed, readers=options.readers, effect=0))
                for seed in trange(1, options.tests + 1, desc="tests")
            ]
    report(
        "abtest",
        planted=verdicts(planted),
        tests=len(nulls),
        claimed=sum(not {"higher", "lower"}.isdisjoint(each) for each in nulls),
        not_judged=sum(not {"too few clicks", "invalid"}.isdisjoint(each) for each in nulls),
    )


def verdicts(found: dict[str, Any]) -> list[str]:
    return [each["verdict"] for each in found["differences"]]


@contextmanager
def listening(feed: Feed, access: Access) -> Iterator[httpx2.Client]:
    """The service's routes, on a free loopback port of this process."""
    server = uvicorn.Server(
        uvicorn.Config(make_app(feed, access, CollectorRegistry()), port=0, log_level="error", lifespan="off")
    )
    (thread := Thread(target=server.run, daemon=True)).start()
    while thread.is_alive() and not server.started:
        time.sleep(0.005)
    port = server.servers[0].sockets[0].getsockname()[1]
    try:
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
            yield client
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


def with_own_variants(document: Document) -> dict[str, Any]:
    """An article whose editor offers the openings of five of its sentences as headlines."""
    openings = [" ".join(each.split()[:10])[:80].strip() for each in sentences(document.body, "en")]
    spaced = openings[:: max(len(openings) // 5, 1)][:5]
    return {"title": document.title, "body": document.body, "variants": spaced}


def publish_sample(client: httpx2.Client, worker: Worker, count: int = ARTICLES) -> list[str]:
    documents = list(by_id(read_corpus(ROOT / "data/raw/sample").documents).items())[:count]
    for doc_id, document in documents:
        client.put(f"/articles/{doc_id}", json=with_own_variants(document)).raise_for_status()
    while worker.step():
        pass
    return [doc_id for doc_id, _ in documents]


def simulate(
    client: httpx2.Client, feed: Feed, doc_ids: list[str], *, seed: int, readers: int, effect: float
) -> dict[str, Any]:
    """One test's report. Readers differ widely in how much they see, and in how readily they click."""
    feed.experiment, random = abtest.Experiment(f"test {seed}"), np.random.default_rng(seed)

    def send(pairs: list[tuple[str, str]]) -> None:
        events = [{"user_id": user_id, "doc_id": doc_id, "action": "click"} for user_id, doc_id in pairs]
        for start in range(0, len(events), 1000):
            client.post("/events", json=events[start : start + 1000]).raise_for_status()

    users, clicks = [f"reader {seed} {number}" for number in range(readers)], []
    send([(user_id, doc_ids[0]) for user_id in users])
    for user_id in users:
        seen, rate = random.permutation(doc_ids[1:])[: random.integers(2, len(doc_ids))], random.beta(1.5, 4)
        for each in client.post("/feed", json={"user_id": user_id, "doc_ids": seen.tolist()}).json():
            if random.random() < rate * (1 + effect * (each["arm"] == abtest.PERSONAL)):
                clicks.append((user_id, each["doc_id"]))
    send(clicks)
    return abtest.report(feed.database, feed.experiment.name, lift=0.05)
