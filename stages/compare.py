"""The summaries of one frozen baseline: python -m stages.compare NAME, for an entry of `systems`."""

from perducer_core.baselines import cued
from perducer_core.baselines.prompting import system as prompting
from perducer_core.baselines.results import write_results
from perducer_core.baselines.study import Outcome, Study
from perducer_core.graph.queries import references
from perducer_core.settings import FrozenEntry, Settings
from stages import baselines, project
from stages.cues import fixed_rankings


def main(settings: Settings) -> None:
    name, entry = baselines.named_entry(settings.systems)
    outcomes = [run(study, entry) for study in baselines.read_studies(settings)]
    write_results(project.SUMMARIES / name, outcomes, name=name)


def run(study: Study, entry: FrozenEntry) -> Outcome:
    asked = project.read_queries(study.settings.evaluate_on)
    if entry.method == "cues":
        return cued.run(
            study, entry, fixed_rankings(entry.cues, asked, study.task), templates=project.PROMPTS
        )
    if entry.method == "simcls":
        from perducer_core.baselines.simcls import system as simcls

        return simcls.run(study, entry, fixed_rankings(entry.cues, asked, study.task))
    gold = references(asked) if study.settings.rollout == "gold" else None
    return prompting.run(study, entry, templates=project.PROMPTS, gold=gold)


if __name__ == "__main__":
    project.run(main)
