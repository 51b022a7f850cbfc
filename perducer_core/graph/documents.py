"""Documents by id, and those that are near-copies of one another."""

from typing import NamedTuple

import polars as pl

from perducer_core.core import paths, tables

_MIN_SENTENCE_CHARACTERS = 40  # a judgement, as is the next
_MAX_DOCUMENTS = 10  # A sentence in more documents than this is boilerplate.


class Document(NamedTuple):
    title: str
    body: str
    category: str = ""


def by_id(documents: pl.DataFrame) -> dict[str, Document]:
    rows = documents.select("doc_id", *Document._fields).iter_rows()
    return {doc_id: Document(*fields) for doc_id, *fields in rows}


def near_copies(documents: pl.DataFrame) -> pl.DataFrame:
    """(doc_id, copy) pairs, both ways round, that share over half of the shorter one's long sentences."""
    sentence = pl.col("sentence")
    hashed = (
        documents.lazy()
        # Splitting is several times as fast as one pattern that finds the long sentences.
        .select("doc_id", sentence=pl.col("body").str.replace_all("[!?。！？।]", ".").str.split("."))
        .explode("sentence")
        .with_columns(sentence.str.replace(r"^\W+", ""))
        .filter(sentence.str.len_chars() > _MIN_SENTENCE_CHARACTERS)
        .with_columns(sentence.hash())
        .unique()
        .filter(pl.len().over("sentence") <= _MAX_DOCUMENTS)
        .with_columns(size=pl.len().over("doc_id"))
    )
    return (
        hashed.join(hashed.rename({"doc_id": "copy", "size": "copy_size"}), on="sentence")
        .filter(pl.col("doc_id") != pl.col("copy"))
        .group_by("doc_id", "copy")
        .agg(shared=pl.len(), shorter=pl.min_horizontal("size", "copy_size").first())
        .filter(2 * pl.col("shared") > pl.col("shorter"))
        .select("doc_id", "copy")
        .sort("doc_id", "copy")
        .collect()
    )


def read_documents() -> dict[str, Document]:
    """The project's own, from `build_uig`."""
    return by_id(tables.read_table(paths.DOCUMENTS, tables.DOCUMENTS))
