"""APE (Song et al., 2023): how far a system's summaries are in style from those that readers write.

It is that distance over the distance of random editors' headlines. It pools all readers, so it cannot tell
whether a summary went to the right one.
"""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.evaluation import autoencoder
from perducer_core.evaluation.autoencoder import END, SPECIALS, START, UNKNOWN, Autoencoder, Tokens
from perducer_core.evaluation.frechet import frechet_distance
from perducer_core.seeds import derive_seed
from perducer_core.text.vectors import read_vectors
from perducer_core.text.words import words

FOLDS = 2
VOCABULARY = 50_000
MAX_WORDS = 512
# The features span BOTTLENECK dimensions, and fewer points than this cannot give their covariance.
MIN_TEXTS = autoencoder.BOTTLENECK + 1
_PUBLISHED_FOLD = 10_300
_FEW_TEXTS = 1_000

_FORMS = {"ape": False, "ape_authors": True}


class _Yardstick(NamedTuple):
    """What every system is measured with. Lists are by row of the queries."""

    folds: list[list[int]]  # rows
    autoencoders: list[Autoencoder]
    references: list[Tokens]
    base: list[Tokens]


class Ape:
    def __init__(self, path: Path, *, seed: int) -> None:
        if not path.is_file():
            raise PerDucerError(
                f"measure_models.ape is {str(path)!r}, which is not a file. "
                "Give the path of word vectors in GloVe's text format, such as glove.6B.100d.txt."
            )
        known, self._vectors = read_vectors(path, first=VOCABULARY)
        if (dim := self._vectors.shape[1]) % autoencoder.HEADS:
            raise PerDucerError(
                f"{path}: its vectors have {dim} numbers, and ape needs an even number. "
                "Set measure_models.ape to another file, such as glove.6B.100d.txt."
            )
        self._ids = {word: number for number, word in enumerate(known, len(SPECIALS))}
        self._seed = seed
        self._queries = pl.DataFrame()
        self._yardstick: _Yardstick | None = None
        self.notes: list[str] = []
        self.settings: dict[str, object] = {
            "vectors": path.name,
            "checksum": zlib.crc32(self._vectors.data),
            "words": len(known),
            "dimensions": dim,
            "folds": FOLDS,
            "epochs": autoencoder.REGIME.epochs,
        }

    def figures(
        self, queries: pl.DataFrame, titles: Sequence[str | None], summaries: Sequence[str | None]
    ) -> dict[str, float]:
        """`ape` and `ape_authors`, on the rows that have a summary. A note explains any that is absent."""
        if not queries.equals(self._queries):
            self._queries, self._yardstick = queries, self._prepare(queries, titles)
        if not (stick := self._yardstick):
            return {}
        folds = [[row for row in fold if summaries[row] is not None] for fold in stick.folds]
        if min(map(len, folds)) < MIN_TEXTS:
            self._note(f"APE is undefined for a system that answered under {MIN_TEXTS} queries of a fold.")
            return {}
        sets = (stick.references, [self._tokens(summary or "") for summary in summaries], stick.base)
        found = {
            name: np.mean(
                [
                    _ratio(network, sets, rows, authors=authors)
                    for network, rows in zip(stick.autoencoders, folds, strict=True)
                ]
            )
            for name, authors in _FORMS.items()
        }
        if not np.isfinite(list(found.values())).all():
            self._note("APE is undefined: its word vectors cannot tell the references from the titles.")
            return {}
        return {name: float(value) for name, value in found.items()}

    def _prepare(self, queries: pl.DataFrame, titles: Sequence[str | None]) -> _Yardstick | None:
        folds = fold_rows(queries)
        headlines = sorted(title for title in titles if title and words(title))
        smallest = min(map(len, folds))
        if smallest < MIN_TEXTS:
            self._note(
                f"APE is undefined: it needs {FOLDS * MIN_TEXTS} references that readers wrote, "
                f"and there are {sum(map(len, folds))}."
            )
            return None
        if not headlines:
            self._note("APE is undefined: its base is editors' headlines, and no article has a title.")
            return None

        references = [self._tokens(text) for text in queries["reference"].fill_null("")]
        fitted = [
            autoencoder.fit_autoencoder(
                self._vectors,
                [references[row] for other in folds if other is not fold for row in other],
                seed=derive_seed(self._seed, "ape", number),
            )
            for number, fold in enumerate(folds)
        ]
        read = [token for fold in folds for row in fold for token in references[row][1:-1]]
        self._note(
            "APE compares style over all readers together, so it cannot see who is reading. "
            f"Its word vectors lack {read.count(UNKNOWN) / max(1, len(read)):.0%} of the references' words."
        )
        if smallest < _FEW_TEXTS:
            self._note(
                f"APE is rough here: a fold has {smallest} references, against {_PUBLISHED_FOLD:,} as "
                f"published, and its autoencoder had at most {max(updates for _, updates in fitted)} updates."
            )
        draws = (derive_seed(self._seed, "ape base", query) % len(headlines) for query in queries["query_id"])
        base = [self._tokens(headlines[draw]) for draw in draws]
        return _Yardstick(folds, [network for network, _ in fitted], references, base)

    def _tokens(self, text: str) -> Tokens:
        if len(found := words(text)) > MAX_WORDS:
            self._note(f"APE reads only the first {MAX_WORDS} words of a text, and some have more.")
        return [START, *(self._ids.get(word, UNKNOWN) for word in found[:MAX_WORDS]), END]

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def fold_rows(queries: pl.DataFrame) -> list[list[int]]:
    """Each reader's real references, in the order of their query_id, are cut into FOLDS runs.

    Those left over go to each fold in turn, so that readers with one or three queries leave none short.
    """
    real = queries.with_row_index("row").filter(~pl.col("surrogate")).sort("user_id", "query_id")
    dealt = real.with_columns(fold=pl.int_range(pl.len()) % FOLDS)
    runs = dealt.with_columns(pl.col("fold").sort().over("user_id"))
    return [runs.filter(fold=fold)["row"].to_list() for fold in range(FOLDS)]


def _ratio(network: Autoencoder, sets: Sequence[list[Tokens]], rows: list[int], *, authors: bool) -> float:
    """F(references, summaries) / F(references, base) for one fold, or NaN if the second is nothing."""
    readers, system, base = (
        network.features([texts[row] for row in rows], pad_to=max(map(len, texts)) if authors else None)
        for texts in sets
    )
    ours, theirs = (frechet_distance(readers, other, scalar_means=authors) for other in (system, base))
    return ours / theirs if theirs > 1e-9 else np.nan
