"""The table that `perducer score` reads."""

from pathlib import Path

import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.readers.corpus import PAIR, first_of
from perducer_core.readers.headings import Columns
from perducer_core.readers.table import read_cells

REQUIRED = ("doc_id", "user_id", "body", "reference", "summary")
OPTIONAL = ("title", "generic")


def read_score_input(path: Path) -> pl.DataFrame:
    """The file's rows as text: the required columns, `title`, and `generic` if the file has it."""
    table = read_cells(path, Columns(REQUIRED, OPTIONAL))
    if table.rows.is_empty():
        raise PerDucerError(f"{path}: it has no rows. Give it one for each article and reader.")
    needed = [*REQUIRED, *(["generic"] if "generic" in table.rows else [])]
    table = table.whole(needed)
    if "title" not in table.rows:
        table = table.with_rows(table.rows.with_columns(title=pl.lit("")))

    repeats = table.rows.with_columns(first=pl.col("row").first().over(PAIR)).filter(~first_of(*PAIR))
    for row, first, user_id, doc_id in repeats.head(1).select("row", "first", *PAIR).iter_rows():
        place = table.place(first, seen_from=row)
        raise table.fault(
            row, f"doc_id {doc_id!r} with user_id {user_id!r} repeats {place}. Keep one of them."
        )
    for name in ("title", "body"):
        table.refuse_conflicts("doc_id", name)
    return table.rows.select(*needed, "title")
