"""Word precision of keyphrase rankings, which shows what the model learnt before any summarizer runs."""

from collections.abc import Iterable, Sequence

import numpy as np

from perducer_core.evaluation.accuracy import top_words
from perducer_core.evaluation.panel import Panel, gain
from perducer_core.text.words import words


def keyphrase_figures(
    panel: Panel,
    rankings: Iterable[Iterable[str]],
    generic_rankings: Iterable[Iterable[str]],
    donors: Sequence[int],
    *,
    n: int,
    language: str,
    seed: int,
) -> dict[str, float]:
    """The share of a ranking's first `n` distinct content words that the reference holds, with controls.

    A ranking that runs out of words is still divided by `n`, so saying less earns nothing.
    """
    personal_words = [top_words(ranking, n=n, language=language) for ranking in rankings]
    generic_words = [top_words(ranking, n=n, language=language) for ranking in generic_rankings]
    references = [set(words(reference)) for reference in panel.references]

    def precision(chosen: set[str], row: int) -> float:
        return len(chosen & references[row]) / n

    own = np.array([precision(chosen, row) for row, chosen in enumerate(personal_words)])
    generic = np.array([precision(chosen, row) for row, chosen in enumerate(generic_words)])
    swapped = np.array([precision(personal_words[donor], row) for row, donor in enumerate(donors)])
    lifts = panel.lift(own, generic, generic_empty=np.array([not chosen for chosen in generic_words]))
    gains = panel.blank()
    for rows in panel.compared.values():
        has_empty = not all(personal_words[row] for row in rows)
        gains[rows] = gain(rows, lambda a, b: precision(personal_words[a], b), has_empty=has_empty)
    return {
        "own": own.mean(),
        "generic": generic.mean(),
        "swapped": swapped.mean(),
        **panel.estimate("gain", gains, seed=seed),
        **panel.estimate("lift", lifts, seed=seed),
    }
