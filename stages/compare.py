"""The summaries of one frozen baseline: python -m stages.compare NAME, for an entry of `systems`.

It is named for the parameter `compare`. The command `perducer compare` sets two runs side by side.
"""

from perducer_core.baselines import cued
from perducer_core.baselines.fold import FoldData, Predictions, read_folds
from perducer_core.baselines.options import named_entry
from perducer_core.baselines.prompting import system as prompting
from perducer_core.baselines.results import write_results
from perducer_core.core import paths
from perducer_core.core.settings import FrozenEntry, Settings
from perducer_core.core.stage import argument, run_stage
from perducer_core.graph.queries import read_queries, references
from perducer_core.summarizers.systems import fixed_rankings


def main(settings: Settings) -> None:
    entry = named_entry(name := argument(), settings.systems)
    write_results(
        paths.SUMMARIES / name, [run_frozen(fold, entry) for fold in read_folds(settings)], name=name
    )


def run_frozen(data: FoldData, entry: FrozenEntry) -> Predictions:
    asked = read_queries(data.settings.evaluate_on)
    if entry.method == "cues":
        return cued.run(data, entry, fixed_rankings(entry.cues, asked, data.task), templates=paths.PROMPTS)
    if entry.method == "simcls":
        from perducer_core.baselines import simcls

        return simcls.run(data, entry, fixed_rankings(entry.cues, asked, data.task))
    gold = references(asked) if data.settings.rollout == "gold" else None
    return prompting.run(data, entry, templates=paths.PROMPTS, gold=gold)


if __name__ == "__main__":
    run_stage(main)
