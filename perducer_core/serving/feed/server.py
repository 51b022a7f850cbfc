"""Running the service, from its secrets to a clean stop."""

import gc
import logging
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import prometheus_client as prometheus
import torch
import uvicorn
from threadpoolctl import threadpool_limits

from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import tokens
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.access import PAGE, Access
from perducer_core.serving.feed.database import FAULTS, Database
from perducer_core.serving.feed.headlines import Feed
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.feed.supervisor import Supervisor, export_to_start_with
from perducer_core.serving.manifest import Manifest

logger = logging.getLogger("perducer")

# A proxy that reuses a connection just as it is closed answers 502. nginx's and AWS's close theirs after 60.
KEEP_ALIVE_SECONDS = 75


def serve(
    folder: Path,
    url: str,
    *,
    host: str,
    port: int,
    experiment: Experiment,
    auto_approve: bool,
    keep_days: float | None,
) -> None:
    Manifest.read(first := export_to_start_with(folder))  # A wrong one must leave no new files behind.
    api, editor = tokens.find_token(tokens.API), tokens.find_token(tokens.EDITOR)
    if api.secret == editor.secret:
        raise PerDucerError(
            f"{editor.source} is the API's token, with which editors could erase readers. Change it."
        )
    listener = _listen(host, port)
    logger.setLevel(logging.INFO)
    logger.addHandler(logging.StreamHandler())
    torch.set_num_threads(1)  # The other cores are the worker's.
    threadpool_limits(1)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # uvicorn sends it again once it has stopped.

    database = Database(url, create=True)
    try:
        feed = Feed(database, Personalizer(first, database), experiment, auto_approve=auto_approve)
        supervisor = Supervisor(folder, feed, keep_days=keep_days)
        config = uvicorn.Config(
            make_app(feed, Access(database, api=api.secret, editor=editor.secret), _registry(supervisor)),
            access_log=False,  # It would keep the ids of erased readers.
            log_level="warning",
            timeout_graceful_shutdown=10,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            ws="none",
        )
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        with supervisor.running():
            print(f"Serving {folder} at {address}, with {database.name}")
            print(f"Callers send the token in {api.source}")
            print(f"Editors review at {address}{PAGE}, with the token in {editor.source}", flush=True)
            gc.freeze()  # A full collection would walk through all of torch, and hold every request up.
            uvicorn.Server(config).run([listener])
    finally:
        _close(database)


def _close(database: Database) -> None:
    """The SQLite file alone then holds everything."""
    is_whole = False
    with suppress(*FAULTS):
        is_whole = database.empty_log(seconds=5)
    database.close()
    if not is_whole:
        logger.warning(
            "%s is being read, or cannot be written, so keep its -wal file with it.", database.name
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise PerDucerError(
            f"cannot listen on {host}:{port} ({error.strerror}). Change --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    return listener


def _registry(supervisor: Supervisor) -> prometheus.CollectorRegistry:
    prometheus.ProcessCollector(registry=(registry := prometheus.CollectorRegistry()))
    alive = prometheus.Gauge("perducer_worker_up", "Whether the background worker runs", registry=registry)
    alive.set_function(lambda: supervisor.worker.poll() is None)
    refused = prometheus.Gauge(
        "perducer_export_refused", "Whether the newest export failed", registry=registry
    )
    refused.set_function(lambda: bool(supervisor.refusal))
    return registry
