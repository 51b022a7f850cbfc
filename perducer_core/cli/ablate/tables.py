"""An ablation's table: means over seeds, their spread and intervals, as Markdown, LaTeX and CSV."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import fmean, stdev

import polars as pl

from perducer_core.cli.ablate.catalogue import PUBLISHED_MODEL, Published
from perducer_core.cli.ablate.experiments import Outcomes, Result
from perducer_core.cli.ablate.parameters import tested_on
from perducer_core.cli.ablate.plan import Row, Table
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Settings
from perducer_core.metrics.bootstrap import interval
from perducer_core.metrics.scoring import rounded

PERSEVAL = ("pse_jsd", "pse_su4_authors", "pse_meteor")
DIFFERENCES = ("gain", "lift")
KEYPHRASES = ("kp_own", "kp_gain", "kp_lift")
CLICKS = ("auc", "over_similarity", "cue_gain")


@dataclass(frozen=True)
class Line:
    """A row's figures. A name may also appear with `_sd`, and DIFFERENCES with `_low` and `_high`."""

    row: Row
    figures: dict[str, float] | None  # None if any seed's run failed
    queries: int | None = None
    published: Published | None = None


def lines(table: Table, outcomes: Outcomes) -> list[Line]:
    found = []
    for row in table.rows:
        results = [result for run in row.runs if isinstance(result := outcomes[run.name], Result)]
        # A mean over the seeds that happened to finish would not compare with the other rows.
        complete = len(results) == len(row.runs)
        found.append(_line(row, results) if complete else Line(row, None))
    return found


def _line(row: Row, results: list[Result]) -> Line:
    share, settings = row.variant.share, row.runs[0].settings
    scores = [first_queries(result.scores, share) for result in results]
    by_seed = [_means(each) for each in scores]
    if share == 1:  # The other files describe the whole run.
        by_seed = [own | _whole_run(result) for own, result in zip(by_seed, results, strict=True)]
    figures = {}
    for name in by_seed[0]:
        values = [each[name] for each in by_seed if name in each]
        if len(values) == len(by_seed):
            figures[name] = fmean(values)
            figures |= {f"{name}_sd": stdev(values)} if len(values) > 1 else {}
    for name in DIFFERENCES:
        figures |= _bounds(name, scores, seed=settings.seed)
    crosses = row.variant.changes.get("test_dataset", "none") != "none"
    comparable = _as_published(settings, results[0], trained_on="reddit" if crosses else None)
    return Line(row, rounded(figures), scores[0].height, row.variant.published if comparable else None)


def first_queries(scores: pl.DataFrame, share: Fraction) -> pl.DataFrame:
    """Each reader's first queries, their number rounded up so that every reader keeps one."""
    place, count = pl.int_range(pl.len()).over("user_id"), pl.len().over("user_id")
    early = place * share.denominator < count * share.numerator
    return scores.sort("history_length", "query_id").filter(early).sort("query_id")


def _means(scores: pl.DataFrame) -> dict[str, float]:
    """As in metrics.json, PerSEval is a mean over articles, and the rest are means over queries."""
    articles = scores.group_by("doc_id", maintain_order=True).agg(pl.col(PERSEVAL).mean())
    means = articles.select(PERSEVAL).mean().hstack(scores.select("rouge_l", *DIFFERENCES).mean())
    return {name: value for name, value in means.row(0, named=True).items() if value is not None}


def _whole_run(result: Result) -> dict[str, float]:
    keyphrases = {f"kp_{name}": value for name, value in result.metrics.get("keyphrases", {}).items()}
    offered = keyphrases | result.metrics.get("clicks", {})
    return {name: offered[name] for name in (*KEYPHRASES, *CLICKS) if name in offered}


def _bounds(name: str, scores: list[pl.DataFrame], *, seed: int) -> dict[str, float]:
    """The interval of each query's mean over the seeds. Seeds share queries, so they are not more of them."""
    first, *others = (each.select("query_id", "user_id", "doc_id", name).drop_nulls(name) for each in scores)
    if not all(other.drop(name).equals(first.drop(name)) for other in others):
        raise PerDucerError("the seeds were scored on different queries. Give --seeds one seed at a time.")
    values = sum((other[name] for other in others), first[name]).to_numpy() / len(scores)
    bounds = interval(values, readers=list(first["user_id"]), articles=list(first["doc_id"]), seed=seed)
    return {} if bounds is None else {f"{name}_low": bounds[0], f"{name}_high": bounds[1]}


def _as_published(settings: Settings, result: Result, *, trained_on: str | None) -> bool:
    """Whether a run tests on PENS by its protocol, having trained there or on the format `trained_on`."""
    target = tested_on(settings)
    source = None if settings.dataset == target else result.counts[settings.dataset]["format"]
    return (
        result.counts[target]["format"] == "pens"
        and settings.for_dataset(target).split != "document"
        and settings.evaluate_on == "test"
        and source == trained_on
    )


