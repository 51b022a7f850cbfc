"""The time that `perducer serve` takes over the top 20 of its live articles, idle and while it writes.

Every reader is in the personal arm, and has 5 to 200 events. Requests come as a Poisson process, are sent
whether or not earlier ones are answered, and are timed from when they were due. One in four is followed by
a click. With --variants, each article also has five editor's headlines to choose among.

Some pages are then compared with a ranking of every live article from the reader's whole history, which
uses no stored embedding or state. Last, articles of about 600 words arrive while headlines are waiting.
"""

import argparse
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx2
import numpy as np
import sqlalchemy as sa
from tqdm import tqdm

from benchmarks.harness import report, require
from perducer_core.core.parallel import usable_cores
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.order import Weights, evidence, reader_scores
from perducer_core.model.network import Network
from perducer_core.serving.engine import Engine
from perducer_core.serving.feed.abtest import PERSONAL
from perducer_core.serving.feed.articles import DAY, put_article
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.options import Options
from perducer_core.serving.feed.order import Candidates, Subjects, arrange, recent_counts
from perducer_core.serving.feed.readers import NewEvent, add_events
from perducer_core.serving.feed.schema import ARTICLES, EMBEDDINGS, EVENTS, PREPARED, READERS, VARIANTS
from perducer_core.serving.feed.worker import Worker
from perducer_core.serving.manifest import NETWORK, Manifest
from perducer_core.text.sentences import sentences

FEED, RATE, COMPARED, ARRIVING = 20, 30, 50, 10


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks serve", description=__doc__)
    parser.add_argument("--model", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--texts", type=Path, required=True, metavar="FOLDER", help="of .txt files, title first"
    )
    parser.add_argument("--database", metavar="URL", help="if not a temporary one; it is filled if empty")
    parser.add_argument("--articles", type=int, default=500)
    parser.add_argument("--readers", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=60, help="of each measurement")
    parser.add_argument("--variants", action="store_true")
    options = parser.parse_args(arguments)
    paths = sorted(options.texts.rglob("*.txt"), key=lambda path: (path.name, path))
    documents = [Document(*path.read_text("utf-8", "replace").strip().split("\n", 1)) for path in paths]
    require(len(documents) >= options.articles + 100, "--texts needs 100 files more than --articles")
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        url = options.database or f"{scratch}/feed.db"
        _fill(database := Database(url, create=True), options, documents[: options.articles], random)
        flags = ["--model", str(options.model), "--database", url, "--port", "0", "--arm", PERSONAL]
        command = [str(Path(sys.executable).with_name("perducer")), "serve", *flags]
        command += ["--auto-approve"] * options.variants
        tokens = {name: secrets.token_hex() for name in ("PERDUCER_TOKEN", "PERDUCER_EDITOR_TOKEN")}
        headers = {"Authorization": f"Bearer {tokens['PERDUCER_TOKEN']}"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | tokens) as server:
            try:
                assert server.stdout is not None
                (address,) = re.findall(r"at (http://[\d.:]+)", server.stdout.readline())
                with httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=60) as client:
                    figures = _measure(client, database, options, documents[options.articles :], random)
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
        published = time.time() - 2 * DAY * random.random()
        put_article(database, str(number), **with_own_variants(document), published=published)
    with database.write() as connection:
        connection.execute(ARTICLES.update().values(written=True))
        connection.execute(VARIANTS.update().values(unchecked=False))
    worker = Worker(options.model, database, Options(database.name, arm=PERSONAL))
    for _ in tqdm(iter(worker.step, False), desc="articles", unit="batch"):
        pass
    stored = database.scalar(sa.select(sa.func.count()).select_from(READERS))
    for user in range(stored, options.readers):
        read = random.integers(len(documents), size=round(5 * 40 ** random.random()))
        actions = random.choice(["click", "skip"], len(read), p=[0.7, 0.3]).tolist()
        events = [NewEvent(str(user), str(each), action) for each, action in zip(read, actions, strict=True)]
        add_events(database, events)
    for _ in tqdm(iter(worker.step, False), desc="readers", unit="batch"):
        pass


