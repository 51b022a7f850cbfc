"""Surrogate references, for the queries that no reader wrote a summary for."""

from collections.abc import Sequence

import polars as pl

from perducer_core import tables
from perducer_core.graph.pickers import Picker
from perducer_core.graph.queries import with_histories
from perducer_core.graph.trajectory import Trajectory


def surrogate_references(
    queries: pl.DataFrame, histories: Sequence[Trajectory], picker: Picker
) -> pl.DataFrame:
    """The sentence that suits the reader's earlier clicks. Without one, the neutral summary stands."""
    lacking = with_histories(queries.filter("surrogate"), histories)
    picked = picker.pick((query.doc_id, query.history) for query in lacking)
    rows = [(query.query_id, sentence) for query, sentence in zip(lacking, picked, strict=True) if sentence]
    return pl.DataFrame(rows, tables.REFERENCES, orient="row")
