"""Results as plain text."""

from collections.abc import Mapping, Sequence

from perducer_core.evaluation.scoring import DIFFERENCES

Figures = Mapping[str, float | None]

_UNDEFINED = "-"


def results_table(metrics: Mapping[str, Figures]) -> str:
    """A run's metrics.json: a line for each system, then one for the keyphrases."""
    rows = [["system", "pse_jsd", "rouge_l", "gain [95% interval]", "lift [95% interval]"]]
    rows += [
        [system, *(_cell(figures, name) for name in ("pse_jsd", "rouge_l", "gain", "lift"))]
        for system, figures in metrics.items()
        if system != "keyphrases"
    ]
    if "keyphrases" not in metrics:
        return _align(rows)
    keyphrases = metrics["keyphrases"]
    names = [name for name in ("own", "generic", "swapped", "gain", "lift") if name in keyphrases]
    precisions = ", ".join(f"{name} {_cell(keyphrases, name)}" for name in names)
    return f"{_align(rows)}\n\nkeyphrases (word precision): {precisions}"


def figures_table(figures: Figures) -> str:
    """One system's figures, a line each, with intervals beside their means."""
    return _align([[name, _cell(figures, name)] for name in figures if not name.endswith(("_low", "_high"))])


def _cell(figures: Figures, name: str) -> str:
    value, low, high = figures.get(name), figures.get(f"{name}_low"), figures.get(f"{name}_high")
    if value is None:
        return _UNDEFINED
    if name not in DIFFERENCES:
        return str(value) if isinstance(value, int) else f"{value:.4f}"
    return f"{value:+.4f}" if low is None or high is None else f"{value:+.4f} [{low:+.4f}, {high:+.4f}]"


def _align(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
