"""Running the service: the web server, its worker, and taking up a new export."""

import gc
import ipaddress
import json
import logging
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

import prometheus_client as prometheus
import sqlalchemy as sa
import torch
import uvicorn
from threadpoolctl import threadpool_limits

from perducer_core.core.errors import PerDucerError
from perducer_core.runtime.parallel import usable_cores
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.access import PAGE, Access
from perducer_core.serving.feed.articles import IS_PREPARED
from perducer_core.serving.feed.database import ARTICLES, Database
from perducer_core.serving.feed.headlines import Feed, Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.manifest import MANIFEST, Manifest

logger = logging.getLogger("perducer")

_RESTART = 10  # seconds between two starts of a worker that keeps dying
_NEWEST = 1000  # articles, which a new model must have read before it takes over


def serve(
    folder: Path, url: str, *, host: str, port: int, experiment: Experiment, auto_approve: bool
) -> None:
    token = os.environ.get("PERDUCER_TOKEN", "").strip() or None
    if not (token or _is_loopback(host)):
        raise PerDucerError(
            f"other machines could reach {host or 'every address'}. Set PERDUCER_TOKEN to a long random "
            "secret, or leave out --host."
        )
    if token and not (token.isascii() and token.isprintable()):
        raise PerDucerError("PERDUCER_TOKEN cannot be sent in a header. Use only printable ASCII.")
    Manifest.read(folder)  # A wrong folder must not leave a new database behind.
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise PerDucerError(
            f"cannot listen on {host}:{port} ({error.strerror}). Change --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    torch.set_num_threads(1)  # The other cores are the worker's.
    threadpool_limits(1)

    database = Database(url, create=True)
    feed = Feed(database, Personalizer(folder, database), experiment, auto_approve=auto_approve)
    supervisor, registry = Supervisor(folder.absolute(), feed), prometheus.CollectorRegistry()
    prometheus.ProcessCollector(registry=registry)
    alive = prometheus.Gauge("perducer_worker_up", "Whether the background worker runs", registry=registry)
    alive.set_function(lambda: supervisor.worker.poll() is None)
    Thread(target=supervisor.watch, daemon=True).start()

    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(
        f"Serving {folder} at {address}, with {database.url}\nEditors review at {address}{PAGE}", flush=True
    )
    # There is no access log, since it would keep the ids of erased readers.
    app = make_app(feed, Access(token, host), registry)
    config = uvicorn.Config(
        app, access_log=False, log_level="warning", timeout_graceful_shutdown=10, ws="none"
    )
    gc.freeze()  # A full collection would walk through all of torch, and hold every request up meanwhile.
    uvicorn.Server(config).run([listener])


class Supervisor:
    """Keeps one worker alive. The old model serves until the articles are prepared for a new one."""

    def __init__(self, folder: Path, feed: Feed) -> None:
        self._folder = folder
        self._feed = feed
        self._exported = (folder / MANIFEST).read_bytes()
        self._next: Personalizer | None = None
        self._complaint = ""
        self.worker: subprocess.Popen[bytes]
        self._start_worker()

    def watch(self) -> None:
        while True:
            time.sleep(1)
            # The folder is absent for a moment while an export replaces it, and the database may be down.
            with suppress(OSError, sa.exc.SQLAlchemyError):
                if self.worker.poll() is not None and time.monotonic() > self._started + _RESTART:
                    logger.error("The worker ended with status %s, and is started again.", self.worker.poll())
                    self._start_worker()
                self._notice_export()
                if self._next and self._has_read_newest(self._next.model):
                    self._feed.personalizer, self._next = self._next, None
                    logger.info("Now serving the new export in %s.", self._folder)

    def _notice_export(self) -> None:
        if (exported := (self._folder / MANIFEST).read_bytes()) == self._exported:
            return
        try:
            self._next = Personalizer(self._folder, self._feed.database)
        except PerDucerError as error:
            if str(error) != self._complaint:  # It may be in the middle of being copied, so this looks again.
                logger.error("The new export is not used: %s", error)
            self._complaint = str(error)
            return
        self._exported = exported
        self.worker.kill()
        self.worker.wait()
        self._start_worker()

    def _has_read_newest(self, model: str) -> bool:
        done = sa.select(IS_PREPARED | ARTICLES.c.error.is_not(None)).order_by(ARTICLES.c.updated.desc())
        with self._feed.database.read() as connection:
            return all(connection.scalars(done.limit(_NEWEST), {"model": model}).all())

    def _start_worker(self) -> None:
        given = {
            "server": os.getpid(),
            "folder": str(self._folder),
            "url": self._feed.database.url.render_as_string(hide_password=False),
            "experiment": self._feed.experiment,
        }
        self._started = time.monotonic()
        self.worker = subprocess.Popen(
            [sys.executable, "-m", "perducer_core.serving.feed.worker"],
            stdin=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": str(max(usable_cores() - 1, 1))},
        )
        assert self.worker.stdin is not None
        with self.worker.stdin as pipe:
            pipe.write(json.dumps(given).encode())


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
