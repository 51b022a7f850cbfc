"""The measures that go beyond overlap with a reference: some always, and slow ones that need a model."""

from collections.abc import Iterable, Mapping
from functools import cache, partial

import numpy as np
import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.evaluation import entailment, semantic
from perducer_core.evaluation.accuracy import top_cue_use
from perducer_core.evaluation.bertscore import BertScore
from perducer_core.evaluation.faithfulness import Facts
from perducer_core.evaluation.repetition import repeats
from perducer_core.evaluation.scoring import rounded
from perducer_core.pretrained import revision

MODEL_MEASURES = ("entailment", "bertscore", "embedding_distance")
COLUMNS = ("top_cue_use", "repetition", "invented", *MODEL_MEASURES, "rating_proxy")


class Quality:
    """`measures` gives a model for each of MODEL_MEASURES that is wanted. A wrong one is refused at once."""

    def __init__(self, measures: Mapping[str, str], *, language: str) -> None:
        for name, model in measures.items():
            if name not in MODEL_MEASURES:
                raise PerDucerError(f"there is no measure {name!r}. Choose from {', '.join(MODEL_MEASURES)}.")
            if not model:
                raise PerDucerError(f"the measure {name} has no model. Name one, or leave the measure out.")
        self._language = language
        self._facts = cache(partial(Facts, language=language))
        self._nli = entailment.Entailment(measures["entailment"]) if "entailment" in measures else None
        self._bert = BertScore(measures["bertscore"]) if "bertscore" in measures else None
        self._embedder = measures.get("embedding_distance")

        self.notes = [semantic.PROXY_NOTE] if self._embedder else []
        self.settings: dict[str, dict[str, object]] = {
            name: {"model": model, "revision": revision(model)} for name, model in sorted(measures.items())
        }
        if self._nli:
            self.settings["entailment"] |= {
                "threshold": entailment.THRESHOLD,
                "passages": entailment.PASSAGES,
                "passage_words": entailment.PASSAGE_WORDS,
            }
        if self._bert:
            self.settings["bertscore"] |= {
                "layer": self._bert.layer or "last",
                "idf": False,
                "rescaled": False,
            }

    def score(
        self, summaries: list[str], cues: list[list[str]], *, articles: list[str], references: list[str]
    ) -> pl.DataFrame:
        """COLUMNS for each summary: null for a measure that is off, and for top_cue_use without cues."""
        language = self._language
        found: dict[str, Iterable[float | None]] = {name: [None] * len(summaries) for name in COLUMNS}
        found["top_cue_use"] = [
            top_cue_use(own, summary, language=language) for own, summary in zip(cues, summaries, strict=True)
        ]
        found["repetition"] = [repeats(summary, language=language) for summary in summaries]
        found["invented"] = [
            bool(self._facts(article).invented(summary))
            for article, summary in zip(articles, summaries, strict=True)
        ]
        if self._nli:
            found["entailment"] = self._nli.entailed(articles, summaries, language=language)
        if self._bert:
            found["bertscore"] = self._bert.score(list(zip(summaries, references, strict=True)))
        if self._embedder:
            distances = semantic.embedding_distances(summaries, references, model=self._embedder)
            found |= {"embedding_distance": distances, "rating_proxy": semantic.rating_proxy(distances)}
        return pl.DataFrame({name: pl.Series(values).cast(pl.Float64) for name, values in found.items()})


def figures(scores: pl.DataFrame) -> dict[str, float]:
    """The mean of each of COLUMNS that has any values."""
    means = {name: mean for name, mean in scores.mean().row(0, named=True).items() if mean is not None}
    if "rating_proxy" in means:  # Table 16 rates a system's mean distance, which is not the mean rating.
        means["rating_proxy"] = semantic.rating_proxy(np.array(means["embedding_distance"]))
    return rounded(means)
