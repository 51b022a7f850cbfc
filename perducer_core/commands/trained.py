"""The model that the working directory's project has trained, as dvc.lock vouches for it.

params.yaml says what the next run will do. Only dvc.lock says what made the artifacts that are there.
"""

from functools import reduce
from pathlib import Path
from typing import Any

from dvc.dependency import Dependency
from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.stage import Stage
from dvc.utils.serialize import load_yaml

from perducer_core import tables
from perducer_core.errors import PerDucerError
from perducer_core.serving.export import Trained
from perducer_core.settings import Embedders, Settings, load_settings
from perducer_core.task import Task

_PARAMS, _LOCK = Path("params.yaml"), Path("dvc.lock")
_ARTIFACTS = Path("data/artifacts")
_STAGES = ("build_uig", "augment", "seed", "build_vocab", "train")

Locked = dict[str, Any]
"""A stage's entry in dvc.lock."""


def read_trained(*, fold: int) -> tuple[Trained, list[str]]:
    """One fold's model, and what the user should be told about it."""
    if not _PARAMS.is_file():
        raise PerDucerError(f"{Path.cwd()} has no {_PARAMS}. Run this in a PerDucer project's top folder.")
    settings = load_settings(_PARAMS)
    folds = sorted(int(path.name.removeprefix("fold-")) for path in _ARTIFACTS.glob("model/fold-*"))
    if not folds:
        raise PerDucerError(f"there is no trained model in {_ARTIFACTS / 'model'}. Run `dvc repro` first.")
    if fold not in folds:
        raise PerDucerError(f"there is no fold {fold}. Give --fold one of: {', '.join(map(str, folds))}.")
    stages = _read_lock()
    _check_artifacts(stages)
    parameters = {key: value for stage in stages.values() for key, value in _parameters(stage).items()}

    notes = []
    if len(folds) > 1:
        notes.append(f"this is fold {fold} of {len(folds)}. To train on more of the data, set `folds: 1`.")
    if changed := _changed(parameters):
        notes.append(
            f"{_PARAMS} has changed since training, in {', '.join(changed)}. "
            "The model is exported as it was trained; run `dvc repro` first to train it anew."
        )
    trained = Trained(
        settings=_as_trained(settings, parameters, seeded=_parameters(stages["seed"])),
        parameters=parameters,
        task=Task.read(_ARTIFACTS / "uig/task.json"),
        fold=fold,
        network=_ARTIFACTS / f"model/fold-{fold}",
        vocabulary=tables.read_table(_ARTIFACTS / "vocabulary/phrases.parquet", tables.VOCABULARY).filter(
            fold=fold
        ),
        kept_words=tables.read_table(_ARTIFACTS / "vocabulary/kept_words.parquet", tables.KEPT_WORDS).filter(
            fold=fold
        ),
        prompts=Path("prompts"),
    )
    return trained, notes


def _read_lock() -> dict[str, Locked]:
    try:
        stages = load_yaml(_LOCK)["stages"]
        return {name: stages[name] for name in _STAGES}
    except (OSError, DvcException, KeyError, TypeError) as error:
        raise PerDucerError(f"{_LOCK} records no finished training. Run `dvc repro`.") from error


def _parameters(stage: Locked) -> dict[str, Any]:
    return stage.get("params", {}).get(_PARAMS.name, {})


def _check_artifacts(stages: dict[str, Locked]) -> None:
    """Refuse a run that stopped halfway, and a dvc.lock that git has put back without its artifacts."""
    recorded = [
        (name, entry["path"], entry.get("md5"))
        for name, stage in stages.items()
        for entry in (*stage.get("deps", ()), *stage.get("outs", ()))
        if Path(entry["path"]).is_relative_to(_ARTIFACTS)
    ]
    try:
        with Repo(uninitialized=True) as repo:
            paths = {path for _, path, _ in recorded if Path(path).exists()}
            actual = {
                path: Dependency(Stage(repo, wdir=str(Path.cwd())), path).get_hash().value for path in paths
            }
    except DvcException as error:
        raise PerDucerError(f"DVC cannot open this project ({error}).") from error
    for name, path, md5 in recorded:
        if path not in actual or actual[path] != md5:
            raise PerDucerError(
                f"{path} is not what {_LOCK} records for the stage {name}, so the model's parts may not "
                "belong together. Run `dvc repro`, and export again."
            )


def _changed(parameters: dict[str, Any]) -> list[str]:
    current = load_yaml(_PARAMS)

    def value(key: str) -> object:
        return reduce(
            lambda at, part: at.get(part) if isinstance(at, dict) else None, key.split("."), current
        )

    changed = [key for key, locked in parameters.items() if value(key) != locked]
    return changed if _profile(parameters) == str(current["profile"]) else ["profile", *changed]


def _profile(parameters: dict[str, Any]) -> str:
    """DVC records the profile only as a part of its keys."""
    return next(key.split(".")[1] for key in parameters if key.startswith("profiles."))


def _as_trained(settings: Settings, parameters: dict[str, Any], *, seeded: dict[str, Any]) -> Settings:
    """Today's settings, with the data set and the seeding that the network knows."""
    model = seeded[f"profiles.{_profile(seeded)}.promptrank_model"]
    return settings.model_copy(
        update={
            "dataset": str(parameters["dataset"]),
            "seeding": seeded["seeding"],
            "embedders": Embedders.model_validate(seeded["embedders"]),
            "profiles": {settings.profile: settings.active.model_copy(update={"promptrank_model": model})},
        }
    )
