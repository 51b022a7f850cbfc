"""PerDucer against each baseline, query by query."""

from collections.abc import Mapping

import numpy as np

from perducer_core.evaluation.intervals import interval
from perducer_core.evaluation.panel import Panel
from perducer_core.evaluation.scoring import SystemScores, rounded

LEADS = ("gain", "lift", "rouge_l", "pse_jsd")
_SWAPPED = ("rouge_l", "pse_jsd")


def leads(ours: SystemScores, theirs: SystemScores, panel: Panel, *, seed: int) -> dict[str, float]:
    """Our figure minus theirs, with its paired interval, on the queries where both have one."""
    margins = {name: ours.columns[name] - theirs.columns[name] for name in LEADS}
    found = {}
    for name in ("gain", "lift", "rouge_l"):
        found |= panel.estimate(name, margins[name], seed=seed)
    # PerSEval scores an article's readers together, so only articles can be resampled.
    if by_article := panel.article_means(margins["pse_jsd"]):
        values = np.array(list(by_article.values()))
        found["pse_jsd"] = float(values.mean())
        if bounds := interval(values, readers=(), articles=list(by_article), seed=seed):
            found["pse_jsd_low"], found["pse_jsd_high"] = bounds
    return rounded(found)


def swapped_figures(swapped: SystemScores) -> dict[str, float]:
    """What a baseline scores when its readers exchange outputs."""
    return {f"swapped_{name}": swapped.figures[name] for name in _SWAPPED if name in swapped.figures}


def behind(lead: Mapping[str, float]) -> list[str]:
    """The figures whose interval lies wholly on the baseline's side of zero."""
    return [name for name in LEADS if lead.get(f"{name}_high", 0) < 0]
