"""`make run`'s view of `dvc repro`: a line for each stage, and all of DVC's output only if it fails."""

import re
import subprocess
import sys

from perducer_core.cli.dvc import environment
from perducer_core.core import paths
from perducer_core.core.errors import plain_errors
from perducer_core.core.settings import load_settings

# What each does, and its seconds on the sample, on two cores, with empty caches and no download.
_STAGES = {
    "build_uig": ("reading the logs", 2),
    "augment": ("preparing the histories", 1),
    "seed": ("embedding the articles", 22),
    "build_vocab": ("counting words", 2),
    "train": ("training", 15),
    "infer_keyphrases": ("ranking each reader's keyphrases", 8),
    "write_variants": ("writing and checking headlines", 240),
    "generate": ("choosing each reader's headline", 6),
    "evaluate": ("scoring", 4),
}


def main() -> None:
    settings = load_settings(paths.PARAMS)
    is_default = (settings.dataset, settings.profile) == ("sample", "quick")
    command, printed, names = [sys.executable, "-m", "dvc", "repro"], [], list(_STAGES)
    variables = environment(None) | {"PYTHONUNBUFFERED": "1"}
    shown = None
    print("Running the stages that are not up to date.", flush=True)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=variables) as dvc:
        for line in dvc.stdout or ():
            printed.append(line)
            if (stage := re.match(r"Running stage '(\w+)", line)) and shown != stage[1] in _STAGES:
                place = names.index(shown := stage[1])
                minutes = round(sum(_STAGES[name][1] for name in names[place:]) / 60)
                left = f"about {minutes} min left, and any downloads" if minutes else "under a minute left"
                print(
                    f"[{place + 1}/{len(names)}] {shown}: {_STAGES[shown][0]}" + f" ({left})" * is_default,
                    flush=True,
                )
    if dvc.returncode:
        sys.exit("".join(printed[-20:]))


if __name__ == "__main__":
    with plain_errors():
        main()
