"""A file of predictions as a system: python -m stages.outside FILE, for a file in data/raw/outside."""

from perducer_core.baselines.outside import read_predictions
from perducer_core.baselines.results import write_results
from perducer_core.core import paths
from perducer_core.core.settings import Settings, outside_name
from perducer_core.core.stage import argument, run_stage
from perducer_core.graph.queries import read_queries


def main(settings: Settings) -> None:
    file = argument()
    outcome = read_predictions(paths.OUTSIDE / file, read_queries(settings.evaluate_on))
    write_results(paths.SUMMARIES / file, [outcome], name=outside_name(file))


if __name__ == "__main__":
    run_stage(main)
