"""What the summaries of a data set look like. `build_uig` settles it, and later stages read it."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median_low
from typing import Literal, Self

from perducer_core.core.files import write_json
from perducer_core.core.settings import DatasetSettings, Section, Title

_HEADLINE_WORDS, _LONGEST_HEADLINE, _PARAGRAPH_WORDS = 10, 20, 50
_HEADLINE_CHARACTERS = 90
_HEADLINE = {"style": "headline", "words": _HEADLINE_WORDS, "max_new_tokens": 25, "precision_words": 5}
_BY_FORMAT = {
    "pens": _HEADLINE,
    "mind": _HEADLINE,
    "lamp": _HEADLINE,
    "reddit": {"style": "paragraph", "words": 30, "max_new_tokens": 64, "precision_words": 10},
    "personalsum": {"style": "paragraph", "words": 60, "max_new_tokens": 160, "precision_words": 15},
    "squality": {"style": "paragraph", "words": 400, "max_new_tokens": 560, "precision_words": 40},
}


class Task(Section):
    format_version: Literal[1, 2] = 2
    language: str
    style: Literal["headline", "paragraph"]
    words: int  # the length to aim for
    max_new_tokens: int
    precision_words: int  # the N of the keyphrases' word precision
    timed: bool = True  # whether the training events have times
    title: Title = "visible"  # Version 1 lacks it, and its networks were trained with titles.

    @property
    def sees_title(self) -> bool:
        """Whether systems may read their article's title. It gives away a headline, but not a paragraph."""
        return self.style == "paragraph" or self.title == "visible"

    def character_limit(self, chosen: int | None) -> int | None:
        return chosen or (_HEADLINE_CHARACTERS if self.style == "headline" else None)

    @classmethod
    def of(
        cls,
        data_format: str,
        dataset: DatasetSettings,
        *,
        written: Sequence[str] = (),
        title: Title = "hidden",
    ) -> Self:
        """`written` are readers' summaries that no test holds. A user's own logs take their length."""
        defaults = _like(written, dataset) if data_format == "logs" else _BY_FORMAT[data_format]
        chosen = dataset.model_dump(include=set(cls.model_fields), exclude_none=True)
        return cls.model_validate(defaults | chosen | {"title": title})

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump())


def _like(written: Sequence[str], dataset: DatasetSettings) -> dict[str, object]:
    usual = _PARAGRAPH_WORDS if dataset.style == "paragraph" else _HEADLINE_WORDS
    words = dataset.words or median_low([len(summary.split()) for summary in written] or [usual])
    return {
        "style": "headline" if words <= _LONGEST_HEADLINE else "paragraph",
        "words": words,
        "max_new_tokens": 2 * words + 12,  # names take several tokens each
        "precision_words": min(max(words // 3, 5), 40),
    }
