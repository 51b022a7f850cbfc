"""Writing a trained model to a folder that needs nothing from its project."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from perducer_core.core import pretrained, tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic, scratch
from perducer_core.core.settings import COPYING, LogSettings, Settings
from perducer_core.core.task import Task
from perducer_core.inducer.nodes import make_node_embedder
from perducer_core.model.network import Network
from perducer_core.serving import manifest
from perducer_core.serving.lexicon import write_lexicon
from perducer_core.serving.manifest import EmbedderSettings, Manifest, Pretrained, WriterSettings
from perducer_core.summarizers.backends.client import Access
from perducer_core.summarizers.prompts import BUILT_IN, DIRECT, VARIANT
from perducer_core.summarizers.variants.check import LANGUAGES
from perducer_core.summarizers.variants.examples import FILE, Example, write_examples

# A folder's other files, such as pickled weights and a trainer's checkpoints, are never read.
_MODEL_FILES = (".json", ".safetensors", ".model", ".txt", ".jinja")


@dataclass(frozen=True)
class Trained:
    """One fold of a finished run."""

    settings: Settings  # with the seeding that the network was trained on
    parameters: dict[str, Any]  # all that the stages up to `train` ran with
    task: Task
    fold: int
    network: Path
    vocabulary: pl.DataFrame  # tables.VOCABULARY
    kept_words: pl.DataFrame  # tables.KEPT_WORDS
    prompts: Path = BUILT_IN
    examples: Sequence[Example] = ()  # none is the release's own


def export_model(trained: Trained, target: Path) -> Manifest:
    """An earlier export in `target` is replaced only once the new one is whole."""
    _check_replaceable(target)
    target = target.resolve()
    with scratch(target) as spare:
        with atomic(new := spare / "new") as folder:
            described = _write(trained, folder)
        _swap(new, target, aside=spare / "old")
    return described


def _check_replaceable(target: Path) -> None:
    if not target.exists():
        return
    if not target.is_dir():
        raise PerDucerError(f"{target} is a file. Name a new folder.")
    names = {path.name for path in target.iterdir()} - {".DS_Store"}
    if names and manifest.MANIFEST not in names:
        raise PerDucerError(f"{target} holds files, and is not an exported model. Name a new folder.")
    if others := sorted(names.difference(manifest.CONTENTS)):
        raise PerDucerError(
            f"{target / others[0]} is not part of the model there, and would be lost. "
            "Move it, or name a new folder."
        )


def _swap(new: Path, target: Path, *, aside: Path) -> None:
    try:
        if target.exists():
            target.rename(aside)
        new.rename(target)
    finally:
        if aside.exists() and not target.exists():
            aside.rename(target)


def _write(trained: Trained, folder: Path) -> Manifest:
    settings, language = trained.settings, trained.task.language
    decoder = Network.load(trained.network).config.decoder
    _copy(trained.network, folder / manifest.NETWORK)
    if decoder == "document":
        write_lexicon(trained.kept_words, folder / manifest.LEXICON)
    else:
        tables.write_table(trained.vocabulary, folder / manifest.VOCABULARY, tables.VOCABULARY)
    stored = sorted(folder.rglob("*.*"))

    node_embedder = make_node_embedder(settings, language=language)
    summarizer = settings.summarizers[settings.summarizer]
    embedder = settings.embedders.for_language(language)
    writer = None if summarizer.backend in (*COPYING, "served") else summarizer.model
    is_checked = summarizer.backend not in COPYING and language in LANGUAGES
    checker = settings.variants.checker_for(language) if is_checked else None
    if summarizer.backend == "served":
        Access.of(summarizer)  # An entry without an address is refused now, and not by the first reader.
    (prompts := folder / manifest.PROMPTS).mkdir()
    for template in (each for name in (DIRECT, VARIANT) for each in trained.prompts.glob(f"{name}*.jinja")):
        shutil.copyfile(template, prompts / template.name)
    if trained.examples:
        write_examples(trained.examples, prompts / FILE)
    wanted = dict.fromkeys(filter(None, (node_embedder.model, embedder, writer, checker)))
    models = {name: _include(name, folder, number=number) for number, name in enumerate(wanted, 1)}
    described = Manifest(
        task=trained.task,
        k=settings.k,
        history=settings.history,
        seeding=EmbedderSettings(
            method=node_embedder.method,
            model=models[node_embedder.model],
            embedder=models[embedder],
            precision=node_embedder.precision,
        ),
        writing=WriterSettings(
            model=models[writer] if writer else None,
            checker=models[checker] if checker else None,
            method=settings.writing,
            angles=settings.variants.angles,
            **manifest.entry_fields(summarizer, pinned=bool(writer)),
            **settings.model_dump(include={"temperature", "top_p", "seed", "max_characters"}),
        ),
        logs=LogSettings(
            **settings.for_dataset(settings.dataset).model_dump(include={*LogSettings.model_fields})
        ),
        fold=trained.fold,
        trained_with=trained.parameters,
        checksums={path.relative_to(folder).as_posix(): manifest.checksum(path) for path in stored},
    )
    described.write(folder)
    return described


def _include(model: str, folder: Path, *, number: int) -> Pretrained:
    """A hub's model is only named. A folder exists nowhere else, so it is copied."""
    if not Path(model).is_dir():
        return Pretrained(name=model.partition("@")[0], revision=pretrained.revision(model))
    name = f"{number}-{Path(model).resolve().name}"  # Two folders can have one name.
    _copy(pretrained.locate(model), folder / manifest.COPIES / name)
    return Pretrained(name=name, revision=None)


def _copy(source: Path, target: Path) -> None:
    """Contents only: the owner's permissions could keep a server's account from reading them."""
    for path in sorted(source.rglob("*")):
        relative = path.relative_to(source)
        unwanted = any(part.startswith((".", "checkpoint-")) for part in relative.parts)
        if path.suffix in _MODEL_FILES and path.is_file() and not unwanted:
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / relative)
