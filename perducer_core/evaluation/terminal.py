"""Results as plain text."""

from collections.abc import Mapping, Sequence

from perducer_core.evaluation.clicks import MARGINS
from perducer_core.evaluation.comparison import LEADS
from perducer_core.evaluation.scoring import DIFFERENCES

Figures = Mapping[str, float | None]

_UNDEFINED = "-"
_ENTRIES = {"keyphrases": "keyphrases (word precision)", "clicks": "clicks (held-out AUC)"}  # not systems


def results_table(metrics: Mapping[str, Figures]) -> str:
    """A run's metrics.json: a line for each system, then one each for the keyphrases and the clicks."""
    rows = [["system", "pse_jsd", "rouge_l", "gain [95% interval]", "lift [95% interval]"]]
    rows += [
        [system, *(_cell(figures, name) for name in ("pse_jsd", "rouge_l", "gain", "lift"))]
        for system, figures in metrics.items()
        if system not in _ENTRIES
    ]
    lines = [
        f"{label}: " + ", ".join(f"{name} {_cell(metrics[entry], name)}" for name in _means(metrics[entry]))
        for entry, label in _ENTRIES.items()
        if entry in metrics
    ]
    return "\n\n".join([_align(rows), *lines])


def leads_table(leads: Mapping[str, Figures]) -> str:
    """PerDucer's figures minus each baseline's, with paired 95% intervals."""
    rows = [[system, *(_signed(figures, name) for name in LEADS)] for system, figures in leads.items()]
    return _align([["perducer minus", *LEADS], *rows])


def figures_table(figures: Figures) -> str:
    """One system's figures, a line each, with intervals beside their means."""
    return _align([[name, _cell(figures, name)] for name in _means(figures)])


def _means(figures: Figures) -> list[str]:
    return [name for name in figures if not name.endswith(("_low", "_high"))]


def _cell(figures: Figures, name: str) -> str:
    value = figures.get(name)
    if value is None or name in (*DIFFERENCES, *MARGINS):
        return _signed(figures, name)
    return str(value) if isinstance(value, int) else f"{value:.4f}"


def _signed(figures: Figures, name: str) -> str:
    value, low, high = figures.get(name), figures.get(f"{name}_low"), figures.get(f"{name}_high")
    if value is None:
        return _UNDEFINED
    return f"{value:+.4f}" if low is None or high is None else f"{value:+.4f} [{low:+.4f}, {high:+.4f}]"


def _align(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
