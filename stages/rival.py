"""One rival, trained, and its summaries: python -m stages.rival NAME, for an entry of `trained`."""

from perducer_core.baselines.fold import FoldData, Predictions, read_folds
from perducer_core.baselines.options import named_entry
from perducer_core.baselines.results import write_results
from perducer_core.core import paths
from perducer_core.core.settings import Settings, TrainedEntry
from perducer_core.core.stage import argument, run_stage


def main(settings: Settings) -> None:
    entry = named_entry(name := argument(), settings.trained)
    outcomes = [run(fold_data, entry) for fold_data in read_folds(settings)]
    write_results(paths.SUMMARIES / name, outcomes, name=name)


def run(fold_data: FoldData, entry: TrainedEntry) -> Predictions:
    match entry.method:
        case "gtp":
            from perducer_core.baselines.gtp.system import run as rival
        case "pens":
            from perducer_core.baselines.pens.system import run as rival
        case "signature":
            from perducer_core.baselines.signature.system import run as rival
    return rival(fold_data, entry)


if __name__ == "__main__":
    run_stage(main)
