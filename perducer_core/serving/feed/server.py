"""Running the service: its start and its clean stop, its background processes, and each new export."""

import gc
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event, Thread

import prometheus_client as prometheus
import torch
import uvicorn
from threadpoolctl import threadpool_limits

from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, scratch
from perducer_core.core.hashing import digest
from perducer_core.core.parallel import usable_cores
from perducer_core.core.paths import cache_folder
from perducer_core.core.settings import language_code
from perducer_core.serving.feed.access import PAGE, Access
from perducer_core.serving.feed.database import FAULTS, Database
from perducer_core.serving.feed.fetching import check_addresses
from perducer_core.serving.feed.options import API, EDITOR, Options, find_token
from perducer_core.serving.feed.pages import Pages
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.routes import make_app
from perducer_core.serving.feed.worker import PREPARE, REHEARSE, WRITE
from perducer_core.serving.manifest import CONTENTS, MANIFEST, UNTRAINED, Manifest
from perducer_core.serving.untrained import untrained_export

logger = logging.getLogger("perducer")

# A proxy that reuses a connection just as it is closed answers 502. nginx's and AWS's close theirs after 60.
KEEP_ALIVE_SECONDS = 75
_RESTART = 10  # seconds between two starts of a worker that keeps dying
_RETRY = 600  # seconds before a refused export is tried again, since memory or a network may have failed it
FOLLOW = "follow"


