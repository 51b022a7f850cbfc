import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from benchmarks.abtest import listening
from benchmarks.rollout import random_model
from perducer_core.core.settings import SummarizerSettings
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import by_id
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.access import Access
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.headlines import Feed, Personalizer
from perducer_core.serving.feed.worker import Worker

ROOT = Path(__file__).parents[3]
RELEASED = ROOT / "tests/serving/export_v1/model"  # It writes no variants, so its tests are quick.


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def postgres_server(free_port):
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL's initdb is not installed")
    account, port = ("nobody" if os.geteuid() == 0 else None), free_port()  # It refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if account:
            shutil.chown(folder, account)

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=account, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-h 127.0.0.1 -p {port} -k {folder}")
        yield f"postgresql://tester@127.0.0.1:{port}"
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def postgres(postgres_server):
    with psycopg.connect(f"{postgres_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {(name := f'test_{uuid.uuid4().hex}')}")
    return f"{postgres_server}/{name}"


@pytest.fixture
def sqlite(tmp_path):
    return str(tmp_path / "feed.db")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def documents():
    return list(by_id(read_corpus(ROOT / "data/raw/sample").documents).values())


@pytest.fixture(scope="session")
def exported(tmp_path_factory, shared_cache, documents, params):
    """Today's network with random weights, and the smallest writer."""
    tiny = SummarizerSettings(backend="seq2seq", model="google/flan-t5-small")
    settings = params.model_copy(update={"summarizer": "tiny", "summarizers": {"tiny": tiny}})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERDUCER_CACHE", str(shared_cache))
        random_model(documents, settings, folder := tmp_path_factory.mktemp("exported"), width=16)
    return folder / "model"


@pytest.fixture
def start(sqlite):
    """Serve from this process. Its worker works only when `finish` is called."""
    with ExitStack() as stack:

        def serve(url=sqlite, *, model=RELEASED, arm=None, auto_approve=False, token=None):
            database, experiment = Database(url, create=True), Experiment(only=arm)
            stack.callback(database.close)
            feed = Feed(database, Personalizer(model, database), experiment, auto_approve=auto_approve)
            client = stack.enter_context(listening(feed, Access(token)))
            worker = Worker(model, database, experiment)

            def call(method, path, body=None):
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                return client.request(method, path, json=body, headers=headers).raise_for_status().json()

            def click(user_id, *doc_ids, **more):
                events = [{"user_id": user_id, "doc_id": each, "action": "click", **more} for each in doc_ids]
                return call("POST", "/events", events)

            return SimpleNamespace(
                client=client,
                feed=feed,
                worker=worker,
                database=database,
                call=call,
                click=click,
                finish=lambda: list(iter(worker.step, False)),
                put=lambda doc_id, article, **more: call("PUT", f"/articles/{doc_id}", article | more),
                variants=lambda doc_id: {
                    x["headline"]: x for x in call("GET", f"/articles/{doc_id}")["variants"]
                },
                decide=lambda variant, status, **more: call(
                    "PUT", f"/variants/{variant['variant_id']}", {"status": status, **more}
                ),
                ask=lambda user_id, *doc_ids: call("POST", "/feed", {"user_id": user_id, "doc_ids": doc_ids}),
            )

        yield serve


@pytest.fixture
def mill():
    return {
        "title": "Mill to close",
        "body": "The Harwick mill will close in May. Some 120 workers lose their jobs. Otters live there.",
        "variants": ["120 workers lose their jobs", "Otters in the pond"],
    }
