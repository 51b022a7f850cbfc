"""How training summaries treat each word, whoever wrote them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

_PRIOR_DOCUMENTS = 2  # the weight of the overall rate in a word's own
_PRIOR_USES = 0.1


class WordCounts(NamedTuple):
    """Each is [words]."""

    evidence: np.ndarray  # the number of training documents that hold the word
    documents: np.ndarray  # that number as a share
    rate: np.ndarray  # the smoothed share of their summaries that keep it
    log_frequency: np.ndarray  # the sum, over them, of the log of its count
    usage: np.ndarray  # the smoothed share of all summaries that use it, whether their document does or not


class Lexicon:
    def __init__(self, kept_words: pl.DataFrame) -> None:
        present = pl.col("frequency") > 0
        parts = kept_words.explode("words", "frequency", "kept").drop_nulls("words")
        words = parts["words"].unique(maintain_order=True).to_list()
        self._index = {word: row for row, word in enumerate(words)}
        self._unknown = len(words)  # a row of zeros
        rows = np.array([self._index[word] for word in parts["words"]], dtype=int)
        # What one document adds to one word's totals: [pairs, 4].
        added = (
            parts.select(
                seen=present,
                kept=present * pl.col("kept"),
                log=pl.col("frequency").clip(1).log(),
                used="kept",
            )
            .cast(pl.Float64)
            .to_numpy()
        )
        self._totals = np.zeros((len(words) + 1, 4))
        np.add.at(self._totals, rows, added)
        stops = np.cumsum(kept_words["words"].list.len())[:-1]
        self._by_document = dict(
            zip(
                kept_words["doc_id"],
                zip(np.split(rows, stops), np.split(added, stops), strict=True),
                strict=False,
            )
        )
        seen, kept, *_ = self._totals.sum(0)
        self._overall = (kept + 1) / (seen + 2)

    def counts(self, words: Sequence[str], *, leaving_out: str) -> WordCounts:
        """Figures from the other documents, or a training document's features would hold its own labels."""
        rows = [self._index.get(word, self._unknown) for word in words]
        totals, others = self._totals[rows], len(self._by_document)
        if leaving_out in self._by_document and rows:
            own = dict(zip(*self._by_document[leaving_out], strict=True))
            totals, others = totals - np.array([own[row] for row in rows]), others - 1
        seen, kept, log_frequency, used = totals.clip(min=0).T
        return WordCounts(
            evidence=seen,
            documents=seen / max(others, 1),
            rate=(kept + _PRIOR_DOCUMENTS * self._overall) / (seen + _PRIOR_DOCUMENTS),
            log_frequency=log_frequency,
            usage=(used + _PRIOR_USES) / (others + 1),
        )