def serve(folder: Path | None, options: Options, *, host: str, port: int, language: str | None) -> None:
    name = str(folder) if folder else "untrained likeness"
    if options.follow:
        check_addresses(options.follow, options.hosts)
    folder = folder or untrained_export(language or "en")
    manifest = Manifest.read(_export_to_start_with(folder))  # A wrong one must leave no new files.
    if language and language_code(language) != manifest.task.language:
        raise PerDucerError(
            f"{folder} was trained on {manifest.task.language!r}. Leave out --language or --model."
        )
    api, editor = find_token(API), find_token(EDITOR)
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

    has_variants = manifest.written_by(options.summarizer).has_variants
    if not has_variants and (options.summarizer or manifest.trained_with != UNTRAINED):
        logger.warning(
            "note: this export writes no variants, so only editors' own are chosen among. Written ones "
            "need headlines, `writing: variants`, and a seq2seq, causal or served summarizer."
        )
    with ExitStack() as stack:
        stack.callback(_close, database := Database(options.url, create=True))
        copies = stack.enter_context(scratch(cache_folder() / "exports/served"))
        supervisor = Supervisor(folder, copies, database, options)
        access = Access(database, api=api.secret, editor=editor.secret)
        config = uvicorn.Config(
            make_app(supervisor.pages, access, supervisor.figures()),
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


def _export_to_start_with(folder: Path) -> Path:
    """The folder; or the export that last served, if the folder's has yet to pass its rehearsal."""
    with suppress(PerDucerError):
        Manifest.read(_fallback(folder))
        return _fallback(folder)
    return folder


def _fallback(folder: Path) -> Path:
    return cache_folder() / "exports" / digest(str(folder.absolute()))[:16]


class Supervisor:
    """It keeps the background processes alive, and takes up a new export once that has been shown to work.

    They read one of the `copies`, as the folder may by then hold another export that does not work.
    """

    def __init__(self, folder: Path, copies: Path, database: Database, options: Options) -> None:
        self._folder, self._copies, self._options = folder.absolute(), copies, options
        self._served = self._next = self._copy(_export_to_start_with(self._folder))
        self._seen = (self._served / MANIFEST).read_bytes()
        self.pages = Pages(database, Personalizer(self._served, database), options)
        self._workers: dict[str, subprocess.Popen[bytes]] = {}  # by job
        self._started: dict[str, float] = {}
        self._rehearsal: subprocess.Popen[bytes] | None = None
        self._refusal, self._refused_at = "", 0.0  # why the export in the folder is not the one that serves

    def figures(self) -> prometheus.CollectorRegistry:
        prometheus.ProcessCollector(registry=(registry := prometheus.CollectorRegistry()))
        gauge = partial(prometheus.Gauge, registry=registry)
        alive = gauge("perducer_worker_up", "Whether every background process runs")
        alive.set_function(lambda: all(each.poll() is None for each in list(self._workers.values())))
        refused = gauge("perducer_export_refused", "Whether the newest export failed")
        refused.set_function(lambda: bool(self._refusal))
        return registry

    @contextmanager
    def running(self) -> Iterator[None]:
        """When the block is left, no process of ours has the database open."""
        self._start_workers()
        if self._options.follow:
            self._start_worker(FOLLOW)
        stopping = Event()
        (watcher := Thread(target=self._watch, args=[stopping], daemon=True)).start()
        try:
            yield
        finally:
            stopping.set()
            watcher.join()
            for process in (self._rehearsal, *self._workers.values()):
                _end(process)

    def _watch(self, stopping: Event) -> None:
        while not stopping.wait(1):
            try:
                for job, process in list(self._workers.items()):
                    if process.poll() is not None and time.monotonic() > self._started[job] + _RESTART:
                        logger.error("The worker ended with status %s, and is started again.", process.poll())
                        self._start_worker(job)
                with suppress(FileNotFoundError):  # The folder is absent for a moment while it is replaced.
                    self._notice_export()
                if self._rehearsal and (status := self._rehearsal.poll()) is not None:
                    self._rehearsal = None
                    self._take_up(status)
            except Exception as error:  # The old export serves on, whatever is wrong with the new.
                if str(error) != self._refusal:
                    logger.error("The new export is not used: %s", error)
                self._refusal, self._refused_at = str(error) or repr(error), time.monotonic()

    def _notice_export(self) -> None:
        exported = (self._folder / MANIFEST).read_bytes()
        is_due = self._refusal and not self._rehearsal and time.monotonic() > self._refused_at + _RETRY
        if exported != self._seen or is_due:
            Manifest.read(self._folder)  # While it is being copied this fails, and so it is looked at again.
            _end(self._rehearsal)
            self._seen, self._rehearsal = exported, None
            self._drop_copies()
            self._next = self._copy(self._folder)
            if not _fallback(self._folder).exists():
                with atomic(_fallback(self._folder)) as kept:
                    shutil.copytree(self._served, kept)
            self._rehearsal = self._start(self._next, REHEARSE)
            logger.info("Preparing the new export in %s.", self._folder)

    def _take_up(self, status: int) -> None:
        if status:
            raise PerDucerError(f"its rehearsal ended with status {status}, for the reason above.")
        self.pages.personalizer = Personalizer(self._next, self.pages.database)
        self._served, self._refusal = self._next, ""
        self._start_workers()
        self._drop_copies()
        shutil.rmtree(_fallback(self._folder), ignore_errors=True)
        logger.info("Now serving the new export in %s.", self._folder)

    def _copy(self, export: Path) -> Path:
        def others(folder: str, names: list[str]) -> set[str]:
            return set(names).difference(CONTENTS) if Path(folder) == export else set()

        return shutil.copytree(export, self._copies / str(time.time_ns()), ignore=others)

    def _drop_copies(self) -> None:
        for copy in set(self._copies.glob("*")) - {self._served}:
            shutil.rmtree(copy, ignore_errors=True)

    def _start_workers(self) -> None:
        for job in (PREPARE, WRITE):
            _end(self._workers.pop(job, None))
        self._start_worker(PREPARE)
        if self.pages.personalizer.manifest.written_by(self._options.summarizer).has_variants:
            self._start_worker(WRITE)

    def _start_worker(self, job: str) -> None:
        self._started[job], self._workers[job] = time.monotonic(), self._start(self._served, job)

    def _start(self, folder: Path, job: str) -> subprocess.Popen[bytes]:
        module = "follow" if job == FOLLOW else "worker"
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.{module}", job, folder],
            stdin=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": str(max(usable_cores() - 1, 1))},
        )
        assert process.stdin is not None
        with process.stdin as pipe:
            pipe.write(self._options.for_child().encode())
        return process


def _end(process: subprocess.Popen[bytes] | None) -> None:
    """Its queue is the database, so it has nothing to save."""
    if process:
        process.kill()
        process.wait()
