"""An ablation's table: means over seeds, their spread and intervals, as Markdown, LaTeX and CSV."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import polars as pl
from dvc.api import DVCFileSystem
from tabulate import LATEX_ESCAPE_RULES, tabulate

from perducer_core import __version__
from perducer_core.core import pretrained
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_json, write_text
from perducer_core.core.hashing import digest
from perducer_core.core.paths import RAW, RESULTS
from perducer_core.core.settings import COPYING, Settings, parse_yaml
from perducer_core.evaluation.metrics.bootstrap import estimate
from perducer_core.evaluation.metrics.scoring import rounded
from perducer_core.inducer.nodes import make_node_embedder

Published = tuple[float, float, float]
"""PSE-JSD, PSE-SU4 and PSE-METEOR on PENS, with PUBLISHED_MODEL."""

PUBLISHED_MODEL = "DeepSeek-R1-14B"
PERSEVAL = ("pse_jsd", "pse_su4_authors", "pse_meteor")
DIFFERENCES = ("gain", "lift")
KEYPHRASES = ("kp_own", "kp_gain", "kp_lift")
CLICKS = ("auc", "over_similarity", "cue_gain")


class Run(NamedTuple):
    name: str  # the experiment's
    overrides: tuple[str, ...]
    settings: Settings

    def __str__(self) -> str:
        return f"{self.name} ({' '.join(self.overrides)})"


@dataclass(frozen=True)
class Row:
    label: str
    changes: Mapping[str, object]  # values by dotted parameter name
    published: Published | None = None
    share: Fraction = Fraction(1)  # of each reader's queries, from the first
    runs: Sequence[Run] = ()  # one for each seed


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    paper_table: int | None
    rows: Sequence[Row]
    notes: Sequence[str] = ()

    @property
    def runs(self) -> list[Run]:
        return [run for row in self.rows for run in row.runs]


class Result(NamedTuple):
    revision: str
    inputs: dict[str, str]  # DVC's hashes of the code and the raw data, by path
    metrics: dict[str, dict[str, float]]
    details: dict[str, Any]
    counts: dict[str, Any]
    scores: pl.DataFrame  # PerDucer's own


def read_result(revision: str) -> Result:
    files = DVCFileSystem(rev=revision)
    locked = parse_yaml(files.read_bytes("dvc.lock"))["stages"]
    stages = [stage for name, stage in locked.items() if "@" not in name]  # Dropped baselines linger there.
    hashes = {each["path"]: each["md5"] for stage in stages for each in stage.get("deps", ())}
    inputs = {path: md5 for path, md5 in hashes.items() if not path.startswith("data/artifacts/")}
    metrics, details, counts, scores = (
        files.read_bytes((RESULTS / name).as_posix())
        for name in ("metrics.json", "details.json", "counts.json", "scores.parquet")
    )
    own = pl.read_parquet(scores).filter(system="perducer").drop("summary", "cues", "reference")
    return Result(revision, inputs, json.loads(metrics), json.loads(details), json.loads(counts), own)


def write_table(table: Table, results: Mapping[str, Result], out: Path, *, commit: str, edited: bool) -> None:
    """Print it, and write its files. A run that `results` lacks has failed."""
    lines = [line(row, results) for row in table.rows]
    record = _provenance(table, results, commit=commit, edited=edited)
    settings = table.runs[0].settings
    origin = f" (the paper's table {table.paper_table})" if table.paper_table else ""
    caption = (
        f"{table.title}{origin}: {tested_on(settings)}, {settings.evaluate_on} queries, {settings.summarizer}"
    )
    published = any("published_model" in each for each in lines)
    notes = [f"Published: the paper's PSE-JSD / PSE-SU4 / PSE-METEOR, with {PUBLISHED_MODEL}."] * published
    notes += table.notes
    for run in table.runs:
        details = results[run.name].details if run.name in results else {"notes": [f"{run} failed."]}
        notes += [each for each in (*details["notes"], *details.get("caveats", ())) if each not in notes]

    clicks = [name for name in CLICKS if any(name in each for each in lines)]
    groups = [[*PERSEVAL, "rouge_l"] + ["published"] * published, [*DIFFERENCES, *KEYPHRASES]]
    if clicks and not any("rouge_l" in each for each in lines):
        groups = [[*CLICKS]]
    grids = [_grid(table.name, lines, names) for names in groups]

    bullets = "\n".join(f"- {each}" for each in notes)
    parts = [f"### {caption}", *map(_markdown, grids), bullets, f"`{record['signature']}`"]
    print("\n\n".join(filter(None, parts)), end="\n\n")
    write_text(out / f"{table.name}.tex", _latex(table.name, caption, grids, [*notes, record["signature"]]))
    write_text(out / f"{table.name}.csv", _csv(table.name, lines, clicks=clicks, published=published))
    write_json(out / "provenance.json", read_provenance(out) | {table.name: record})


def line(row: Row, results: Mapping[str, Result]) -> dict[str, Any]:
    """The row's cells in the CSV file, as far as they are defined."""
    names = [run.name for run in row.runs]
    cells = {"setting": row.label, "seeds": len(names), "experiments": " ".join(names)}
    if not results.keys() >= set(names):  # A mean over the seeds that finished would not compare with others.
        return cells | {"status": "failed"}
    own, settings = [results[name] for name in names], row.runs[0].settings
    scores = [first_queries(result.scores, row.share) for result in own]
    by_seed = [_means(each) for each in scores]
    if row.share == 1:  # metrics.json describes the whole run.
        by_seed = [means | _whole_run(result) for means, result in zip(by_seed, own, strict=True)]
    figures: dict[str, float] = {}
    for name in DIFFERENCES:
        figures |= _over_seeds(name, scores, seed=settings.seed)
    for name in set(by_seed[0]).intersection(*by_seed):
        values = [each[name] for each in by_seed]
        figures |= {name: fmean(values)} | ({f"{name}_sd": stdev(values)} if len(values) > 1 else {})
    if row.published and _as_published(row, own[0].counts):
        figures |= {f"published_{name}": each for name, each in zip(PERSEVAL, row.published, strict=True)}
        cells["published_model"] = PUBLISHED_MODEL
    return cells | rounded(figures) | {"status": "ok", "queries": scores[0].height}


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


