"""Signature-Phrase's parameters and presets."""

from typing import Any, Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from perducer_core.baselines.options import Tokens
from perducer_core.core.settings import Section, TrainConfig


class SelectorOptions(Section):
    phrase_model: str
    history_model: str
    phrase_tokens: Tokens = 16
    history_tokens: Tokens  # The oldest titles are cut.
    users: PositiveInt  # synthetic ones
    min_articles: PositiveInt  # that must share a phrase for it to be a synthetic user's interest
    min_titles: PositiveInt  # in a synthetic history, if the phrase has that many
    max_titles: PositiveInt
    training: TrainConfig  # The negatives are the other phrases of a pass, so `pass_size` changes the result.

    @model_validator(mode="after")
    def _can_make_users(self) -> Self:
        if self.min_articles < 2:
            raise ValueError("min_articles must be 2 or more, as a phrase is drawn by the log of its count")
        if self.min_titles > self.max_titles:
            raise ValueError("min_titles must not exceed max_titles")
        return self


class GeneratorOptions(Section):
    model: str
    source_tokens: Tokens
    frozen_layers: NonNegativeInt | None  # the lowest ones, with the embeddings
    training_phrases: Literal["all", "one"]  # of those in the target
    beams: PositiveInt
    training: TrainConfig


class Options(Section):
    selection: Literal["individual", "holistic"] = "individual"  # by each past title, or by all at once
    k: PositiveInt  # phrases for each headline
    keyphrase_model: str | None  # None takes the text's own noun phrases
    selector: SelectorOptions
    generator: GeneratorOptions


def preset(size: str, *, holistic: bool) -> dict[str, Any]:
    """The generator's part is the same for both selections, so they share its stored weights."""
    return _paper(holistic) if size == "paper" else _quick(holistic)


def _quick(holistic: bool) -> dict[str, Any]:
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    return {
        "k": 1,
        "keyphrase_model": None,
        "selector": {
            "phrase_model": encoder,
            "history_model": encoder,
            "history_tokens": 128 if holistic else 48,
            "users": 320 if holistic else 200,
            "min_articles": 3,
            "min_titles": 3,
            "max_titles": 6,
            "training": {
                "epochs": 1,
                "batch_size": 16 if holistic else 32,
                "learning_rate": 3e-5 if holistic else 1e-5,
                "warmup": 2,
                "decay": "linear",
            },
        },
        "generator": {
            "model": "facebook/bart-base",
            "source_tokens": 256,
            "frozen_layers": 3,
            "training_phrases": "one",
            "beams": 1,
            "training": {
                "epochs": 1,
                "batch_size": 4,
                "learning_rate": 2e-4,
                "warmup": 4,
                "decay": "linear",
                "max_examples": 480,
                "max_validation": 16,
            },
        },
    }


def _paper(holistic: bool) -> dict[str, Any]:
    """A pass is one of the authors' devices, and a batch all of them together.

    To convert DPR's checkpoints to safetensors, load them with `DPRQuestionEncoder` and `DPRContextEncoder`,
    since `AutoModel` takes both for the first.
    """
    per_device = 24 if holistic else 48
    return {
        "k": 3,
        "keyphrase_model": "ankur310794/bart-base-keyphrase-generation-kpTimes",
        "selector": {
            "phrase_model": "facebook/dpr-question_encoder-single-nq-base",
            "history_model": "facebook/dpr-ctx_encoder-single-nq-base",
            "history_tokens": 256 if holistic else 48,
            "users": 100_000,
            "min_articles": 10,
            "min_titles": 15,
            "max_titles": 20,
            "training": {
                "epochs": 10,
                "batch_size": 4 * per_device,
                "pass_size": per_device,
                "learning_rate": 3e-5 if holistic else 1e-5,
                "warmup": 10_000,
                "decay": "linear",
            },
        },
        "generator": {
            "model": "facebook/bart-large",
            "source_tokens": 512,
            "frozen_layers": None,
            "training_phrases": "all",
            "beams": 4,
            "training": {
                "epochs": 10,
                "batch_size": 8 * 32,
                "pass_size": 32,
                "learning_rate": 5e-5,
                "decay": "linear",
            },
        },
    }
