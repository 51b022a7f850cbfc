"""SimCLS's parameters, and their two presets."""

from typing import Annotated, Any

from pydantic import Field, PositiveInt

from perducer_core.core.settings import NonNegative, Section, TrainConfig


class Options(Section):
    scorer: str  # a RoBERTa, XLM-R, CamemBERT or BERT
    candidates: Annotated[int, Field(ge=2)]
    diversity: Annotated[float, Field(gt=0)]  # what a token loses for each earlier beam that took it
    margin: NonNegative  # for each place between two candidates
    trained_layers: PositiveInt | None  # the scorer's top ones; None trains all of it
    training: TrainConfig


_SHARED = {"scorer": "FacebookAI/roberta-base", "diversity": 1.0, "margin": 0.01}

PRESETS: dict[str, dict[str, Any]] = {
    "quick": _SHARED
    | {
        "candidates": 4,
        "trained_layers": 2,
        "training": {
            "epochs": 3,
            "batch_size": 4,
            "learning_rate": 2e-4,
            "warmup": 4,
            "decay": "linear",
            "max_examples": 32,
            "max_validation": 8,
        },
    },
    "paper": _SHARED
    | {
        "candidates": 16,
        "trained_layers": None,
        "training": {
            "epochs": 5,
            "batch_size": 12,
            "pass_size": 4,
            "learning_rate": 2e-5,  # the peak of 0.002 * min(update^-0.5, update * 10000^-1.5)
            "warmup": 10_000,
            "decay": "inverse_sqrt",
            "max_gradient_norm": 0,
        },
    },
}
