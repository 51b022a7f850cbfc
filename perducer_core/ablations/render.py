"""A table as Markdown, LaTeX and CSV. The first two split it in two, to fit a terminal or a page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from perducer_core.ablations.catalogue import PUBLISHED_MODEL
from perducer_core.ablations.figures import DIFFERENCES, KEYPHRASES, PERSEVAL, Line
from perducer_core.ablations.parameters import tested_on
from perducer_core.ablations.plan import Table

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
class Sheet:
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
        grids = "\n\\par\\medskip\n".join(map(_tabular, self._grids()))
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
        names = (*PERSEVAL, "rouge_l", *DIFFERENCES, *KEYPHRASES, *self.table.ablation.extras)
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
        scores = self._grid((*PERSEVAL, "rouge_l", *self._present(self.table.ablation.extras)))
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


def _tabular(grid: Grid) -> str:
    header, *rows = (" & ".join(map(_latex_cell, row)) + r" \\" for row in grid)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}"
    return "\n".join([opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])


def _latex_cell(cell: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", escape_latex(cell))  # A minus sign, not a hyphen.
