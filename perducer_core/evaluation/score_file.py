"""Score a file of any system's summaries, exactly as the pipeline scores its own."""

from pathlib import Path

from perducer_core.evaluation.panel import Panel
from perducer_core.evaluation.score_input import read_score_input
from perducer_core.evaluation.scoring import HEADLINE, SECONDARY, score_systems

_COUNTS = ("queries", "readers", "articles", "one_reader_articles")


def score_file(path: Path, *, language: str, seed: int) -> tuple[dict[str, float | None], list[str]]:
    """Every figure and count by name, None where it is undefined, and the notes that say why."""
    rows = read_score_input(path)
    panel = Panel(rows.with_row_index("query_id").with_columns(surrogate=False))
    summaries = {name: panel.queries[name].to_list() for name in ("summary", "generic") if name in rows}
    scores, notes = score_systems(panel, rows.unique("doc_id"), summaries, language=language, seed=seed)
    if "generic" not in summaries:
        notes.append("Lift is undefined: it needs a generic column, the output without personalization.")
    own = scores["summary"]
    figures = {name: own.figures.get(name) for name in HEADLINE + SECONDARY}
    counts = {name: panel.counts[name] for name in _COUNTS} | {"empty_outputs": own.empty_outputs}
    return {**figures, **counts}, notes
