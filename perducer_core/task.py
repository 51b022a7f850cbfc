"""What the summaries of a data set look like. `build_uig` settles it, and later stages read it."""

from pathlib import Path
from typing import Literal, Self

from perducer_core.files import write_json
from perducer_core.settings import DatasetSettings, Section

_BY_FORMAT = {
    "pens": {"style": "headline", "words": 10, "max_new_tokens": 25, "precision_words": 5},
    "reddit": {"style": "paragraph", "words": 30, "max_new_tokens": 64, "precision_words": 10},
    "personalsum": {"style": "paragraph", "words": 60, "max_new_tokens": 160, "precision_words": 15},
    "squality": {"style": "paragraph", "words": 400, "max_new_tokens": 560, "precision_words": 40},
}


class Task(Section):
    format_version: Literal[1] = 1
    language: str
    style: Literal["headline", "paragraph"]
    words: int  # the length to aim for
    max_new_tokens: int
    precision_words: int  # the N of the keyphrases' word precision

    @classmethod
    def of(cls, data_format: str, dataset: DatasetSettings) -> Self:
        chosen = dataset.model_dump(include=set(cls.model_fields), exclude_none=True)
        return cls.model_validate(_BY_FORMAT[data_format] | chosen)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump())
