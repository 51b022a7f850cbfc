"""What the stages of the baselines share."""

import sys
from collections.abc import Iterator, Mapping
from typing import TypeVar

import polars as pl

from perducer_core import tables
from perducer_core.baselines.study import Study, studies
from perducer_core.errors import PerDucerError
from perducer_core.graph.slates import SLATES
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.settings import Entry, Settings
from perducer_core.task import Task
from stages import project

_Entry = TypeVar("_Entry", bound=Entry)


def named_entry(table: Mapping[str, _Entry]) -> tuple[str, _Entry]:
    """The entry that the command line names."""
    name = " ".join(sys.argv[1:])
    if name not in table:
        raise PerDucerError(f"{name!r} is not in params.yaml. Name one of: {', '.join(table)}.")
    return name, table[name]


def read_studies(settings: Settings) -> Iterator[Study]:
    return studies(
        settings,
        Task.read(project.TASK),
        project.read_documents(),
        training=read_trajectories(project.TRAJECTORIES),
        histories=read_trajectories(project.HISTORIES),
        queries=pl.concat([project.read_queries("validation"), project.read_queries("test")]),
        slates=tables.read_table(project.SLATES, SLATES),
    )
