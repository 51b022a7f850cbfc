"""Tables that may not fit in memory, mapped from a temporary file."""

import mmap
import tempfile
from collections.abc import Iterable
from itertools import chain, islice, pairwise

import polars as pl

from perducer_core.cache import cache_folder
from perducer_core.errors import PerDucerError


def spool(parts: Iterable[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    """The parts as one table. If there are several, their rows stay on disk until they are read."""
    parts = iter(parts)
    first = list(islice(parts, 2))
    if len(first) < 2:
        return first[0] if first else pl.DataFrame(schema=schema)
    import pyarrow  # Polars copies a file's contents, but shares those of Arrow's arrays.

    mapped, ends = _map(chain(first, parts))
    buffer = pyarrow.py_buffer(mapped)
    tables = (pyarrow.ipc.open_stream(buffer[start:end]).read_all() for start, end in pairwise([0, *ends]))
    return pl.concat([pl.DataFrame(table) for table in tables], rechunk=False)


def _map(parts: Iterable[pl.DataFrame]) -> tuple[mmap.mmap, list[int]]:
    """The parts' bytes, and where each ends. The file has no name, so not even a kill leaves it behind."""
    folder = cache_folder()  # The system's temporary folder is often memory itself.
    ends = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            for part in parts:
                file.write(part.write_ipc_stream(None).getbuffer())
                ends.append(file.tell())
            file.flush()
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), ends
    except OSError as error:
        raise PerDucerError(
            f"{folder}: cannot keep a large table here ({error}). "
            "Free some disk space, or set PERDUCER_CACHE to another folder."
        ) from error
