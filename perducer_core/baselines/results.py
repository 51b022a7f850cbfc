"""A baseline's folder of results: a table for each of its rows, and what to say beside them."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal

import polars as pl
from pydantic import ValidationError

from perducer_core.baselines.fold import Predictions
from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, write_json
from perducer_core.core.settings import Section
from perducer_core.summarizers.systems import reply_table

_ABOUT = "about.json"


class About(Section):
    format_version: Literal[1, 2] = 2
    rows: list[str]  # the first is the baseline's own, and the others are its variants
    controls: tuple[str, ...] = ()  # tables that are no rows of the results; version 1 has none
    figures: dict[str, float]
    notes: list[str]


def write_results(folder: Path, outcomes: Sequence[Predictions], *, name: str) -> None:
    """Pool the folds' outcomes."""
    rows = {name: [reply_table(each.replies, cues=each.cues) for each in outcomes]}
    for variant in outcomes[0].variants:
        rows[f"{name}_{variant}"] = [reply_table(each.variants[variant]) for each in outcomes]
    controls = {
        f"{name}.{kind}": [reply_table(each.controls[kind]) for each in outcomes]
        for kind in outcomes[0].controls
    }
    with atomic(folder) as temporary:
        for row, parts in (rows | controls).items():
            tables.write_table(
                pl.concat(parts).sort("query_id"), temporary / f"{row}.parquet", tables.REPLIES
            )
        about = About(
            rows=list(rows),
            controls=tuple(outcomes[0].controls),
            figures=_mean(outcomes),
            notes=_notes(outcomes),
        )
        write_json(temporary / _ABOUT, about.model_dump())
        shutil.rmtree(folder, ignore_errors=True)  # DVC has removed it, unless the stage is run by hand.


def read_results(folder: Path) -> tuple[dict[str, pl.DataFrame], About]:
    try:
        about = About.model_validate_json((folder / _ABOUT).read_bytes())
    except (OSError, ValidationError) as error:
        raise PerDucerError(f"{folder / _ABOUT} is missing or damaged. Run `dvc repro`.") from error
    return {row: tables.read_replies(folder / f"{row}.parquet") for row in about.rows}, about


def read_controls(folder: Path, about: About) -> dict[str, pl.DataFrame]:
    return {kind: tables.read_replies(folder / f"{about.rows[0]}.{kind}.parquet") for kind in about.controls}


def _notes(outcomes: Sequence[Predictions]) -> list[str]:
    """Each is said once. It counts within a fold, so it names those that it holds for."""
    notes = list(dict.fromkeys(note for each in outcomes for note in each.notes))
    if len(outcomes) == 1:
        return notes
    folds = {note: [f"fold {n}" for n, each in enumerate(outcomes) if note in each.notes] for note in notes}
    return [f"{note} ({', '.join(own)})" for note, own in folds.items()]


def _mean(outcomes: Sequence[Predictions]) -> dict[str, float]:
    """Of the figures that every fold has. The mean of several intervals would not be one."""
    names = [name for name in outcomes[0].figures if all(name in each.figures for each in outcomes)]
    if len(outcomes) > 1:
        names = [name for name in names if not name.endswith(("_low", "_high"))]
    return {name: fmean(each.figures[name] for each in outcomes) for name in names}
