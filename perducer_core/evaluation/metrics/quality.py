"""The measures that go beyond overlap with a reference: some always, and slow ones that need a model."""

from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import revision
from perducer_core.core.settings import SummarizerSettings
from perducer_core.evaluation.metrics.accuracy import repeats, top_cue_use
from perducer_core.evaluation.metrics.learned import similarity
from perducer_core.evaluation.metrics.learned.g_eval import ASPECTS, GEval
from perducer_core.evaluation.metrics.learned.similarity import BertScore, Bleurt
from perducer_core.evaluation.metrics.scoring import Summaries, rounded
from perducer_core.text import entailment
from perducer_core.text.facts import Facts

COLUMNS = (
    *("top_cue_use", "repetition", "invented"),
    *("entailment", "bertscore", "embedding_distance", "rating_proxy", "bartscore", "bleurt", *ASPECTS),
)

# What `measure_models` must hold for the measures that read something other than a model.
_NEEDS = {
    "ape": "a file of word vectors in GloVe's text format",
    "g_eval": "an entry of `summarizers` whose backend is served",
}


class Quality:
    """`measures` gives the model, file or entry of each one that is wanted. A wrong one is refused at once.

    `judge` is the entry of `summarizers` that g_eval names.
    """

    def __init__(
        self,
        measures: Mapping[str, str | None],
        *,
        language: str,
        seed: int = 0,
        judge: SummarizerSettings | None = None,
    ) -> None:
        models = {name: model for name, model in measures.items() if model}
        if lacking := [name for name in measures if name not in models]:
            name = lacking[0]
            raise PerDucerError(
                f"the measure {name} has no model. Set measure_models.{name} to "
                f"{_NEEDS.get(name, 'a Hugging Face name or a folder')}, or take {name} out of `measures`."
            )
        self._language = language
        self._facts = cache(partial(Facts, language=language))
        self._g_eval = self._ape = None
        self.settings: dict[str, dict[str, object]] = {}
        # These two come first, since the others may start a download.
        if "g_eval" in models:
            self._g_eval = GEval(models.pop("g_eval"), judge, language=language, seed=seed)
            self.settings["g_eval"] = self._g_eval.settings
        if "ape" in models:
            from perducer_core.evaluation.metrics.learned.ape import Ape

            self._ape = Ape(Path(models.pop("ape")), seed=seed)
            self.settings["ape"] = self._ape.settings
        self._nli = entailment.Entailment(models["entailment"]) if "entailment" in models else None
        self._bert = BertScore(models["bertscore"]) if "bertscore" in models else None
        self._bart = similarity.BartScore(models["bartscore"]) if "bartscore" in models else None
        self._bleurt = Bleurt(models["bleurt"]) if "bleurt" in models else None
        self._embedder = models.get("embedding_distance")

        self.settings |= {
            name: {"model": model, "revision": revision(model)} for name, model in sorted(models.items())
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
        if self._bart:
            self.settings["bartscore"]["direction"] = "the reference, given the summary"

    @property
    def notes(self) -> list[str]:
        """They count what has been scored so far."""
        proxy = [similarity.PROXY_NOTE] if self._embedder else []
        return proxy + [note for measure in (self._ape, self._g_eval) if measure for note in measure.notes]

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
        for model in filter(None, (self._bert, self._bart, self._bleurt)):
            found[model.name] = model.score(list(zip(summaries, references, strict=True)))
        if self._embedder:
            distances = similarity.embedding_distances(summaries, references, model=self._embedder)
            found |= {"embedding_distance": distances, "rating_proxy": similarity.rating_proxy(distances)}
        if self._g_eval:
            found |= self._g_eval.ratings(articles, summaries)
        return pl.DataFrame({name: pl.Series(values).cast(pl.Float64) for name, values in found.items()})

    def system_figures(
        self, queries: pl.DataFrame, documents: pl.DataFrame, summaries: Summaries
    ) -> dict[str, dict[str, float]]:
        """By system, the figures that belong to all of its summaries together."""
        found = self._ape.figures(queries, documents["title"].to_list(), summaries) if self._ape else {}
        return {system: rounded(found.get(system, {})) for system in summaries}


def figures(scores: pl.DataFrame) -> dict[str, float]:
    """The mean of each of COLUMNS that has any values."""
    means = {name: mean for name, mean in scores.mean().row(0, named=True).items() if mean is not None}
    if "rating_proxy" in means:  # Table 16 rates a system's mean distance, which is not the mean rating.
        means["rating_proxy"] = similarity.rating_proxy(np.array(means["embedding_distance"]))
    return rounded(means)
