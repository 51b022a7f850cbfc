"""PersonalSum (Zhang et al. 2024): Norwegian news, summarized by readers for themselves."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from perducer_core.datasets.corpus import Corpus, clean, first_of, text_id
from perducer_core.datasets.published import read_delimited

# Worker_source and Question_answer were made along with the summary, and would give it away.
COLUMNS = {"worker_id": "user_id", "Article": "body", "Category": "category", "Worker_summary": "summary"}


def read_personalsum(paths: Sequence[Path]) -> Corpus:
    rows = pl.concat(read_delimited(path, COLUMNS, ids=["worker_id"]) for path in paths)
    ids = pl.Series([text_id(body) for body in rows["body"]], dtype=pl.String)
    rows = rows.with_columns(doc_id=ids, action=pl.lit("summarize"))
    return clean("personalsum", rows.filter(first_of("doc_id")), [rows], Counter())
