"""Documents by id."""

from typing import NamedTuple

import polars as pl


class Document(NamedTuple):
    title: str
    body: str
    category: str = ""


def by_id(documents: pl.DataFrame) -> dict[str, Document]:
    rows = documents.select("doc_id", *Document._fields).iter_rows()
    return {doc_id: Document(*fields) for doc_id, *fields in rows}
