"""Each query's ranked keyphrases, from its fixed history and from none, and what drove the report's."""

from perducer_core import tables
from perducer_core.graph.queries import with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.drivers import DRIVERS, shown_queries
from perducer_core.inducer.explanation import explain
from perducer_core.inducer.queries import rank_all
from perducer_core.settings import Settings
from stages import folds, project


def main(settings: Settings) -> None:
    asked, inducer = project.read_queries(settings.evaluate_on), folds.read_inducer(settings)
    queries = with_histories(asked, read_trajectories(project.HISTORIES))
    tables.write_table(rank_all(queries, inducer), project.KEYPHRASES, tables.KEYPHRASES)

    shown = shown_queries(asked)
    drivers = explain([query for query in queries if query.query_id in shown], inducer)
    tables.write_table(drivers, project.DRIVERS, DRIVERS)


if __name__ == "__main__":
    project.run(main)
