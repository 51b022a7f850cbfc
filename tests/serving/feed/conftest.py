import json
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
from functools import cache, partial
from pathlib import Path
from threading import Thread

import httpx2
import psycopg
import pytest
import sqlalchemy as sa
import torch
import uvicorn
from playwright.sync_api import sync_playwright
from prometheus_client import CollectorRegistry

from benchmarks.rollout import random_model
from benchmarks.serve import with_own_variants
from perducer_core.core.settings import SummarizerSettings
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import by_id
from perducer_core.model.network import Network
from perducer_core.serving import manifest
from perducer_core.serving.engine import Engine
from perducer_core.serving.feed import access, monitoring, worker
from perducer_core.serving.feed.articles import put_article
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.options import Options
from perducer_core.serving.feed.pages import Pages
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.feed.schema import VARIANTS
from perducer_core.serving.untrained import untrained_export
from perducer_core.serving.writing import CheckedWriter
from tests import processes
from tests.processes import ROOT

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
def shared(shared_cache):
    """A block in which the cache, each export's loaded models and the check's verdicts are everybody's."""
    engines, verdicts, check = {}, {}, CheckedWriter.editors

    def engine(folder, described):
        if (key := (folder, described.model_dump_json())) not in engines:
            engines[key] = Engine(folder, described)
        return engines[key]

    def checked(writer, asked):
        """The real check takes a second for each of an editor's variants, and most tests send the same."""
        if (key := (*asked.source[:2], *asked.variants)) not in verdicts:
            (verdicts[key],) = check(writer, [asked])
        return verdicts[key]

    @contextmanager
    def block():
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PERDUCER_CACHE", str(shared_cache))
            patch.setattr(worker, "Engine", engine)
            patch.setattr(CheckedWriter, "editors", lambda writer, asked: [checked(writer, x) for x in asked])
            yield

    return block


@pytest.fixture(scope="session")
def exported(tmp_path_factory, shared, documents, params):
    """Today's network with random weights, and today's parameters but for the writer, which is too large."""
    settings = params.model_copy(update={"summarizer": "highlights"})
    with shared():
        random_model(documents, settings, folder := tmp_path_factory.mktemp("exported"), width=16)
    return folder / "model"


@pytest.fixture(scope="session")
def writing(exported, tmp_path_factory):
    """The same export, with the smallest model that writes variants."""
    folder = shutil.copytree(exported, tmp_path_factory.mktemp("writing") / "model")
    tiny = SummarizerSettings(backend="seq2seq", model="google/flan-t5-small")
    manifest.Manifest.read(folder).written_by(tiny).write(folder)
    return folder


@pytest.fixture(scope="session")
def retrained(exported, tmp_path_factory):
    """The same export, with each weight multiplied by `factor` and these changes to its seeding."""

    @cache
    def write(factor, **seeding):
        folder = shutil.copytree(exported, tmp_path_factory.mktemp("retrained") / "model")
        network = Network.load(folder / manifest.NETWORK)
        with torch.no_grad():
            for weights in network.parameters():
                weights *= factor
        network.save(folder / manifest.NETWORK)
        fields = json.loads((folder / manifest.MANIFEST).read_text())
        fields["checksums"] = {name: manifest.checksum(folder / name) for name in fields["checksums"]}
        (folder / manifest.MANIFEST).write_text(json.dumps(fields | {"seeding": fields["seeding"] | seeding}))
        return folder

    return write


@pytest.fixture(scope="session")
def untrained(shared):
    with shared():
        return untrained_export("en")


def client_of(address, token=None):
    """The address is plain HTTP, so no time goes on loading certificates."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=60, verify=False)


class Service:
    """It serves from a thread of this process, on a free loopback port. Its worker works only when asked."""

    token = TOKEN

    def __init__(self, stack, model, options, editor_token, documents):
        self.editor_token, self._documents = editor_token, documents
        self.database = Database(options.url, create=True)
        stack.callback(self.database.close)
        self.feed = Pages(self.database, Personalizer(model, self.database), options)
        self.worker = worker.Worker(model, self.database, options)
        self.change = self.database.change

        gate = access.Access(self.database, api=TOKEN, editor=editor_token)
        app = make_app(self.feed, gate, CollectorRegistry())
        server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="error", lifespan="off", ws="none"))
        (thread := Thread(target=server.run, daemon=True)).start()
        stack.callback(vars(server).update, should_exit=True, force_exit=True)
        while thread.is_alive() and not server.started:
            time.sleep(0.002)
        self.address = f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
        self.client, self.stranger = (stack.enter_context(client_of(self.address, x)) for x in (TOKEN, None))

    def call(self, method, path, body=None):
        return self.client.request(method, path, json=body).raise_for_status().json()

    def put(self, doc_id, article, **more):
        return self.call("PUT", f"/articles/{doc_id}", article | more)

    def publish(self, count):
        """Articles of the sample, on many subjects, each with an editor's own variants."""
        for number, document in enumerate(self._documents[:: len(self._documents) // count][:count]):
            self.put(number, with_own_variants(document))
        self.finish(check=False)
        return list(map(str, range(count)))

    def finish(self, *, check=True):
        if not check:
            self.change(VARIANTS.update().values(unchecked=False))
        return list(iter(self.worker.step, False))

    def variants(self, doc_id):
        return {each["headline"]: each for each in self.call("GET", f"/articles/{doc_id}")["variants"]}

    def decide(self, variant, status, **more):
        return self.call("PUT", f"/variants/{variant['variant_id']}", {"status": status, **more})

    def click(self, user_id, *doc_ids, **more):
        events = [{"user_id": user_id, "doc_id": each, "action": "click", **more} for each in doc_ids]
        return self.call("POST", "/events", events)

    def ask(self, user_id, *doc_ids):
        return self.call("POST", "/feed", {"user_id": user_id, "doc_ids": doc_ids})

    def top(self, user_id, top=10, **more):
        return self.call("POST", "/feed", {"user_id": user_id, "top": top, **more})

    def rows(self, table):
        return self.database.rows(sa.select(table))


@pytest.fixture
def start(sqlite, exported, documents, shared, monkeypatch):
    """With `first`, every reader with events gets an article's first variant that may be shown."""
    monkeypatch.setattr(access, "GUESS_SECONDS", 0)
    monkeypatch.setattr(monitoring, "FRESH_SECONDS", 0)

    def serve(url=sqlite, *, model=exported, first=False, editor=EDITOR_TOKEN, **options):
        options = Options(url, **{"arm": "personal" if first else None} | options)
        service = Service(stack, model, options, editor, documents)
        if first:
            service.feed.personalizer._best = lambda article, *_: article.variants[0]
        return service

    with shared(), ExitStack() as stack:
        yield serve


@pytest.fixture(scope="session")
def news_database(untrained, documents, shared, tmp_path_factory):
    """Ten prepared articles of one age on each of three subjects."""
    options, published = Options(str(tmp_path_factory.mktemp("news") / "feed.db")), time.time() - 3600
    database = Database(options.url, create=True)
    for subject in ("sports", "food", "autos"):
        for number, (title, body, _) in enumerate([x for x in documents if x.category == subject][:10]):
            url = f"https://news.example/{subject}/{number}"
            put_article(database, f"{subject} {number}", title=title, body=body, url=url, published=published)
    with shared():
        list(iter(worker.Worker(untrained, database, options).step, False))
    yield database
    database.close()


@pytest.fixture
def news(start, untrained, news_database, sqlite):
    """Start untrained services on one copy of that."""
    news_database.back_up(Path(sqlite))
    return partial(start, model=untrained)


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
