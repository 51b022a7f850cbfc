"""Building a large pool's examples on every core, ahead of the training loop."""

import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

from threadpoolctl import threadpool_limits

from perducer_core.errors import PerDucerError
from perducer_core.model.batches import Example
from perducer_core.model.epochs import fetch_plainly
from perducer_core.parallel import usable_cores

MANY_EXAMPLES = 1024  # Up to this many are built once and kept, which beats building them in parallel.
_PIECE = 8  # examples that a worker sends at a time, at most
_inherited: Sequence[Example] = ()


def fetch_ahead(examples: Sequence[Example], batches: Iterable[Sequence[int]]) -> Iterator[list[Example]]:
    """As `fetch_plainly`. One batch is built ahead, or two pieces for each worker if that is more.

    The workers are forks, so that they share the library's gigabytes; only Linux can fork such a process.
    They have none of polars' threads, so building an example may read a table's rows but not query it.
    """
    if len(examples) <= MANY_EXAMPLES or sys.platform != "linux" or (workers := usable_cores()) == 1:
        yield from fetch_plainly(examples, batches)
        return
    examples[0]  # Whatever the library works out on first use is worked out here, once.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (examples,))
    waiting: deque[list[Future[list[Example]]]] = deque()

    def oldest() -> list[Example]:
        return [example for piece in waiting.popleft() for example in piece.result()]

    try:
        for indices in batches:
            size = min(math.ceil(len(indices) / workers), _PIECE) or 1
            waiting.append([pool.submit(_build, indices[i : i + size]) for i in range(0, len(indices), size)])
            while sum(map(len, waiting)) - len(waiting[0]) >= 2 * workers:
                yield oldest()
        while waiting:
            yield oldest()
    except BrokenExecutor as error:
        raise PerDucerError(
            f"one of the {workers} processes that build training examples died, most likely for lack of "
            "memory. Set OMP_NUM_THREADS to a smaller number to use fewer."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(examples: Sequence[Example]) -> None:
    global _inherited
    _inherited = examples
    gc.freeze()  # A collection would write to every inherited object, and so copy it.
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _build(indices: Sequence[int]) -> list[Example]:
    return [_inherited[index] for index in indices]
