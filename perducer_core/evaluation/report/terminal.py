"""Results as plain text."""

import json
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import polars as pl

from perducer_core.core import paths, tables
from perducer_core.evaluation.evaluate import SCORES
from perducer_core.evaluation.metrics.clicks import MARGINS
from perducer_core.evaluation.metrics.scoring import COMPARED
from perducer_core.evaluation.report.verdict import ANSWERS, verdict
from perducer_core.graph.documents import Document, read_documents

Figures = Mapping[str, float | None]

_SIGNED = ("gain", "lift", *MARGINS)
_COSTS = {"prompt_tokens": ".0f", "seconds": ".2f"}
_ENTRIES = {
    "keyphrases": "keyphrases: the precision of the top-ranked words, against the reader's own summary",
    "clicks": "clicks: AUC on held-out articles, where chance is 0.5",
    "lamp": "lamp: LaMP's own ROUGE",
}  # not systems
_LEGEND = """\
Cues are a reader's top keyphrases. Gain compares their output with other readers', and lift with `generic`,
which has no history. `swapped` has another reader's history, and `oracle` may see the answer. `plain` has
no cues, and `noise` has random words. pse_jsd is PerSEval. docs/metrics.md defines them all."""
_CLICK_LEGEND = """\
`auc` is the trained network's, against drawn articles. The next two rank by plain likeness, or by another
reader's history, and over_X is the margin over X. `auc_skips` is against real skips within an impression, as
is a most-read list's `auc_popularity`. docs/metrics.md defines them all. "Cannot tell" below means that a
wide interval includes zero, which is usual with fewer than some hundreds of readers."""

_NAMED = ("dataset", "evaluate_on", "encoder", "k", "seed", "summarizer")

READERS = 3
CUES = 5
SHOWN = ("system", "user_id", "doc_id", "summary", "cues", "reference", "surrogate", "lift")


def results_table(metrics: Mapping[str, Figures]) -> str:
    """A run's metrics.json: a line for each system, then the figures of the keyphrases and the clicks."""
    rows = [
        [
            "system",
            "pse_jsd",
            "rouge_l",
            "gain [95% interval]",
            "lift [95% interval]",
            "prompt_tokens",
            "seconds",
        ]
    ]
    for system, figures in metrics.items():
        if system not in _ENTRIES and "rouge_l" in figures:
            levels = (_cell(figures, name, signed=False, bounded=False) for name in ("pse_jsd", "rouge_l"))
            differences = (_cell(figures, name, signed=True) for name in ("gain", "lift"))
            costs = (f"{figures[name]:{form}}" if name in figures else "-" for name, form in _COSTS.items())
            rows.append([system, *levels, *differences, *costs])
    others = [
        f"{label}\n{textwrap.indent(figures_table(metrics[entry]), '  ')}"
        for entry, label in _ENTRIES.items()
        if entry in metrics
    ]
    return "\n\n".join([align(rows), *others] if rows[1:] else others)


def warning_lines(details: Mapping[str, Any]) -> list[str]:
    return [f"warning: {each}" for each in details.get("warnings", ())]


def leads_table(leads: Mapping[str, Figures], *, ours: str = "perducer") -> str:
    """One system's figures minus each baseline's, with paired 95% intervals."""
    rows = [
        [system, *(_cell(figures, name, signed=True) for name in COMPARED)]
        for system, figures in leads.items()
    ]
    return align([[f"{ours} minus", *COMPARED], *rows])


def figures_table(figures: Figures) -> str:
    """One system's figures, a line each, with intervals beside their means."""
    means = [name for name in figures if not name.endswith(("_low", "_high"))]
    return align([[name, _cell(figures, name, signed=name in _SIGNED)] for name in means])


def _cell(figures: Figures, name: str, *, signed: bool, bounded: bool = True) -> str:
    value, *bounds = (figures.get(name + end) for end in ("", "_low", "_high"))
    if value is None:
        return "-"
    form = "{:+.4f}" if signed else "{}" if isinstance(value, int) else "{:.4f}"
    return (f"{form} [{form}, {form}]" if bounded and None not in bounds else form).format(value, *bounds)


