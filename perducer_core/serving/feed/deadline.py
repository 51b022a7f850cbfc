"""Work that a request waits for, but not for ever. A thread cannot be stopped, so it is told."""

from collections.abc import Callable
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

import anyio

SECONDS = 5

Result = TypeVar("Result")
_GIVEN_UP: ContextVar[Event | None] = ContextVar("given_up", default=None)


async def in_time(
    work: Callable[[], Result], *, seconds: float | None = None, threads: anyio.CapacityLimiter | None = None
) -> Result:
    """The result of `work`, which runs in a thread, or else a TimeoutError."""
    given_up = Event()

    def run() -> Result:
        _GIVEN_UP.set(given_up)
        return work()

    try:
        with anyio.fail_after(seconds or SECONDS):
            return await anyio.to_thread.run_sync(run, abandon_on_cancel=True, limiter=threads)
    finally:
        given_up.set()


def stop_if_given_up() -> None:
    if (given_up := _GIVEN_UP.get()) and given_up.is_set():
        raise TimeoutError