def _measure(
    client: httpx2.Client,
    database: Database,
    options: argparse.Namespace,
    unseen: list[Document],
    random: np.random.Generator,
) -> dict[str, float]:
    def page(user_id: str) -> list[dict[str, Any]]:
        return client.post("/feed", json={"user_id": user_id, "top": FEED}).raise_for_status().json()

    def ask(due: float, user_id: str, place: int) -> float:
        require(len(items := page(user_id)) == FEED, "a feed is short")
        taken = time.perf_counter() - due
        if place < FEED:
            click = {"user_id": user_id, "doc_id": items[place]["doc_id"], "action": "click"}
            client.post("/events", json=[click]).raise_for_status()
        return 1000 * taken

    def load(name: str, seconds: int) -> dict[str, float]:
        asked = []
        with ThreadPoolExecutor(32) as pool:
            for due in time.perf_counter() + random.exponential(1 / RATE, RATE * seconds).cumsum():
                time.sleep(max(due - time.perf_counter(), 0))
                user_id, place = str(random.integers(options.readers)), int(random.integers(4 * FEED))
                asked.append(pool.submit(ask, due, user_id, place))
        median, slowest = np.percentile([each.result() for each in asked], [50, 99])
        return {f"{name}_median_ms": median, f"{name}_p99_ms": slowest}

    def figure(pattern: str) -> float:
        return sum(map(float, re.findall(rf"^perducer_{pattern} (\S+)$", client.get("/metrics").text, re.M)))

    def put(document: Document, **more: object) -> str:
        """No cache has seen a body with this ending."""
        body = f"{document.body}\n\nIts reference is {secrets.token_hex(4)}."
        article = {"title": document.title, "body": body, **more}
        client.put(f"/articles/{(doc_id := f'new-{secrets.token_hex(4)}')}", json=article).raise_for_status()
        return doc_id

    load("start", 30)  # The workers are starting, and no article is in memory.
    figures = load("idle", options.seconds)
    figures["agreement"] = _agreement(page, database, options)
    random.shuffle(unseen)
    waiting = [put(each, published="2020-01-01T00:00:00Z") for each in unseen[:100]]  # They are not live.
    before = figure("articles_waiting")
    figures |= load("preparing", options.seconds // 2)
    while any(_stored_bytes(database, doc_id) is None for doc_id in waiting):
        time.sleep(1)
    figures |= load("writing", options.seconds)
    require(not figure(r'headlines_total\{.*"(?:fault|new_reader|small_pool)"\}'), "a feed was not ranked")

    seconds, sizes = [], []
    for document in [each for each in unseen[100:] if 570 <= len(each.body.split()) <= 650][:ARRIVING]:
        began = time.perf_counter()
        waiting.append(doc_id := put(document))
        while not any(each["doc_id"] == doc_id and each["lead"] for each in page("0")):
            require(time.perf_counter() < began + 60, "a new article is not on the page, with its lead")
            time.sleep(0.1)
        seconds.append(time.perf_counter() - began)
        sizes.append(_stored_bytes(database, doc_id) or 0)
    require((after := figure("articles_waiting")) > len(seconds), "the worker ran out of articles to write")
    for doc_id in waiting:
        client.delete(f"/articles/{doc_id}").raise_for_status()
    figures |= {"articles_written": before + len(seconds) - after, "most_kilobytes": max(sizes) / 1000}
    return figures | {"arrival_median_s": float(np.median(seconds)), "arrival_longest_s": max(seconds)}


def _stored_bytes(database: Database, doc_id: str) -> int | None:
    """In all of its rows. None until it is prepared."""
    tables = PREPARED, EMBEDDINGS, ARTICLES, VARIANTS
    rows = [database.rows(sa.select(table).filter_by(doc_id=doc_id)) for table in tables]
    values = (value for own in rows for row in own for value in row)
    return sum(len(x if isinstance(x, bytes) else str(x).encode()) for x in values) if rows[0] else None


def _agreement(
    page: Callable[[str], list[dict[str, Any]]], database: Database, options: argparse.Namespace
) -> float:
    engine = Engine(options.model, Manifest.read(options.model))
    network, stored = Network.load(options.model / NETWORK), database.rows(sa.select(ARTICLES))
    documents = {row.doc_id: Document(row.title, row.body) for row in stored}
    live = [row for row in stored if not row.withdrawn]
    doc_ids, published = np.array([row.doc_id for row in live]), np.array([row.published for row in live])
    texts, weights = engine.texts(documents), Weights.load(options.model / NETWORK)
    meanings, shares = np.stack([texts.article(each).centre for each in doc_ids]), []
    for user_id in map(str, range(COMPARED)):
        own = sa.select(*EVENTS.c["action", "doc_id"]).filter_by(user_id=user_id).order_by("time", "number")
        events = [Event(*row) for row in database.rows(own)]
        with database.read() as connection:
            counts = recent_counts(connection, doc_ids.tolist())
        served = {each["doc_id"] for each in page(user_id)}
        engine.observe(state := engine.new_reader(), events, documents)
        shown, clicked = np.array([counts.get(each, (0, 0)) for each in doc_ids]).T
        scores = evidence(shown, clicked, time.time() - published, reader_scores(network, state, meanings))
        unread = ~np.isin(doc_ids, [each.doc_id for each in events if each.action == "click"])
        places = {doc_id: place for place, doc_id in enumerate(doc_ids)}
        found = Candidates(places, published, shown, clicked, Subjects(meanings))
        expected = arrange(found, scores @ weights, offered=unread, top=FEED)
        shares.append(len(served.intersection(expected)) / FEED)
    return float(np.mean(shares))
