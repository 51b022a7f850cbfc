"""The DVC stages. Each reads parameters and tables, calls the library, and writes tables."""

import sys
from importlib.util import find_spec

# DVC takes `python` from PATH, so it may be any Python at all.
if absent := [name for name in ("perducer_core", "polars", "pydantic") if find_spec(name) is None]:
    sys.exit(
        f"error: the `python` on PATH is {sys.executable}, which lacks {absent[0]}. "
        "Activate the environment that PerDucer is installed in, then run DVC again."
    )
