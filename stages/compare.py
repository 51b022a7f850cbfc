"""The summaries of one frozen baseline: python -m stages.compare NAME, for an entry of `systems`.

It is named for the parameter `compare`. The command `perducer compare` sets two runs side by side.
"""

from perducer_core.baselines.fold import read_folds
from perducer_core.baselines.frozen import run_frozen
from perducer_core.baselines.options import named_entry
from perducer_core.baselines.results import write_results
from perducer_core.core import paths
from perducer_core.core.settings import Settings
from perducer_core.core.stage import argument, run_stage


def main(settings: Settings) -> None:
    entry = named_entry(name := argument(), settings.systems)
    write_results(
        paths.SUMMARIES / name, [run_frozen(fold, entry) for fold in read_folds(settings)], name=name
    )


if __name__ == "__main__":
    run_stage(main)