def _over_seeds(name: str, scores: list[pl.DataFrame], *, seed: int) -> dict[str, float]:
    """The interval of each query's mean over the seeds. Seeds share queries, so they are not more of them."""
    first, *others = (each.select("query_id", "user_id", "doc_id", name).drop_nulls(name) for each in scores)
    if not all(other.drop(name).equals(first.drop(name)) for other in others):
        raise PerDucerError("the seeds were scored on different queries. Give --seeds one seed at a time.")
    values = sum((other[name] for other in others), first[name]).to_numpy() / len(scores)
    return estimate(name, values, readers=list(first["user_id"]), articles=list(first["doc_id"]), seed=seed)


def _as_published(row: Row, counts: Mapping[str, Any]) -> bool:
    """Whether it tests on PENS by its protocol, having trained there, or on Reddit if it crosses domains."""
    settings = row.runs[0].settings
    target = tested_on(settings)
    source = None if settings.dataset == target else counts[settings.dataset]["format"]
    crosses = row.changes.get("test_dataset", "none") != "none"
    return (
        counts[target]["format"] == "pens"
        and settings.for_dataset(target).split != "document"
        and settings.evaluate_on == "test"
        and source == ("reddit" if crosses else None)
    )


Grid = list[list[str]]


def _grid(ablation: str, lines: Sequence[Mapping[str, Any]], names: Sequence[str]) -> Grid:
    header = [f"{name} [95% interval]" if name in DIFFERENCES else name for name in names]
    return [
        [ablation, *header],
        *([each["setting"], *(_cell(each, name) for name in names)] for each in lines),
    ]


def _cell(line: Mapping[str, Any], name: str) -> str:
    if name == "published" and "published_model" in line:
        return " / ".join(f"{line[f'published_{each}']:.3f}" for each in PERSEVAL)
    if name not in line:
        return "failed" if line["status"] == "failed" else "-"
    sign = "+" if name.endswith(DIFFERENCES) else ""
    value, *bounds = (
        f"{line[key]:{sign}.4f}" for key in (name, f"{name}_low", f"{name}_high") if key in line
    )
    return f"{value} [{', '.join(bounds)}]" if bounds else value


def _tabulate(grid: Grid, style: str) -> str:
    alignment = ["left", *["right"] * (len(grid[0]) - 1)]
    return tabulate(grid, "firstrow", style, disable_numparse=True, colalign=alignment)


def _markdown(grid: Grid) -> str:
    return _tabulate([[re.sub(r"([\\|])", r"\\\1", cell) for cell in row] for row in grid], "pipe")


def tabular(grid: Grid) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", _tabulate(grid, "latex"))  # A minus sign, not a hyphen.


