"""The lexicon as it is exported: totals for each word, and no article's id, words or summaries."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import polars as pl

from perducer_core.core import tables
from perducer_core.core.hashing import digest
from perducer_core.inducer.lexicon import Lexicon, Totals, WordCounts, add_up

_SUMS = ("seen", "kept", "log_frequency", "used")
_WORDS = pl.Schema({"word": pl.String(), **dict.fromkeys(_SUMS, pl.Float64())})
# The id is a hash of the article's words. The lists are in their alphabetical order, and useless alone.
_ARTICLES = pl.Schema({"doc_id": pl.String(), "frequency": pl.List(pl.Int32), "kept": pl.List(pl.Float32)})


class ExportedLexicon(Lexicon):
    """A training article may be in a reader's history. As in training, its own share is then left out."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        words = tables.read_table(folder / "words.parquet", _WORDS)
        rows = {word: row for row, word in enumerate(words["word"])}
        totals = Totals(rows, words.select(_SUMS).to_numpy())
        return cls(tables.read_table(folder / "articles.parquet", _ARTICLES), totals)

    def counts(self, words: Sequence[str], *, leaving_out: str) -> WordCounts:
        """A caller's ids need not be the project's, so an article is known by its words."""
        return super().counts(words, leaving_out=_key(words))

    def _own_words(self, own: dict[str, Any], asked: Sequence[str]) -> Sequence[str]:
        return sorted(asked)


def write_lexicon(kept_words: pl.DataFrame, folder: Path) -> None:
    """From one fold's tables.KEPT_WORDS. Both tables are sorted, so that their order tells nothing."""
    rows, sums = add_up(kept_words)
    words = pl.DataFrame({"word": list(rows), **dict(zip(_SUMS, sums.T, strict=True))}, _WORDS)
    tables.write_table(words.sort("word"), folder / "words.parquet", _WORDS)

    present = pl.col("frequency").list.eval((pl.element() > 0).arg_true())
    articles = kept_words.select(pl.col("words", "frequency", "kept").list.gather(present))
    keys = pl.Series([_key(each.to_list()) for each in articles["words"]], dtype=pl.String)
    ordered = articles.with_columns(doc_id=keys).sort("doc_id", maintain_order=True)
    tables.write_table(ordered, folder / "articles.parquet", _ARTICLES)


def _key(words: Sequence[str]) -> str:
    return digest(sorted(words))[:16]
