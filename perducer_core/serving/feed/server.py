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
from perducer_core.core.settings import SummarizerSettings, language_code
from perducer_core.serving.feed import tokens
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.access import PAGE, Access
from perducer_core.serving.feed.database import FAULTS, Database
from perducer_core.serving.feed.fetching import check_addresses
from perducer_core.serving.feed.pages import Feed
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.feed.supervisor import Following, Supervisor, export_to_start_with
from perducer_core.serving.manifest import UNTRAINED, Manifest
from perducer_core.serving.untrained import untrained_export

logger = logging.getLogger("perducer")

# A proxy that reuses a connection just as it is closed answers 502. nginx's and AWS's close theirs after 60.
KEEP_ALIVE_SECONDS = 75


def serve(
    folder: Path | None,
    url: str,
    *,
    host: str,
    port: int,
    experiment: Experiment,
    auto_approve: bool,
    keep_days: float | None,
    live_days: float,
    language: str | None,
    following: Following | None,
    summarizer: SummarizerSettings | None,
) -> None:
    name = str(folder) if folder else "untrained likeness"
    if following:
        check_addresses(following.follow, following.hosts)
    folder = folder or untrained_export(language or "en")
    manifest = Manifest.read(first := export_to_start_with(folder))  # A wrong one must leave no new files.
    if language and language_code(language) != manifest.task.language:
        raise PerDucerError(
            f"{folder} was trained on {manifest.task.language!r}. Leave out --language or --model."
        )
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
    if not manifest.written_by(summarizer).has_variants and (
        summarizer or manifest.trained_with != UNTRAINED
    ):
        logger.warning(
            "note: this export writes no variants, so only editors' own are chosen among. Written ones "
            "need headlines, `writing: variants`, and a seq2seq, causal or served summarizer."
        )
    try:
        feed = Feed(
            database,
            Personalizer(first, database),
            experiment,
            auto_approve=auto_approve,
            live_days=live_days,
        )
        supervisor = Supervisor(folder, feed, keep_days=keep_days, following=following, summarizer=summarizer)
        config = uvicorn.Config(
            make_app(feed, Access(database, api=api.secret, editor=editor.secret), _registry(supervisor)),
            access_log=False,  # It would keep readers' links, and the ids of erased ones.
            log_level="warning",
            timeout_graceful_shutdown=10,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            ws="none",
        )
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        with supervisor.running():
            print(f"Serving {name} at {address}, with {database.name}")
            print(f"Callers send the token in {api.source}")
            print(f"Editors review at {address}{PAGE}, with the token in {editor.source}")
            print(f"A reader gets their page from: perducer link NAME --address {address}", flush=True)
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
    alive = prometheus.Gauge("perducer_worker_up", "Whether every background process runs", registry=registry)
    alive.set_function(lambda: all(each.poll() is None for each in list(supervisor.workers.values())))
    refused = prometheus.Gauge(
        "perducer_export_refused", "Whether the newest export failed", registry=registry
    )
    refused.set_function(lambda: bool(supervisor.refusal))
    return registry