def align(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def showcase(scores: pl.DataFrame, documents: Mapping[str, Document]) -> str:
    """The article that best shows readers getting different summaries, each of which suits them."""
    lift = pl.col("lift").fill_null(0)
    plain = scores.filter(system="plain").unique("doc_id", keep="first").select("doc_id", plain="summary")
    rows = scores.filter(system="perducer").join(plain, on="doc_id", how="left", maintain_order="left")
    rows = rows.sort(-lift, maintain_order=True)
    rows = rows.sort(~pl.struct("doc_id", "summary").is_first_distinct(), maintain_order=True)

    def contrast(shown: pl.DataFrame) -> tuple[int, bool]:
        return shown["summary"].n_unique(), bool(shown["summary"].ne_missing(shown["plain"]).any())

    article = max(
        (each.head(READERS) for each in rows.partition_by("doc_id")),
        key=lambda shown: (*contrast(shown), shown.select(lift.min()).item()),
    )
    if contrast(article) == (1, False):
        return "There is no example to show, since every reader got what the summarizer gives with no cues."
    doc_id, helped = article["doc_id"][0], article.select(lift.min() > 0).item()
    lines = [
        "An article on which it worked well. The report has others, chosen without regard to their scores."
        if helped
        else "An article for which the cues changed the output.",
        _field("Article", documents[doc_id].title or documents[doc_id].body),
        _field("No cues", article["plain"][0]),
    ]
    for row in article.iter_rows(named=True):
        lines += ["", *_reader(row, {"PerDucer": row["summary"]})]
    return "\n".join(lines)


def contestants(scores: pl.DataFrame, documents: Mapping[str, Document], rivals: Iterable[str]) -> str:
    """What `cued` and its rivals wrote for one query."""
    first = scores.filter(system="cued").row(0, named=True)
    own = scores.filter(user_id=first["user_id"], doc_id=first["doc_id"])
    texts, article = dict(own.select("system", "summary").iter_rows()), documents[first["doc_id"]]
    lines = [
        "The first query, whatever its scores. The report has others.",
        _field("Article", article.title or article.body),
        *_reader(first, {name: texts.get(name) for name in ("cued", *rivals)}),
    ]
    return "\n".join(lines)


def _reader(row: Mapping[str, Any], texts: Mapping[str, str | None]) -> list[str]:
    return [
        _field("Reader", row["user_id"]),
        _field("Top cues", ", ".join(row["cues"][:CUES])),
        *(_field(name, text) for name, text in texts.items()),
        *([] if row["surrogate"] else [_field("Their own", row["reference"])]),
    ]


def _field(label: str, text: str | None) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text or "")
    return f"{label:<10} {textwrap.shorten(printable, 240, placeholder=' ...')}"


def last_run(parameters: Mapping[str, Any]) -> str:
    """The project's results as they are stored. `parameters` are those that dvc.lock records for them."""
    scores = tables.read_table(
        paths.RESULTS / "scores.parquet", pl.Schema({name: SCORES[name] for name in SHOWN})
    )
    metrics, details = (
        json.loads((paths.RESULTS / f"{name}.json").read_bytes()) for name in ("metrics", "details")
    )
    found = verdict(metrics, details)
    leads, documents = details.get("cued_minus"), read_documents()
    answers = []
    for topic, findings in groupby(found.findings, attrgetter("topic")):
        answers += [[topic, ""], *([f"  {each.question}", ANSWERS[each.answer]] for each in findings)]
    by_profile = parameters.get(f"profiles.{parameters.get('profile')}", {})
    named = {key: parameters[key] for key in _NAMED if key in parameters}
    parts = [
        ", ".join(
            f"{key}: {by_profile.get(key, value) if value == 'auto' else value}"
            for key, value in named.items()
        ),
        results_table(metrics),
        _LEGEND if "rouge_l" in metrics.get("perducer", {}) else _CLICK_LEGEND * ("clicks" in metrics),
        leads_table(leads, ours="cued") if leads else "",
        contestants(scores, documents, leads) if leads else showcase(scores, documents),
        *warning_lines(details),
        align(answers),
        f"Verdict: {found.headline}",
    ]
    if parameters.get("dataset") == "sample":
        parts[-1] += (
            "\nThe sample is model-written, with simulated readers: it shows only that the pipeline works."
        )
    return "\n\n".join(filter(None, [*parts, f"The report is {paths.RESULTS / 'report.html'}."]))
