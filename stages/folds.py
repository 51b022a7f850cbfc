"""Loading each fold's inputs and weights, for the stages that run the network."""

from pathlib import Path
from typing import ClassVar
from uuid import uuid4

from perducer_core import tables
from perducer_core.device import choose_device
from perducer_core.inducer.library import Library
from perducer_core.inducer.queries import Inducer
from perducer_core.model.network import Network
from perducer_core.phrases.nodes import Seeds
from perducer_core.settings import Settings
from perducer_core.task import Task
from stages import project


def model_folder(fold: int) -> Path:
    return project.MODEL / f"fold-{fold}"


def read_libraries() -> dict[int, Library]:
    documents, seeds = project.read_documents(), Seeds.read(project.SEEDS)
    vocabulary = tables.read_table(project.VOCABULARY, tables.VOCABULARY)
    kept_words = tables.read_table(project.KEPT_WORDS, tables.KEPT_WORDS)
    task = Task.read(project.TASK)
    if not task.sees_title:  # In training too, or the network would rely on what a query lacks.
        documents = {doc_id: each._replace(title="") for doc_id, each in documents.items()}
    return {
        fold: Library(documents, seeds, vocabulary, kept_words, fold=fold, language=task.language)
        for fold in sorted(project.read_queries("validation")["fold"].unique())
    }


def read_inducer(settings: Settings) -> Inducer:
    folds = {
        fold: (Network.load(model_folder(fold)).to(choose_device()), library)
        for fold, library in read_libraries().items()
    }
    return Inducer(folds, clicks_only=settings.history == "clicks_only")


class SharedInducer:
    """An inducer that can be sent to worker processes. Each reads the files once, on first use."""

    _loaded: ClassVar[dict[str, Inducer]] = {}

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._run = uuid4().hex  # Workers outlive a run, and the files may then change.

    def get(self) -> Inducer:
        if self._run not in self._loaded:
            self._loaded.clear()
            self._loaded[self._run] = read_inducer(self._settings)
        return self._loaded[self._run]
