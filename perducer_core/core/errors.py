"""The one error that users are meant to read."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class PerDucerError(Exception):
    """Bad input or a missing resource. The message names the place, the cause and the fix."""


@contextmanager
def plain_errors() -> Iterator[None]:
    """For commands and stages: print what the user can fix as a message, and exit with status 1."""
    try:
        yield
    except (PerDucerError, OSError) as error:
        sys.exit(f"error: {error}")
    except RuntimeError as error:
        if "can't allocate memory" in str(error):  # torch has no class for it on a CPU.
            sys.exit("error: the machine ran out of memory. Lower `batch_size`, or choose a smaller model.")
        if not isinstance(error, getattr(sys.modules.get("torch"), "OutOfMemoryError", ())):
            raise
        sys.exit(
            "error: the GPU ran out of memory. Lower `batch_size`, choose a smaller model, "
            "or set CUDA_VISIBLE_DEVICES to an empty string to stay on the CPU."
        )
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
