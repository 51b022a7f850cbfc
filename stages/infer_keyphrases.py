"""Each query's ranked keyphrases, from its fixed history and from none."""

from perducer_core import tables
from perducer_core.graph.queries import with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.queries import rank_all
from perducer_core.settings import Settings
from stages import folds, project


def main(settings: Settings) -> None:
    queries = with_histories(project.read_queries(settings.evaluate_on), read_trajectories(project.HISTORIES))
    tables.write_table(rank_all(queries, folds.read_inducer(settings)), project.KEYPHRASES, tables.KEYPHRASES)


if __name__ == "__main__":
    project.run(main)
