"""PerDucer against each baseline, query by query."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from perducer_core.evaluation.intervals import interval
from perducer_core.evaluation.panel import Panel
from perducer_core.evaluation.scoring import Summaries, SystemScores, rounded

LEADS = ("gain", "lift", "rouge_l", "pse_jsd")
_SWAPPED = ("rouge_l", "pse_jsd")

Score = Callable[[Summaries], dict[str, SystemScores]]


def leads(
    system: str,
    summaries: Summaries,
    scores: Mapping[str, SystemScores],
    score: Score,
    panel: Panel,
    *,
    seed: int,
) -> dict[str, float]:
    """PerDucer's figures minus the system's, with paired intervals, on the queries that both answered."""
    pairs = list(zip(summaries["perducer"], summaries[system], strict=True))
    if any((ours is None) != (theirs is None) for ours, theirs in pairs):
        # Gain and PerSEval depend on an article's other readers, so both need the same ones.
        shared = [(None, None) if None in pair else pair for pair in pairs]
        both = dict(zip(("perducer", system), zip(*shared, strict=True), strict=True))
        scores = score({**both, "generic": summaries["generic"]})
    ours, theirs = scores["perducer"], scores[system]
    margins = {name: ours.columns[name] - theirs.columns[name] for name in LEADS}
    found: dict[str, float] = {}
    for name in ("gain", "lift", "rouge_l"):
        found |= panel.estimate(name, margins[name], seed=seed)
    # PerSEval scores an article's readers together, so only articles can be resampled.
    if by_article := panel.article_means(margins["pse_jsd"]):
        values = np.array(list(by_article.values()))
        found["pse_jsd"] = float(values.mean())
        if bounds := interval(values, readers=(), articles=list(by_article), seed=seed):
            found["pse_jsd_low"], found["pse_jsd_high"] = bounds
    return rounded(found)


def swapped_figures(summaries: Sequence[str | None], donors: Sequence[int], score: Score) -> dict[str, float]:
    """What a baseline scores when its readers exchange outputs."""
    figures = score({"swapped": [summaries[donor] for donor in donors]})["swapped"].figures
    return {f"swapped_{name}": figures[name] for name in _SWAPPED if name in figures}


def behind(lead: Mapping[str, float]) -> list[str]:
    """The figures whose interval lies wholly on the baseline's side of zero."""
    return [name for name in LEADS if lead.get(f"{name}_high", 0) < 0]
