"""The copies of a reader that a project's earlier runs left in its DVC cache."""

from collections.abc import Collection, Iterator
from pathlib import Path

import polars as pl
from markupsafe import escape

from perducer_core.core import tables
from perducer_core.serving.feed.collect import COLLECTED, logged_id

_REPORT = b"<title>PerDucer on "


def cached_copies(cache: Path, user_ids: Collection[str]) -> Iterator[Path]:
    """The pipeline's own tables and reports that name one of these readers. No raw data is among them."""
    ids = list(map(logged_id, user_ids))
    for path in sorted(cache.glob("files/md5/*/*")):
        with path.open("rb") as file:
            opening = file.read(1000)
        if opening.startswith(b"PAR1") and tables.is_stamped(path):
            table = pl.scan_parquet(path, glob=False)
            schema = table.collect_schema()
            is_output = "user_id" in schema and schema != COLLECTED
            if is_output and table.select(pl.col("user_id").is_in(ids).any()).collect().item():
                yield path
        elif _REPORT in opening:
            page = path.read_text("utf-8", "replace")
            if any(f"<bdi>Reader {escape(each)}</bdi>" in page for each in ids):
                yield path
