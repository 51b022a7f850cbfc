"""Where each system's cues come from, when histories are fixed."""

import polars as pl

from perducer_core import tables
from perducer_core.errors import PerDucerError
from perducer_core.graph.queries import references
from perducer_core.settings import SYSTEMS
from perducer_core.summarizers.systems import Rankings, oracle_rankings
from perducer_core.task import Task
from stages import project


def fixed_rankings(system: str, asked: pl.DataFrame, task: Task) -> Rankings:
    match system:
        case "perducer" | "generic":
            column = "keyphrases" if system == "perducer" else "generic"
            stored = tables.read_table(project.KEYPHRASES, tables.KEYPHRASES)
            return dict(stored.select("query_id", column).iter_rows())
        case "plain":
            return {query_id: [] for query_id in asked["query_id"]}
        case "oracle":
            return oracle_rankings(references(asked), language=task.language)
    raise PerDucerError(f"{system!r} is not a system. Name one of: {', '.join(SYSTEMS)}.")
