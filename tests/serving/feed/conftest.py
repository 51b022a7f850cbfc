import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import httpx2
import psycopg
import pytest
import sqlalchemy as sa
import uvicorn
from playwright.sync_api import sync_playwright
from prometheus_client import CollectorRegistry

from benchmarks.rollout import random_model
from benchmarks.serve import with_own_variants
from perducer_core.core.settings import SummarizerSettings
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import by_id
from perducer_core.serving.feed import access, monitoring
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.pages import Feed
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.feed.schema import VARIANTS
from perducer_core.serving.feed.worker import Worker
from perducer_core.serving.untrained import untrained_export
from tests import processes

ROOT = Path(__file__).parents[3]
RELEASED = ROOT / "tests/serving/export_v1/model"  # It writes no variants, so its tests are quick.
TOKEN, EDITOR_TOKEN = "a secret for the callers", "a secret for the editors"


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
def untrained():
    return untrained_export("en")


def client_of(address, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=60)


@contextmanager
def listening(app):
    """The address of a free loopback port, on which this process serves the app."""
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="error", lifespan="off"))
    (thread := Thread(target=server.run, daemon=True)).start()
    while thread.is_alive() and not server.started:
        time.sleep(0.005)
    try:
        yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


@pytest.fixture
def start(sqlite, documents, monkeypatch):
    """Serve from this process. Its worker works only when `finish` is called.

    With `first`, every reader with events gets an article's first variant that may be shown.
    """
    monkeypatch.setattr(access, "GUESS_SECONDS", 0)
    monkeypatch.setattr(monitoring, "FRESH_SECONDS", 0)
    with ExitStack() as stack:

        def serve(
            url=sqlite,
            *,
            model=RELEASED,
            arm=None,
            auto_approve=False,
            first=False,
            editor=EDITOR_TOKEN,
            **test,
        ):
            database, experiment = (
                Database(url, create=True),
                Experiment(only="personal" if first else arm, **test),
            )
            stack.callback(database.close)
            feed = Feed(database, Personalizer(model, database), experiment, auto_approve=auto_approve)
            if first:
                feed.personalizer._best = lambda article, *_: article.variants[0]
            app = make_app(feed, access.Access(database, api=TOKEN, editor=editor), CollectorRegistry())
            address = stack.enter_context(listening(app))
            client, stranger = (stack.enter_context(client_of(address, each)) for each in (TOKEN, None))
            worker = Worker(model, database, experiment)

            def call(method, path, body=None):
                return client.request(method, path, json=body).raise_for_status().json()

            def click(user_id, *doc_ids, **more):
                events = [{"user_id": user_id, "doc_id": each, "action": "click", **more} for each in doc_ids]
                return call("POST", "/events", events)

            def publish(count):
                """Articles of the sample, on many subjects, each with an editor's own variants."""
                for number, document in enumerate(documents[:: len(documents) // count][:count]):
                    call("PUT", f"/articles/{number}", with_own_variants(document))
                finish(check=False)
                return list(map(str, range(count)))

            def finish(*, check=True):
                """The check takes a second for each of an editor's variants."""
                if not check:
                    change(VARIANTS.update().values(unchecked=False))
                return list(iter(worker.step, False))

            def rows(table):
                with database.read() as connection:
                    return connection.execute(sa.select(table)).all()

            def change(statement):
                with database.write() as connection:
                    connection.execute(statement)

            return SimpleNamespace(
                address=address,
                token=TOKEN,
                editor_token=editor,
                client=client,
                stranger=stranger,
                feed=feed,
                worker=worker,
                database=database,
                call=call,
                click=click,
                publish=publish,
                rows=rows,
                change=change,
                finish=finish,
                put=lambda doc_id, article, **more: call("PUT", f"/articles/{doc_id}", article | more),
                variants=lambda doc_id: {
                    x["headline"]: x for x in call("GET", f"/articles/{doc_id}")["variants"]
                },
                decide=lambda variant, status, **more: call(
                    "PUT", f"/variants/{variant['variant_id']}", {"status": status, **more}
                ),
                ask=lambda user_id, *doc_ids: call("POST", "/feed", {"user_id": user_id, "doc_ids": doc_ids}),
                top=lambda user_id, top=10, **more: call(
                    "POST", "/feed", {"user_id": user_id, "top": top, **more}
                ),
            )

        yield serve


@pytest.fixture
def news(start, untrained, documents):
    """A service with ten articles of one age on each of three subjects. Every call shares its database."""
    published = time.time() - 3600

    def serve(**options):
        service = start(model=untrained, **options)
        for subject in ("sports", "food", "autos"):
            for number, (title, body, _) in enumerate([x for x in documents if x.category == subject][:10]):
                article = {"title": title, "body": body, "url": f"https://news.example/{subject}/{number}"}
                service.put(f"{subject} {number}", article, published=published)
        service.finish()
        return service

    return serve


@pytest.fixture
def launch(tmp_path, shared_cache, free_port):
    """Start a command that serves on `{port}`. Its client has the token that the service makes for itself."""
    started = []

    def run(command, port=None, **variables):
        port = port or free_port()
        process = processes.start(
            command.format(port=port), tmp_path, PERDUCER_CACHE=str(shared_cache), **variables
        )
        started.append(process)
        token = processes.finish(processes.start("perducer token", tmp_path)).strip()
        process.client = client_of(f"http://127.0.0.1:{port}", token)
        return process

    yield run
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    options = ["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP news.example 127.0.0.1"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=options)


@pytest.fixture
def nginx(tmp_path, free_port):
    """Run these lines of its `http` block, in which PORT is a free one, and return that port."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    started = []

    def run(lines):
        spools = (
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        http = f"{' '.join(spools)} access_log access.log; {lines.replace('PORT', str(port := free_port()))}"
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{{http}}}"
        )
        started.append(subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]))
        while started[0].poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    return port
            time.sleep(0.02)
        pytest.fail((tmp_path / "error.log").read_text())

    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def as_in_the_manual(tmp_path):
    def lines_for(service):
        (lines,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/deploying.md").read_text(), re.S)
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=news.example"
        )
        subprocess.run(
            [*command.split(), "-keyout", "news.key", "-out", "news.pem"], cwd=tmp_path, check=True
        )
        lines = lines.replace("listen 443", "listen 127.0.0.1:PORT").replace("/etc/nginx/tls", str(tmp_path))
        return lines.replace("127.0.0.1:8000", service.address.removeprefix("http://"))

    return lines_for


@pytest.fixture
def mill():
    return {
        "title": "Mill to close",
        "body": "The Harwick mill will close in May. Some 120 workers lose their jobs. Otters live there.",
        "variants": ["120 workers lose their jobs", "Otters in the pond"],
    }
