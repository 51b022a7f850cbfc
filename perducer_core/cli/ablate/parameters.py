"""Overrides of params.yaml, worked out on copies, and which parameters tell two runs apart."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import yaml
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import COPYING, Settings, load_settings
from perducer_core.phrases.nodes import make_node_embedder

PARAMS = "params.yaml"
BASELINES = ("compare", "rivals", "outside")

Values = dict[str, Any]
"""params.yaml as written, with `auto` unresolved."""


def overridden(path: Path, overrides: Sequence[str]) -> Values:
    """The file's values after `-S` overrides, applied by Hydra, whose grammar DVC uses for them."""
    with initialize_config_dir(str(path.parent.absolute()), version_base=None):
        for count in range(len(overrides) + 1):
            try:
                values = compose(path.name, list(overrides[:count]))
            except yaml.YAMLError as error:
                raise PerDucerError(f"{PARAMS} is not valid YAML: {error}") from error
            except HydraException as error:
                cause = str(error).partition("\n")[0].rstrip(".")
                fix = f"Use KEY=VALUE, as in {PARAMS}, and give one value, which then applies to every run."
                raise PerDucerError(f"-S {''.join(overrides[count - 1 : count])}: {cause}. {fix}") from error
    return cast(Values, OmegaConf.to_container(values))


def resolve(values: Values, changes: Mapping[str, object] | None = None) -> Settings:
    for key, value in (changes or {}).items():
        values = _with_value(values, key.split("."), value)
    with TemporaryDirectory() as folder:
        path = Path(folder, PARAMS)
        path.write_text(json.dumps(values, default=str, ensure_ascii=False), encoding="utf-8")
        try:
            return load_settings(path)
        except PerDucerError as error:
            raise PerDucerError(str(error).replace(str(path), PARAMS)) from error


def _with_value(values: Values, keys: list[str], value: object) -> Values:
    first, *rest = keys
    return values | {first: _with_value(values[first], rest, value) if rest else value}


def as_override(key: str, value: object) -> str:
    return f"{key}={value if str(value).isidentifier() and isinstance(value, str) else json.dumps(value)}"


def tested_on(settings: Settings) -> str:
    return settings.dataset if settings.test_dataset == "none" else settings.test_dataset


def decodes(settings: Settings) -> bool:
    return settings.summarizers[settings.summarizer].backend not in (*COPYING, "vanilla")


def models(settings: Settings) -> list[str]:
    """The pretrained models that a run loads."""
    language = settings.for_dataset(tested_on(settings)).language
    entry = settings.summarizers[settings.summarizer]
    summarizer = None if entry.backend in (*COPYING, "served") else entry.model
    checker = (
        settings.variants.checker_for(language)
        if decodes(settings) and settings.writing == "variants"
        else None
    )
    names = [settings.embedders.for_language(language), make_node_embedder(settings, language=language).model]
    return sorted({name for name in (*names, summarizer, checker) if name})


def training_identity(settings: Settings) -> dict[str, object]:
    """What a trained model depends on, without the entries that the run does not use."""
    names = (settings.dataset, tested_on(settings))
    language = settings.for_dataset(names[1]).language
    node_embedder = make_node_embedder(settings, language=language)
    return {
        **settings.model_dump(include={"seed", "encoder", "reader_features", "decoder", "augment", "title"}),
        **settings.active.model_dump(include={"vocabulary_size", "training"}),
        "datasets": [(name, settings.for_dataset(name).model_dump()) for name in names],
        "embedder": settings.embedders.for_language(language),
        "seeder": (node_embedder.method, node_embedder.model),
    }


def identity(settings: Settings) -> dict[str, object]:
    """What a run's results depend on. A parameter counts unless it is named here, so a new one is safe."""
    looked_up = {"dataset", "test_dataset", "datasets", "profile", "profiles", "embedders", "seeding"}
    looked_up |= {"systems", "trained"}  # An ablation runs no baseline.
    unused = set() if decodes(settings) else {"temperature", "top_p"}
    # `Settings` has the profile's other choices at its top level, where they are used.
    profile = settings.active.model_dump(exclude={"promptrank_model", *Settings.model_fields})
    return {
        **settings.model_dump(exclude={"summarizers", *looked_up, *unused}),
        **profile,
        **training_identity(settings),
        "summarizer": settings.summarizers[settings.summarizer].model_dump(),
    }
