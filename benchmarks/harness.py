"""Timing, the agreement check and the closing JSON line that the benchmarks share."""

import json
import sys
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

Result = TypeVar("Result")


class Timed(NamedTuple, Generic[Result]):
    result: Result
    seconds: float
    processor_seconds: float  # summed over threads; steadier than `seconds` on a busy machine


def timed(work: Callable[[], Result]) -> Timed[Result]:
    start, processor_start = time.perf_counter(), time.process_time()
    result = work()
    return Timed(result, time.perf_counter() - start, time.process_time() - processor_start)


def require(agreed: bool, complaint: str) -> None:
    """Speed counts only if the results match, so a mismatch ends the benchmark with no ratio."""
    if not agreed:
        sys.exit(f"error: {complaint}")


def report(name: str, **figures: object) -> None:
    rounded = {
        key: float(f"{each:.4g}") if isinstance(each, float) else each for key, each in figures.items()
    }
    print(json.dumps({"benchmark": name, **rounded}), flush=True)
