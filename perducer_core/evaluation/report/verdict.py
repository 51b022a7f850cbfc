"""What a run's figures do and do not show, in words."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from perducer_core.evaluation.metrics.scoring import PERSEVAL

Metrics = Mapping[str, Mapping[str, float]]
Answer = Literal["yes", "partly", "unclear", "no", "unknown"]

ANSWERS = {
    "yes": "Yes",
    "partly": "Partly",
    "unclear": "Cannot tell",
    "no": "No",
    "unknown": "Not measurable",
}
COLLAPSED = 0.5  # Cues that follow their articles share a few percent, even within one field.
LITTLE_ROOM = 0.02  # of ROUGE-1; a judgement
_CLICK_QUESTIONS = {
    "swapped": "Does a reader's history predict their clicks better than another reader's does?",
    "similarity": "Does the trained network predict them better than plain similarity to the history?",
    "popularity": "Does it predict them better than popularity does?",
}


class Finding(NamedTuple):
    question: str
    answer: Answer
    evidence: str


class Verdict(NamedTuple):
    headline: str
    findings: list[Finding]


def verdict(metrics: Metrics, over_noise: Mapping[str, float] = {}) -> Verdict:
    """No answer is yes unless its interval lies above zero. Personalization needs both gain and lift."""
    own = metrics.get("perducer", {})
    gain = _difference(own, "gain", "Does a reader's summary suit them better than other readers' do?")
    lift = _difference(own, "lift", "Does it suit them better than one made without their history?")
    findings, headline = [gain, lift, _against_noise(over_noise)], _headline(gain.answer, lift.answer)
    if clicks := metrics.get("clicks"):
        on_clicks = _on_clicks(clicks)
        findings = [each for each in findings if each.answer != "unknown"] + on_clicks
        if gain.answer == lift.answer == "unknown":
            headline = _click_headline(on_clicks[0].answer, cues=on_clicks[-1].answer)
    return Verdict(headline, findings)


def warnings(metrics: Metrics, *, sameness: float) -> list[str]:
    """What would make the other figures misleading."""
    found = []
    if sameness > COLLAPSED:
        found.append(
            f"The cues have collapsed: two different articles share {sameness:.0%} of their leading words. "
            "Train for more updates (`min_updates`) or on more summaries, or set `decoder: document`."
        )
    oracle = metrics.get("oracle", {})
    if "lift" in oracle and (oracle["lift"] < LITTLE_ROOM or oracle.get("lift_low", 0) <= 0):
        found.append(
            f"There is little room: even cues from the references earn a lift of only {oracle['lift']:+.4f}, "
            "or one that may be chance. The summarizer, or the number of queries, limits "
            "what better cues can show."
        )
    return found


def _on_clicks(figures: Mapping[str, float]) -> list[Finding]:
    findings = []
    for name, question in _CLICK_QUESTIONS.items():
        found = _difference(figures, f"over_{name}", question, called="difference")
        areas = f"Held-out AUC is {figures['auc']:.3f} against {figures[f'auc_{name}']:.3f}."
        findings.append(found._replace(evidence=f"{areas} {found.evidence}"))
    question = "Are a reader's cues nearer to what they open later than another reader's cues are?"
    return [*findings, _difference(figures, "cue_gain", question, called="difference in cosine")]


def _click_headline(history: Answer, *, cues: Answer) -> str:
    if history != "yes":
        return "Histories are not shown to predict clicks."
    if cues != "yes":
        return "Histories predict clicks, but the keyphrases are not shown to be personal."
    return "Histories predict clicks. Only a live test can tell whether the headlines help."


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


def _against_noise(margins: Mapping[str, float]) -> Finding:
    question = "Does its PerSEval beat that of random noise?"
    if "pse_jsd" not in margins:
        return Finding(question, "unknown", "PerSEval is undefined for these queries.")
    forms = {name: _difference(margins, name, question, called="margin in PSE-JSD") for name in PERSEVAL}
    answers, evidence = {each.answer for each in forms.values()}, forms["pse_jsd"].evidence
    if len(answers) == 1:
        return Finding(question, answers.pop(), evidence)
    unshown = ", ".join(name for name, each in forms.items() if each.answer != "yes")
    return Finding(
        question, "partly" if "yes" in answers else "unclear", f"{evidence} No margin is shown on {unshown}."
    )
