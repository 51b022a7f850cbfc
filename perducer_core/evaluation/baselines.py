"""Baselines beside their own controls, and paired differences from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from perducer_core.evaluation.metrics import personalization
from perducer_core.evaluation.metrics.personalization import QueryGroups
from perducer_core.evaluation.metrics.scoring import COMPARED, Summaries, SystemScores, margins

# A control's figures that stand beside its baseline's, as in `swapped_rouge_l`.
_BESIDE = {
    "swapped": ("rouge_l", "pse_jsd"),
    "generic": ("rouge_l",),
    "plain": ("rouge_l",),
    "noise": ("pse_jsd",),
}


def own_controls(
    system: str,
    summaries: Sequence[str | None],
    written: Mapping[str, pl.DataFrame],
    groups: QueryGroups,
    articles: dict[str, str],
    *,
    seed: int,
) -> dict[str, list[str | None]]:
    """`written` has the REPLIES tables of the controls that the baseline wrote itself, if any."""

    def texts(kind: str) -> list[str | None]:
        rows = written[kind].filter(pl.col("fault").is_null()) if kind in written else None
        found = {} if rows is None else dict(rows.select("query_id", "summary").iter_rows())
        return list(map(found.get, groups.queries["query_id"]))

    lone, spare = set(groups.lone), texts("swapped")
    donors = enumerate(personalization.swapped_rows(groups, seed=seed))
    controls = {"swapped": [spare[row] if row in lone else summaries[donor] for row, donor in donors]}
    controls |= {kind: texts(kind) for kind in ("generic", "plain") if kind in written}
    if "generic" in written:
        controls["noise"] = personalization.noisy(groups, controls["generic"], articles, seed=seed)
    return {f"{system}/{kind}": each for kind, each in controls.items()}


@dataclass(frozen=True)
class Pairing:
    groups: QueryGroups
    summaries: Summaries
    scores: Mapping[str, SystemScores]
    score: Callable[[Summaries], Mapping[str, SystemScores]]
    seed: int

    def control_figures(self, system: str) -> dict[str, float]:
        found: dict[str, float] = {}
        for kind, names in _BESIDE.items():
            if control := self.scores.get(f"{system}/{kind}"):
                found |= {f"{kind}_{x}": control.figures[x] for x in names if x in control.figures}
        if f"{system}/noise" in self.scores:
            lead = self.lead(system, f"{system}/noise", names=["pse_jsd"])
            found |= {name.replace("pse_jsd", "pse_jsd_over_noise"): each for name, each in lead.items()}
        return found

    def lead(self, ours: str, theirs: str, *, names: Sequence[str] = COMPARED) -> dict[str, float]:
        """On the queries that both answered.

        Gain and PerSEval depend on an article's other readers, so a fair difference needs the same ones.
        """
        failed = {x: [each is None for each in self.summaries[x]] for x in (ours, theirs)}
        scores = self.scores
        if failed[ours] != failed[theirs]:
            either = list(map(max, failed[ours], failed[theirs]))
            needed = [x for x in self.summaries if x.partition("/")[0] in (*failed, "generic", "swapped")]
            shared = {
                x: [None if out else each for each, out in zip(self.summaries[x], either, strict=True)]
                for x in failed
            }
            scores = self.score({x: self.summaries[x] for x in needed} | shared)
        return margins(scores[ours], scores[theirs], names, self.groups, seed=self.seed)
