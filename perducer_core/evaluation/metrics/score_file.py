"""Score a file of any system's summaries, exactly as the pipeline scores its own."""

from pathlib import Path

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.corpus import PAIR, first_of
from perducer_core.datasets.ids import one_spelling
from perducer_core.datasets.table.cells import read_cells
from perducer_core.datasets.table.headings import Columns
from perducer_core.evaluation.metrics.personalization import QueryGroups
from perducer_core.evaluation.metrics.scoring import MAIN_FIGURES, SECONDARY, score_systems

_COUNTS = ("queries", "readers", "articles", "one_reader_articles")
# Such as <n>, </s>, <|im_end|>, <a href="...">, [SEP] and &amp;, but not "a < b" or "[sic]".
_TOKEN = r"</?[\pL|｜][^<>\s]*( [\w-]+=[^<>]*| /)?>|\[/?(CLS|SEP|PAD|UNK|MASK|INST|BOS|EOS)\]|&#?\w+;"

REQUIRED = ("doc_id", "user_id", "body", "reference", "summary")
OPTIONAL = ("title", "generic")


def score_file(path: Path, *, language: str, seed: int) -> tuple[dict[str, float | None], list[str]]:
    """Every figure and count by name, None where it is undefined, and the notes that say why."""
    rows = read_score_input(path)
    groups = QueryGroups(rows.with_row_index("query_id").with_columns(surrogate=False))
    summaries = {name: groups.queries[name].to_list() for name in ("summary", "generic") if name in rows}
    scores, notes = score_systems(groups, rows.unique("doc_id"), summaries, language=language, seed=seed)
    if "generic" not in summaries:
        notes.append("Lift is undefined: it needs a generic column, the output without personalization.")
    notes += token_notes(rows)
    own = scores["summary"]
    figures = {name: own.figures.get(name) for name in MAIN_FIGURES + SECONDARY}
    counts = {name: groups.counts[name] for name in _COUNTS} | {"empty_outputs": own.empty_outputs}
    return {**figures, **counts}, notes


def token_notes(rows: pl.DataFrame) -> list[str]:
    """Texts are scored as they are given, so whatever a decoder or a page left in them counts as words."""
    notes = []
    for texts in rows.select("^(summary|generic|reference)$"):
        if len(marked := texts.filter(texts.str.contains(_TOKEN))):
            tokens = marked.str.extract_all(_TOKEN).explode().str.head(40).unique(maintain_order=True)
            notes.append(
                f"In {len(marked):,} of {len(texts):,} rows, {texts.name} holds a model's tokens or HTML, "
                f"such as {' '.join(tokens.head(5))}. They count as words, so remove them and score again."
            )
    return notes


def read_score_input(path: Path) -> pl.DataFrame:
    """The file's rows as text: the required columns, `title`, and `generic` if the file has it."""
    table = read_cells(path, Columns(REQUIRED, OPTIONAL))
    if table.rows.is_empty():
        raise PerDucerError(f"{path}: it has no rows. Give it one for each article and reader.")
    needed = [*REQUIRED, *(["generic"] if "generic" in table.rows else [])]
    table = table.whole(needed).having("title")
    table = table.with_columns(**{name: one_spelling(table.rows[name]) for name in PAIR})

    repeats = table.rows.with_columns(first=pl.col("row").first().over(PAIR)).filter(~first_of(*PAIR))
    for row, first, user_id, doc_id in repeats.head(1).select("row", "first", *PAIR).iter_rows():
        place = table.place(first, seen_from=row)
        raise table.fault(
            row, f"doc_id {doc_id!r} with user_id {user_id!r} repeats {place}. Keep one of them."
        )
    for name in ("title", "body"):
        table.refuse_conflicts("doc_id", name)
    return table.rows.select(*needed, "title")
