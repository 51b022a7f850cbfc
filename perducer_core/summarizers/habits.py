"""How a pretrained summarizer's makers run it, as its own files record."""

import json
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, PositiveFloat, PositiveInt

from perducer_core.pretrained import locate
from perducer_core.settings import validate


class Habits(BaseModel):
    """The names and defaults are those of transformers."""

    prefix: str = ""  # such as T5's "summarize: "
    num_beams: PositiveInt = 1
    length_penalty: float = 1.0
    early_stopping: bool | Literal["never"] = False
    min_length: int = 0
    no_repeat_ngram_size: int = 0
    repetition_penalty: PositiveFloat = 1.0
    forced_bos_token_id: int | None = None

    @classmethod
    def of(cls, model: str) -> Self:
        """Older models keep them in config.json, and those with several tasks under each task's name."""
        folder = locate(model)
        config = _read(folder / "config.json")
        summarizing = (config.get("task_specific_params") or {}).get("summarization", {})
        found = config | _read(folder / "generation_config.json") | summarizing
        return validate(cls, {key: value for key, value in found.items() if value is not None}, folder)


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}