Grid = list[list[str]]

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After \\, a bracket would open an optional argument.
    "]": "{]}",
    "\n": " ",
}


def escape_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


@dataclass(frozen=True)
class RenderedTable:
    table: Table
    lines: Sequence[Line]
    notes: Sequence[str]  # besides the table's own
    signature: str

    def markdown(self) -> str:
        notes = "\n".join(f"- {note}" for note in self._notes())
        parts = [f"### {self._caption()}", *map(_markdown, self._grids()), notes, f"`{self.signature}`"]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        caption = rf"\caption{{{escape_latex(self._caption())}}}"
        label = rf"\label{{tab:{self.table.name.replace('_', '-')}}}"
        grids = "\n\\par\\medskip\n".join(map(tabular, self._grids()))
        small = [rf"{escape_latex(text)}\par" for text in (*self._notes(), self.signature)]
        body = [
            r"\centering\footnotesize",
            caption,
            label,
            grids,
            r"\par\medskip\raggedright\scriptsize",
            *small,
        ]
        return "\n".join([r"\begin{table*}", *body, r"\end{table*}"]) + "\n"

    def csv(self) -> str:
        names = [*PERSEVAL, "rouge_l", *DIFFERENCES, *KEYPHRASES]
        names += self._present(CLICKS)
        columns = [
            name + suffix
            for name in names
            for suffix in (("", "_low", "_high", "_sd") if name in DIFFERENCES else ("", "_sd"))
        ]
        rows = [
            {
                "ablation": self.table.name,
                "setting": line.row.variant.label,
                "status": "failed" if line.figures is None else "ok",
                "seeds": len(line.row.runs),
                "queries": line.queries,
                **{column: (line.figures or {}).get(column) for column in columns},
                **(_published_columns(line) if self._has_published() else {}),
                "experiments": " ".join(run.name for run in line.row.runs),
            }
            for line in self.lines
        ]
        return pl.DataFrame(rows).write_csv(float_precision=5)

    def _has_published(self) -> bool:
        return any(line.published for line in self.lines)

    def _caption(self) -> str:
        ablation, settings = self.table.ablation, self.lines[0].row.runs[0].settings
        origin = f" (the paper's table {ablation.paper_table})" if ablation.paper_table else ""
        queries = f"{tested_on(settings)}, {settings.evaluate_on} queries"
        return f"{ablation.title}{origin}: {queries}, {settings.summarizer}"

    def _notes(self) -> list[str]:
        notes = [*self.table.notes, *self.notes]
        if self._has_published():
            notes.insert(0, f"Published: the paper's PSE-JSD / PSE-SU4 / PSE-METEOR, with {PUBLISHED_MODEL}.")
        return notes

    def _grids(self) -> list[Grid]:
        if self._present(CLICKS) and not self._present(["rouge_l"]):
            return [self._grid(CLICKS)]
        scores = self._grid((*PERSEVAL, "rouge_l"))
        if self._has_published():
            cells = [" / ".join(f"{x:.3f}" for x in line.published or ()) or "-" for line in self.lines]
            scores = [[*row, cell] for row, cell in zip(scores, ["published", *cells], strict=True)]
        return [scores, self._grid((*DIFFERENCES, *KEYPHRASES))]

    def _present(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if any(name in (line.figures or {}) for line in self.lines)]

    def _grid(self, names: Sequence[str]) -> Grid:
        header = [f"{name} [95% interval]" if name in DIFFERENCES else name for name in names]
        rows = [[line.row.variant.label, *(_cell(line, name) for name in names)] for line in self.lines]
        return [[self.table.name, *header], *rows]


def _cell(line: Line, name: str) -> str:
    if line.figures is None:
        return "failed"
    if name not in line.figures:
        return "-"
    sign = "+" if name.endswith(DIFFERENCES) else ""
    keys = [key for key in (name, f"{name}_low", f"{name}_high") if key in line.figures]
    value, *bounds = (f"{line.figures[key]:{sign}.4f}" for key in keys)
    return f"{value} [{', '.join(bounds)}]" if bounds else value


def _published_columns(line: Line) -> dict[str, object]:
    figures = zip(PERSEVAL, line.published or (None,) * len(PERSEVAL), strict=True)
    model = PUBLISHED_MODEL if line.published else None
    return {**{f"published_{name}": value for name, value in figures}, "published_model": model}


def _markdown(grid: Grid) -> str:
    cells = [[re.sub(r"([\\|])", r"\\\1", cell) for cell in row] for row in grid]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    header, *rows = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def tabular(grid: Grid) -> str:
    header, *rows = (" & ".join(map(_latex_cell, row)) + r" \\" for row in grid)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}"
    return "\n".join([opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])


def _latex_cell(cell: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", escape_latex(cell))  # A minus sign, not a hyphen.
