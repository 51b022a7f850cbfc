"""A file of predictions as a system: python -m stages.outside FILE, for a file in data/raw/outside."""

import sys

from perducer_core.baselines.outside import read_predictions
from perducer_core.baselines.results import write_results
from perducer_core.settings import Settings, outside_name
from stages import project


def main(settings: Settings) -> None:
    file = " ".join(sys.argv[1:])
    outcome = read_predictions(project.OUTSIDE / file, project.read_queries(settings.evaluate_on))
    write_results(project.SUMMARIES / file, [outcome], name=outside_name(file))


if __name__ == "__main__":
    project.run(main)
