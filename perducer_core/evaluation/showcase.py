"""One article's summaries, for reading in a terminal."""

import textwrap
from collections.abc import Mapping

import polars as pl

from perducer_core.graph.documents import Document

READERS = 3
CUES = 5
SHOWN = ("system", "user_id", "doc_id", "summary", "cues", "reference")  # the columns that it reads


def showcase(scores: pl.DataFrame, documents: Mapping[str, Document]) -> str:
    """Readers who wrote different references for the same article. No score plays a part in the choice."""
    rows = scores.filter(system="perducer").unique(["doc_id", "reference"], keep="first", maintain_order=True)
    article = max(rows.partition_by("doc_id"), key=len)
    doc_id = article["doc_id"][0]
    lines = [_field("Article", documents[doc_id].title or documents[doc_id].body)]
    lines.append(_field("No cues", scores.filter(system="plain", doc_id=doc_id)["summary"][0]))
    for row in article.head(READERS).iter_rows(named=True):
        lines += [
            "",
            _field("Reader", row["user_id"]),
            _field("Top cues", ", ".join(row["cues"][:CUES])),
            _field("PerDucer", row["summary"]),
            _field("Their own", row["reference"]),
        ]
    return "\n".join(lines)


def _field(label: str, text: str | None) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text or "")
    return f"{label:<10} {textwrap.shorten(printable, 240, placeholder=' ...')}"
