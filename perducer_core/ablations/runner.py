"""Running experiments through DVC's queue, and no one else's with them."""

import os
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dvc.lock import LockError, make_lock
from dvc.repo.experiments.queue.remove import remove_tasks

from perducer_core.ablations.plan import Run, in_order
from perducer_core.ablations.project import Project
from perducer_core.errors import PerDucerError

_POLL_SECONDS = 0.5


def environment(*, workers: int) -> dict[str, str]:
    # Stages call `python` and DVC's workers call `dvc`, both by PATH.
    path = [str(Path(sys.executable).parent), sysconfig.get_path("scripts"), *os.get_exec_path()]
    variables = {**os.environ, "PATH": os.pathsep.join(path), "DVC_NO_ANALYTICS": "1"}
    if cache := variables.get("PERDUCER_CACHE"):
        variables["PERDUCER_CACHE"] = str(Path(cache).absolute())  # Each run has its own working directory.
    if workers > 1:
        variables["OMP_NUM_THREADS"] = str(max(1, _threads() // workers))
    return variables


def _threads() -> int:
    if (allowed := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(allowed)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_experiments(
    project: Project, runs: Sequence[Run], *, jobs: int, say: Callable[[str], None]
) -> dict[str, Path]:
    """Run those of `runs` that have not finished. Returns the log of each that failed, by name."""
    if not {run.name for run in runs} - project.finished().keys():
        return {}
    with _only_call(project):
        finished = project.finished()
        return _Runner(project, [run for run in runs if run.name not in finished], jobs, say).run()


@contextmanager
def _only_call(project: Project) -> Iterator[None]:
    lock = make_lock(str(Path(project.repo.tmp_dir, "ablate.lock")))
    try:
        lock.lock()
    except LockError as error:
        raise PerDucerError("another `perducer ablate` is running in this project. Let it end.") from error
    try:
        yield
    finally:
        lock.unlock()


class _Runner:
    def __init__(self, project: Project, runs: list[Run], jobs: int, say: Callable[[str], None]) -> None:
        self.project, self.say = project, say
        self.queue = project.repo.experiments.celery_queue
        self.training, reusing = in_order(runs)
        self.runs = {run.name: run for run in (*self.training, *reusing)}
        self.jobs = min(jobs, len(self.runs))
        self.folder = Path(project.repo.tmp_dir, "ablate")
        self.workers: list[subprocess.Popen[bytes]] = []
        self.logs: dict[str, Path] = {}  # of the runs that have started
        self.succeeded: dict[str, bool] = {}  # for the runs that have ended

    def run(self) -> dict[str, Path]:
        self.folder.mkdir(exist_ok=True)
        self._withdraw(failed_too=True)
        # A worker takes whatever is queued: ours would run the user's experiments, and theirs ours.
        if any(self.queue.iter_queued()) or self.queue.worker_status():
            self.say("note: DVC's queue is in use, so these runs go past it, one at a time.")
            self._run_past_queue()
        else:
            self._run_in_queue()
        return {name: self.logs[name] for name, succeeded in self.succeeded.items() if not succeeded}

    def _run_past_queue(self) -> None:
        for name, run in self.runs.items():
            self._started(name, self.folder / f"{name}.log")
            self._dvc(self._arguments(run, "--temp"), self.logs[name], workers=1).wait()
            self._ended(name, succeeded=name in self.project.finished())

    def _run_in_queue(self) -> None:
        try:
            for number, run in enumerate(self.runs.values(), start=1):
                self.say(f"queueing {number}/{len(self.runs)}: {run}")
                self._enqueue(run)
            self._work()
        finally:
            self._withdraw(failed_too=False)
            self._stop_workers()
            for worker in self.workers:
                worker.wait()
        finished = self.project.finished()
        for name in self.runs:
            self.logs.setdefault(name, self._worker_log(1))  # It says why a run could not be set up.
            self._ended(name, succeeded=name in finished)

    def _enqueue(self, run: Run) -> None:
        log = self.folder / f"{run.name}.log"
        # DVC stashes the workspace while it queues, so it must get to the end even after Ctrl-C.
        process = self._dvc(self._arguments(run, "--queue"), log, workers=1, shielded=True)
        try:
            process.wait()
        finally:
            process.wait()
        if process.returncode:
            self.logs[run.name] = log
            self._ended(run.name, succeeded=False)

    def _work(self) -> None:
        """Keep workers going until every run has started, and follow the runs to their end."""
        stashes = {
            entry.name: entry.stash_rev for entry in self.queue.iter_queued() if entry.name in self.runs
        }
        stopping = False
        while self.runs.keys() - self.succeeded.keys():
            if not stopping:
                # More workers than models would only train the same model side by side.
                trained = all(run.name in self.succeeded for run in self.training)
                self._start_workers(self.jobs if trained else min(self.jobs, len(self.training)))
            if all(worker.poll() is not None for worker in self.workers):
                return
            time.sleep(_POLL_SECONDS)
            self._follow(stashes)
            if not stopping and self.runs.keys() <= self.logs.keys():
                stopping = True
                self._stop_workers()

    def _follow(self, stashes: dict[str, str]) -> None:
        finished = self.project.finished()
        for name in self.runs:
            if name in stashes and (process := self.queue.proc.get(stashes[name])):
                self._started(name, Path(process.stdout))
                if name in finished or process.returncode:
                    self._ended(name, succeeded=name in finished)

    def _start_workers(self, count: int) -> None:
        """As `dvc queue start` does, but as our children, so that they can be waited for and stopped."""
        for number in range(len(self.workers) + 1, count + 1):
            arguments = ["exp", "queue-worker", f"ablate-{os.getpid()}-{number}@localhost"]
            tidy = ["--clean"] if number == 1 else []
            self.workers.append(self._dvc(arguments + tidy, self._worker_log(number), workers=self.jobs))

    def _worker_log(self, number: int) -> Path:
        return self.folder / f"worker-{number}.log"

    def _stop_workers(self) -> None:
        """A worker that is told to terminate finishes its run and takes no other."""
        for worker in self.workers:
            worker.terminate()

    def _withdraw(self, *, failed_too: bool) -> None:
        """Take these runs off the queue, where an interruption or an earlier attempt has left them."""
        failed = [done.entry for done in self.queue.iter_failed()] if failed_too else []
        if entries := [entry for entry in (*self.queue.iter_queued(), *failed) if entry.name in self.runs]:
            remove_tasks(self.queue, entries)

    def _arguments(self, run: Run, mode: str) -> list[str]:
        overrides = [f"--set-param={override}" for override in run.overrides]
        copies = [f"--copy-paths={path}" for path in self.project.paths_to_copy(run.settings)]
        return ["exp", "run", mode, f"--name={run.name}", *overrides, *copies]

    def _dvc(
        self, arguments: list[str], log: Path, *, workers: int, shielded: bool = False
    ) -> subprocess.Popen[bytes]:
        with log.open("wb") as output:
            return subprocess.Popen(
                [sys.executable, "-m", "dvc", *arguments],
                cwd=self.project.root,
                env=environment(workers=workers),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=shielded,
            )

    def _started(self, name: str, log: Path) -> None:
        if name not in self.logs:
            self.logs[name] = log
            self.say(f"running {self.runs[name]}")

    def _ended(self, name: str, *, succeeded: bool) -> None:
        if name not in self.succeeded:
            self.succeeded[name] = succeeded
            outcome = "finished" if succeeded else f"failed; see {self.logs[name]}"
            self.say(f"[{len(self.succeeded)}/{len(self.runs)}] {name} {outcome}")
