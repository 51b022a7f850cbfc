"""Where an unfinished training run keeps its checkpoints: in the cache, as DVC clears a stage's outputs."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

import perducer_core
from perducer_core import distributed
from perducer_core.cache import cache_folder
from perducer_core.seeds import digest
from perducer_core.settings import Settings

_CODE = ("text", "graph", "phrases", "model", "inducer")
_ABANDONED_SECONDS = 30 * 24 * 3600


class Checkpoints:
    """Named by all that training depends on, so that only the very same run can continue from them.

    Two such runs at once may write over each other's files, which is harmless: either's state will do.
    """

    def __init__(self, inputs: Iterable[Path], settings: Settings) -> None:
        """`inputs` are the files and folders that training reads."""
        library = Path(perducer_core.__file__).parent
        code = [path for folder in _CODE for path in sorted((library / folder).glob("*.py"))]
        data = [path for each in inputs for path in (each, *sorted(each.rglob("*"))) if path.is_file()]
        self._key = digest(
            [_file_digest(path) for path in (*code, *data)],
            settings.model_dump(mode="json", exclude={"distributed"}),
            torch.__version__.partition("+")[0],
            np.__version__,
        )[:32]
        distributed.agree("what to train on", self._key)
        self._folder = cache_folder() / "checkpoints"

    def path(self, fold: int) -> Path:
        return self._folder / f"{self._key}-fold-{fold}.safetensors"

    def remove(self) -> None:
        """This run's, and those that no run has touched for a month."""
        for path in self._folder.glob("*.safetensors"):
            with suppress(OSError):
                if path.name.startswith(self._key) or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
