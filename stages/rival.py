"""One rival, trained, and its summaries: python -m stages.rival NAME, for an entry of `trained`."""

from perducer_core.baselines.results import write_results
from perducer_core.baselines.study import Outcome, Study
from perducer_core.settings import Settings, TrainedEntry
from stages import baselines, project


def main(settings: Settings) -> None:
    name, entry = baselines.named_entry(settings.trained)
    outcomes = [run(study, entry) for study in baselines.read_studies(settings)]
    write_results(project.SUMMARIES / name, outcomes, name=name)


def run(study: Study, entry: TrainedEntry) -> Outcome:
    match entry.method:
        case "gtp":
            from perducer_core.baselines.gtp.system import run as rival
        case "pens":
            from perducer_core.baselines.pens.system import run as rival
        case "signature":
            from perducer_core.baselines.signature.system import run as rival
    return rival(study, entry)


if __name__ == "__main__":
    project.run(main)
