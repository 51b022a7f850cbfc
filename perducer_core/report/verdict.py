"""What a run's figures do and do not show, in words."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from perducer_core.metrics.scoring import PERSEVAL

Metrics = Mapping[str, Mapping[str, float]]
Answer = Literal["yes", "partly", "unclear", "no", "unknown"]


class Finding(NamedTuple):
    question: str
    answer: Answer
    evidence: str


class Verdict(NamedTuple):
    headline: str
    findings: list[Finding]


def verdict(metrics: Metrics) -> Verdict:
    """Personalization is claimed only if the intervals of both gain and lift lie above zero."""
    own = metrics["perducer"]
    gain = _difference(own, "gain", "Does a reader's summary suit them better than other readers' do?")
    lift = _difference(own, "lift", "Does it suit them better than one made without their history?")
    findings = [gain, lift, _against_noise(metrics)]
    if clicks := metrics.get("clicks"):
        findings = [each for each in findings if each.answer != "unknown"] + _on_clicks(clicks)
    return Verdict(_headline(gain.answer, lift.answer), findings)


def _on_clicks(figures: Mapping[str, float]) -> list[Finding]:
    findings = []
    for name, rival in {"swapped": "another reader's", "popularity": "popularity"}.items():
        question = f"Does a reader's history foretell their clicks better than {rival} does?"
        found = _difference(figures, f"over_{name}", question, called="difference")
        areas = f"Held-out AUC is {figures['auc']:.3f} against {figures[f'auc_{name}']:.3f}."
        findings.append(found._replace(evidence=f"{areas} {found.evidence}"))
    return findings


def _headline(gain: Answer, lift: Answer) -> str:
    if lift == "no":
        return "Readers' histories made their summaries worse."
    if gain == "no":
        return "Readers were better served by each other's summaries."
    if gain == lift == "yes":
        return "Summaries follow their readers, and beat generic ones."
    if gain == "yes":
        return "Summaries follow their readers, but are not shown to beat generic ones."
    if lift == "yes":
        return "Summaries beat generic ones, but are not shown to be personal."
    if gain == lift == "unknown":
        return "This run cannot measure personalization."
    return "This run shows no clear personalization."


def _difference(figures: Mapping[str, float], name: str, question: str, *, called: str = "") -> Finding:
    if name not in figures:
        return Finding(question, "unknown", f"The {name} is undefined for these queries.")
    mean = f"The {called or name} is {figures[name]:+.4f}"
    if f"{name}_low" not in figures:
        return Finding(question, "unknown", f"{mean}, but there is too little data for an interval.")
    low, high = figures[f"{name}_low"], figures[f"{name}_high"]
    measured = f"{mean}, and its 95% interval, {low:+.4f} to {high:+.4f},"
    if low > 0:
        return Finding(question, "yes", f"{measured} lies above zero.")
    if high < 0:
        return Finding(question, "no", f"{measured} lies below zero.")
    return Finding(question, "unclear", f"{measured} includes zero.")


def _against_noise(metrics: Metrics) -> Finding:
    question = "Does its PerSEval beat that of random noise?"
    own, noise = metrics["perducer"], metrics["noise"]
    if "pse_jsd" not in own or "pse_jsd" not in noise:
        return Finding(question, "unknown", "PerSEval is undefined for these queries.")
    evidence = f"PSE-JSD is {own['pse_jsd']:.4f}, against {noise['pse_jsd']:.4f} for noise."
    lost = [name for name in PERSEVAL if own[name] <= noise[name]]
    if lost:
        evidence += f" Noise does as well or better on {', '.join(lost)}."
    answer: Answer = "no" if len(lost) == len(PERSEVAL) else "partly" if lost else "yes"
    return Finding(question, answer, f"{evidence} There are no intervals, so a small margin may be chance.")
