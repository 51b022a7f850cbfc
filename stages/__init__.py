"""The DVC stages. Each reads parameters and tables, calls the library, and writes tables."""

import atexit
import gc
import sys
from importlib.util import find_spec

# A stage makes millions of objects that live until it ends. Looking for cycles among them, as often as
# Python does and again on the way out, takes a quarter of a short stage's time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

# DVC takes `python` from PATH, so it may be any Python at all.
if absent := [name for name in ("perducer_core", "polars", "pydantic") if find_spec(name) is None]:
    sys.exit(
        f"error: the `python` on PATH is {sys.executable}, which lacks {absent[0]}. "
        "Activate the environment that PerDucer is installed in, then run DVC again."
    )
