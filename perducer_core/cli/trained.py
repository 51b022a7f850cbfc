"""The model that the working directory's project has trained, as dvc.lock vouches for it.

params.yaml says what the next run will do. Only dvc.lock says what made the artifacts that are there.
"""

import json
from pathlib import Path
from typing import Any

from perducer_core.cli.dvc import (
    LOCK,
    TRAINING,
    changed_since,
    profile_of,
    read_lock,
    recorded_parameters,
    run_dvc,
)
from perducer_core.core import paths, tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Embedders, Settings, load_settings
from perducer_core.core.task import Task
from perducer_core.serving.export import Trained
from perducer_core.summarizers.variants.choose import uses_variants
from perducer_core.summarizers.variants.examples import project_examples


def read_trained(*, fold: int) -> tuple[Trained, list[str]]:
    """One fold's model, and what the user should be told about it."""
    if not paths.PARAMS.is_file():
        raise PerDucerError(
            f"{Path.cwd()} has no {paths.PARAMS}. Run this in a PerDucer project's top folder."
        )
    settings = load_settings(paths.PARAMS)
    folds = sorted(int(path.name.removeprefix("fold-")) for path in paths.MODEL.glob("fold-*"))
    if not folds:
        raise PerDucerError(f"there is no trained model in {paths.MODEL}. Run `dvc repro` first.")
    if fold not in folds:
        raise PerDucerError(f"there is no fold {fold}. Give --fold one of: {', '.join(map(str, folds))}.")
    stages = read_lock(TRAINING)
    _check_artifacts()
    parameters = recorded_parameters(stages.values())

    notes = []
    if len(folds) > 1:
        notes.append(f"this is fold {fold} of {len(folds)}. To train on more of the data, set `folds: 1`.")
    if changed := changed_since(parameters):
        notes.append(
            f"{paths.PARAMS} has changed since training, in {', '.join(changed)}. "
            "The model is exported as it was trained; run `dvc repro` first to train it anew."
        )
    task, entry = Task.read(paths.TASK), settings.summarizers[settings.summarizer]
    examples = (
        project_examples(settings, task) if uses_variants(settings.writing, entry.backend, task) else []
    )
    if examples and settings.variants.examples == "summaries":
        notes.append(f"the export holds {len(examples)} readers' summaries, as `variants.examples` asks.")
    trained = Trained(
        settings=_as_trained(settings, parameters, seeded=recorded_parameters([stages["seed"]])),
        parameters=parameters,
        task=task,
        fold=fold,
        network=paths.model_folder(fold),
        vocabulary=tables.read_table(paths.VOCABULARY, tables.VOCABULARY).filter(fold=fold),
        kept_words=tables.read_table(paths.KEPT_WORDS, tables.KEPT_WORDS).filter(fold=fold),
        prompts=paths.PROMPTS,
        examples=examples,
    )
    return trained, notes


def _check_artifacts() -> None:
    """Refuse a run that stopped halfway, and a dvc.lock that git has put back without its artifacts."""
    done = run_dvc("status", "--json", *TRAINING)
    if done.returncode:
        raise PerDucerError(f"DVC cannot open this project ({done.stderr.strip()}).")
    for stage, changes in json.loads(done.stdout).items():
        kinds = (each for change in changes if isinstance(change, dict) for each in change.values())
        for path in (Path(name) for changed in kinds for name in changed):
            if path.is_relative_to(paths.ARTIFACTS) and not path.is_relative_to(paths.STAMPS):
                raise PerDucerError(
                    f"{path} is not what {LOCK} records for the stage {stage}, so the model's parts may not "
                    "belong together. Run `dvc repro`, and export again."
                )


def _as_trained(settings: Settings, parameters: dict[str, Any], *, seeded: dict[str, Any]) -> Settings:
    """Today's settings, with the data set and the seeding that the network knows."""
    model = seeded[f"profiles.{profile_of(seeded)}.promptrank_model"]
    return settings.model_copy(
        update={
            "dataset": str(parameters["dataset"]),
            "seeding": seeded["seeding"],
            "embedders": Embedders.model_validate(seeded["embedders"]),
            "profiles": {settings.profile: settings.active.model_copy(update={"promptrank_model": model})},
        }
    )
