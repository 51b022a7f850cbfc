"""Keeping the background processes alive, and taking up a new export once it has been shown to work."""

import json
import logging
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, scratch
from perducer_core.core.hashing import digest
from perducer_core.core.paths import cache_folder
from perducer_core.core.settings import SummarizerSettings
from perducer_core.runtime.parallel import usable_cores
from perducer_core.serving.feed.pages import Feed
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.worker import PREPARE, REHEARSE, WRITE
from perducer_core.serving.manifest import CONTENTS, MANIFEST, Manifest

logger = logging.getLogger("perducer")

_RESTART = 10  # seconds between two starts of a worker that keeps dying
_RETRY = 600  # seconds before a refused export is tried again, since memory or a network may have failed it
FOLLOW = "follow"


class Following(NamedTuple):
    follow: list[str]  # the feeds' addresses
    hosts: list[str]  # others that may be fetched from
    seconds: int  # between two polls


def export_to_start_with(folder: Path) -> Path:
    """The folder; or the export that last served, if the folder's has yet to pass its rehearsal."""
    with suppress(PerDucerError):
        Manifest.read(_fallback(folder))
        return _fallback(folder)
    return folder


def _fallback(folder: Path) -> Path:
    return cache_folder() / "exports" / digest(str(folder.absolute()))[:16]


class Supervisor:
    """Workers read a copy of their export, as the folder may by then hold another that does not work."""

    def __init__(
        self,
        folder: Path,
        feed: Feed,
        *,
        keep_days: float | None,
        following: Following | None = None,
        summarizer: SummarizerSettings | None = None,
    ) -> None:
        self._folder = folder.absolute()
        self._feed = feed
        self._keep_days = keep_days
        self._rehearsal: subprocess.Popen[bytes] | None = None
        self._refused_at = 0.0
        self.refusal = ""  # why the export in the folder is not the one that serves
        self._following = following
        self._summarizer = summarizer
        self.workers: dict[str, subprocess.Popen[bytes]] = {}  # by job
        self._started: dict[str, float] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        """When the block is left, no process of ours has the database open."""
        with scratch(cache_folder() / "exports/served") as self._copies:
            self._served = self._next = self._copy(export_to_start_with(self._folder))
            self._seen = (self._served / MANIFEST).read_bytes()
            # The folder may have been replaced since the feed read it.
            self._feed.personalizer = Personalizer(self._served, self._feed.database)
            self._start_workers()
            if self._following:
                self._start_worker(FOLLOW)
            stopping = Event()
            (watcher := Thread(target=self._watch, args=[stopping], daemon=True)).start()
            try:
                yield
            finally:
                stopping.set()
                watcher.join()
                for process in (self._rehearsal, *self.workers.values()):
                    _end(process)

    def _watch(self, stopping: Event) -> None:
        while not stopping.wait(1):
            try:
                for job, process in list(self.workers.items()):
                    if process.poll() is not None and time.monotonic() > self._started[job] + _RESTART:
                        logger.error("The worker ended with status %s, and is started again.", process.poll())
                        self._start_worker(job)
                with suppress(FileNotFoundError):  # The folder is absent for a moment while it is replaced.
                    self._notice_export()
                if self._rehearsal and (status := self._rehearsal.poll()) is not None:
                    self._rehearsal = None
                    self._take_up(status)
            except Exception as error:  # The old export serves on, whatever is wrong with the new.
                if str(error) != self.refusal:
                    logger.error("The new export is not used: %s", error)
                self.refusal, self._refused_at = str(error) or repr(error), time.monotonic()

    def _notice_export(self) -> None:
        exported = (self._folder / MANIFEST).read_bytes()
        is_due = self.refusal and not self._rehearsal and time.monotonic() > self._refused_at + _RETRY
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
        self._feed.personalizer = Personalizer(self._next, self._feed.database)
        self._served, self.refusal = self._next, ""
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
            _end(self.workers.pop(job, None))
        self._start_worker(PREPARE)
        if self._feed.personalizer.manifest.written_by(self._summarizer).has_variants:
            self._start_worker(WRITE)

    def _start_worker(self, job: str) -> None:
        self._started[job], self.workers[job] = time.monotonic(), self._start(self._served, job)

    def _start(self, folder: Path, job: str) -> subprocess.Popen[bytes]:
        given = {
            "server": os.getpid(),
            "folder": str(folder),
            "url": self._feed.database.url.render_as_string(hide_password=False),
            "experiment": self._feed.experiment,
            "keep_days": self._keep_days,
            "job": job,
            "summarizer": self._summarizer and self._summarizer.model_dump(),
            **(self._following._asdict() if self._following else {}),
        }
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.{'follow' if job == FOLLOW else 'worker'}"],
            stdin=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": str(max(usable_cores() - 1, 1))},
        )
        assert process.stdin is not None
        with process.stdin as pipe:
            pipe.write(json.dumps(given).encode())
        return process


def _end(process: subprocess.Popen[bytes] | None) -> None:
    """Its queue is the database, so it has nothing to save."""
    if process:
        process.kill()
        process.wait()