def _latex(name: str, caption: str, grids: Sequence[Grid], notes: Sequence[str]) -> str:
    escapes = str.maketrans(LATEX_ESCAPE_RULES)
    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize",
        rf"\caption{{{caption.translate(escapes)}}}",
        rf"\label{{tab:{name.replace('_', '-')}}}",
        "\n\\par\\medskip\n".join(map(tabular, grids)),
        r"\par\medskip\raggedright\scriptsize",
        *(rf"{each.translate(escapes)}\par" for each in notes),
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _csv(name: str, lines: Sequence[Mapping[str, Any]], *, clicks: Sequence[str], published: bool) -> str:
    columns = ["setting", "status", "seeds", "queries"]
    for figure in (*PERSEVAL, "rouge_l", *DIFFERENCES, *KEYPHRASES, *clicks):
        ends = ("", "_low", "_high", "_sd") if figure in DIFFERENCES else ("", "_sd")
        columns += [figure + end for end in ends]
    columns += [f"published_{each}" for each in (*PERSEVAL, "model") if published]
    rows = [{"ablation": name} | {key: each.get(key) for key in (*columns, "experiments")} for each in lines]
    return pl.DataFrame(rows).write_csv(float_precision=5)


def read_provenance(out: Path) -> dict[str, Any]:
    """The records of the tables that earlier calls left in the folder, by ablation."""
    path = out / "provenance.json"
    try:
        return {**json.loads(path.read_bytes())} if path.exists() else {}
    except (ValueError, TypeError):
        raise PerDucerError(f"{path} is not a JSON object. Delete it, or choose another --out.") from None


def _provenance(table: Table, results: Mapping[str, Result], *, commit: str, edited: bool) -> dict[str, Any]:
    runs, metrics = [], set()
    inputs: dict[str, str] = {}
    revisions: dict[str, str | None] = {}
    for row in table.rows:
        for run in row.runs:
            entry: dict[str, Any] = {"row": row.label, "experiment": run.name, "overrides": run.overrides}
            if result := results.get(run.name):
                runs.append(
                    entry | {"revision": result.revision, "metric_settings": result.details["settings"]}
                )
                inputs |= result.inputs
                revisions |= {name: _revision(name) for name in models(run.settings)}
                metrics.add(digest(result.details["settings"] | {"seed": None})[:7])
            else:
                runs.append(entry | {"failure": "it did not finish"})
    data = {
        path: md5 for path, md5 in inputs.items() if Path(path).parent == RAW and Path(path).name != "none"
    }
    code = digest({path: md5 for path, md5 in inputs.items() if Path(path).parent != RAW})
    seeds = sorted({run.settings.seed for run in table.runs})
    parts: dict[str, Sequence[object]] = {
        "commit": [commit[:7] + "+edits" * edited],
        "seeds": seeds,
        "runs": [digest(code, [run.settings.model_dump(mode="json") for run in table.runs])[:7]],
        "data": [f"{Path(path).name}@{md5[:7]}" for path, md5 in data.items()],
        "models": [f"{Path(name).name}@{(known or 'unknown')[:7]}" for name, known in revisions.items()],
        "metrics": sorted(metrics),
    }
    return {
        "signature": " ".join(
            f"{key}:{','.join(map(str, values))}" for key, values in parts.items() if values
        ),
        "version": __version__,
        "commit": commit,
        "code": code,
        "code_is_committed": not edited,
        "seeds": seeds,
        "data": data,
        "models": revisions,
        "runs": runs,
    }


def _revision(model: str) -> str | None:
    try:
        return pretrained.revision(model)
    except PerDucerError:
        return None  # DVC's cache outlives the models, and `dvc pull` fills it from other machines.


def tested_on(settings: Settings) -> str:
    return settings.dataset if settings.test_dataset == "none" else settings.test_dataset


def decodes(settings: Settings) -> bool:
    return settings.summarizers[settings.summarizer].backend not in (*COPYING, "vanilla")


def models(settings: Settings) -> list[str]:
    """The pretrained models that a run loads."""
    language, writer = (
        settings.for_dataset(tested_on(settings)).language,
        settings.summarizers[settings.summarizer],
    )
    names = [settings.embedders.for_language(language), make_node_embedder(settings, language=language).model]
    if writer.model and writer.backend not in (*COPYING, "served"):
        names.append(writer.model)
    if decodes(settings) and settings.writing == "variants":
        names.append(settings.variants.checker_for(language))
    return sorted({name for name in names if name})
