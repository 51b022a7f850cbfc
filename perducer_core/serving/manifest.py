"""An exported model's folder, and the file that describes it."""

import hashlib
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationError

from perducer_core import __version__
from perducer_core.core import pretrained
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_json
from perducer_core.core.hashing import digest
from perducer_core.core.settings import (
    Backend,
    LogSettings,
    Precision,
    Section,
    SummarizerSettings,
    VariantSettings,
)
from perducer_core.core.task import Task
from perducer_core.graph.trajectory import Event, only_clicks
from perducer_core.summarizers.variants.choose import uses_variants

FORMAT_VERSION = 3

MANIFEST = "perducer-model.json"
NETWORK = "network"
WEIGHTS = f"{NETWORK}/weights.safetensors"
VOCABULARY = "vocabulary.parquet"  # for the vocabulary decoder
LEXICON = "lexicon"  # for the document decoder
COPIES = "pretrained"  # of the pretrained models that were given as folders
PROMPTS = "prompts"
CONTENTS = (MANIFEST, NETWORK, VOCABULARY, LEXICON, COPIES, PROMPTS)

UNTRAINED = {"trained": False}  # as `trained_with`

_AGAIN = "Copy the whole folder again, or run `perducer export` again."


class Pretrained(Section):
    name: str  # on the hub, or of a folder in COPIES
    revision: str | None  # the hub's commit; None for a folder

    def find(self, folder: Path) -> str:
        """What to give `pretrained.locate`. A model that is not on this machine is downloaded."""
        if self.revision is None:
            if not (copy := folder / COPIES / self.name).is_dir():
                raise PerDucerError(f"{copy} is missing. {_AGAIN}")
            return str(copy.resolve())
        try:
            pretrained.locate(pinned := f"{self.name}@{self.revision}")
        except PerDucerError:
            # A mirror may hold only the latest commit, and most commits change no weights.
            other = pretrained.revision(self.name)
            if other != self.revision:
                print(
                    f"warning: {folder} was made with {self.name} at {self.revision[:12]}, which could "
                    f"not be fetched. Using {other[:12]}, whose results may differ.",
                    file=sys.stderr,
                )
            return self.name
        return pinned


class EmbedderSettings(Section):
    method: Literal["promptrank", "sbert"]
    model: Pretrained
    embedder: Pretrained
    precision: Precision


class WriterSettings(Section):
    backend: Backend
    model: Pretrained | None
    batch_size: int
    precision: Precision
    temperature: float
    top_p: float
    seed: int
    # Format 1 has none of these.
    options: dict[str, Any] = Field(default_factory=dict)  # the rest of its entry; never a server's key
    method: Literal["variants", "direct"] = "variants"
    max_characters: PositiveInt | None = None
    angles: int = VariantSettings().angles
    checker: Pretrained | None = None  # for the task's language; None is the release's default


class Manifest(Section):
    format_version: int = FORMAT_VERSION
    exported_by: str = __version__
    task: Task
    k: int
    history: Literal["full", "clicks_only"]
    seeding: EmbedderSettings
    writing: WriterSettings
    logs: LogSettings  # how the data set's own tables are spelled, so that its histories read the same way
    fold: int
    trained_with: dict[str, Any]  # for the record only
    checksums: dict[str, str]  # SHA-256, by path

    @property
    def fingerprint(self) -> str:
        """What a reader's state depends on. Another `k` or another summarizer leaves it the same."""
        return digest(self.checksums[WEIGHTS], self.history)[:16]

    @property
    def has_variants(self) -> bool:
        return uses_variants(self.writing.method, self.writing.backend, self.task)

    def written_by(self, entry: SummarizerSettings | None) -> Self:
        """With another summarizer in place of the export's own, if one is given."""
        if entry is None:
            return self
        writing = self.writing.model_copy(update={"model": None, **entry_fields(entry)})
        return self.model_copy(update={"writing": writing})

    def visible(self, events: Sequence[Event]) -> Sequence[Event]:
        """The events as this model reads them."""
        return only_clicks(events) if self.history == "clicks_only" else events

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, self.model_dump(mode="json"))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The manifest of a model whose files are all as they were written."""
        path = folder / MANIFEST
        if not path.is_file():
            cause = f"it has no {MANIFEST}" if folder.is_dir() else "no such folder"
            raise PerDucerError(
                f"{folder} is not an exported model: {cause}. Make one with `perducer export DIR`."
            )
        try:
            fields = json.loads(path.read_bytes())
            if (version := fields["format_version"]) > FORMAT_VERSION:
                raise PerDucerError(
                    f"{folder}: its export format is {version}, and this release reads {FORMAT_VERSION}. "
                    "Upgrade PerDucer."
                )
            if version < 3:
                _migrate(fields["writing"])
            manifest = cls.model_validate(fields)
        except ValidationError as error:
            problem = error.errors()[0]
            key = ".".join(map(str, problem["loc"]))
            raise PerDucerError(f"{path} is damaged ({key}: {problem['msg']}). {_AGAIN}") from error
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise PerDucerError(f"{path} is damaged ({error}). {_AGAIN}") from error
        for name in sorted({WEIGHTS, *manifest.checksums}):
            if not (folder / name).is_file() or checksum(folder / name) != manifest.checksums.get(name):
                raise PerDucerError(f"{folder / name} is missing or damaged. {_AGAIN}")
        return manifest


def entry_fields(entry: SummarizerSettings, *, pinned: bool = False) -> dict[str, Any]:
    """An entry of `summarizers`, as fields of WriterSettings. A `pinned` model is named apart from them."""
    named = {"backend", "batch_size", "precision"}
    options = entry.model_dump(exclude=named | ({"model"} if pinned else set()), exclude_defaults=True)
    return entry.model_dump(include=named) | {"options": options}


def _migrate(writing: dict[str, Any]) -> None:
    """Formats 1 and 2 have `steering`, and by default a checker for which the limits were not set."""
    writing.pop("steering", None)
    if (writing.get("checker") or {}).get("name") == "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli":
        del writing["checker"]


def checksum(path: Path) -> str:
    if path.suffix == ".json":  # git may change its line endings.
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
