"""Ordered maps over all usable cores: in processes for pure Python, and in threads for polars."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from perducer_core.core.errors import PerDucerError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_THREADS = 4  # One thread cannot make items fast enough for more.


def usable_cores() -> int:
    """The cores that CPU affinity and a container's quota allow, and at most OMP_NUM_THREADS."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return min(cpu_count(), int(limit)) if limit.isdecimal() and int(limit) else cpu_count()


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], *, minimum: int, heavy: bool = False
) -> Iterator[Result]:
    """`map(function, items)` in worker processes, or in this one if there are fewer than `minimum` items.

    Workers are new interpreters, since a fork would inherit the locks of polars' and torch's threads. They
    import the function's module, and stay for later calls with whatever it has cached. The function
    travels with every batch of items, so it should hold little. If it is `heavy`, and makes a worker load
    as much as this process has, there are only as many workers as free memory allows.
    """
    cores = usable_cores() if len(items) >= minimum else 1
    if heavy and cores > 1:
        import psutil

        # Twice, since they will grow as they work.
        cores = min(cores, psutil.virtual_memory().available // (2 * psutil.Process().memory_info().rss))
    if cores <= 1:
        yield from map(function, items)
        return
    from joblib import Parallel, delayed
    from joblib.parallel import LokyBackend

    backend = LokyBackend(inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),))
    workers = Parallel(cores, backend, return_as="generator", max_nbytes=None)
    try:
        yield from workers(map(delayed(function), items))
    except BrokenExecutor as error:
        raise PerDucerError(
            f"one of {cores} worker processes died, most likely for lack of memory. "
            "Set OMP_NUM_THREADS to a smaller number to use fewer."
        ) from error


def threaded_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map(function, items)` in threads, while this one makes the next items. Only a few are held at once."""
    threads = min(usable_cores(), _MAX_THREADS)
    waiting: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def end_with(pid: int) -> None:
    """Stop when that process ends, even if it is killed. An orphan could write over a later run's outputs."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            if parent.name() in ("sh", "dash"):  # These stay between DVC and its command.
                parent = psutil.Process(parent.ppid())
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is left to the parent.
    end_with(parent)
