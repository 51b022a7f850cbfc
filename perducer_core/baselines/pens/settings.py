"""The parameters of the PENS baselines, and their two presets."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from perducer_core.baselines.options import Dropout
from perducer_core.baselines.recommenders.settings import WORD_PRESETS, WordOptions
from perducer_core.core.settings import Section, TrainConfig


class ReinforcementOptions(TrainConfig):
    critic_learning_rate: Annotated[float, Field(gt=0)]
    fluency_model: str


class PensOptions(Section):
    recommender: WordOptions
    injection: Literal[1, 2] = 1  # The user vector sets the first state, or enters the attention.
    min_articles: PositiveInt  # a word in fewer training articles can only be copied
    body_tokens: PositiveInt
    headline_tokens: Annotated[int, Field(ge=2)] = 16  # with the end mark; a paragraph has the task's limit
    width: Annotated[int, Field(gt=0, multiple_of=2)] = 128  # the encoder has half of it in each direction
    dropout: Dropout
    own_summaries: bool  # whether pre-training also learns from what the readers wrote
    pretraining: TrainConfig
    reinforcement: ReinforcementOptions | None  # None leaves the stage out
    beams: PositiveInt = 3


PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "recommender": WORD_PRESETS["quick"],
        "min_articles": 4,
        "body_tokens": 200,
        "dropout": 0.4,
        "own_summaries": True,
        "pretraining": {"epochs": 6, "batch_size": 16, "learning_rate": 3e-3, "max_examples": 4096},
        "reinforcement": {
            "epochs": 1,
            "batch_size": 16,
            "learning_rate": 1e-4,  # At higher rates the coverage reward draws headlines out.
            "max_examples": 480,
            "critic_learning_rate": 1e-2,
            "fluency_model": "distilbert/distilgpt2",
        },
    },
    "paper": {
        "recommender": WORD_PRESETS["paper"],
        "min_articles": 1,
        "body_tokens": 500,
        "dropout": 0.2,
        "own_summaries": False,
        "pretraining": {
            "epochs": 3,
            "batch_size": 256,
            "pass_size": 128,
            "learning_rate": 1e-3,
            "decay": "exponential",
        },
        "reinforcement": {
            "epochs": 1,
            "batch_size": 128,
            "learning_rate": 1e-6,
            "max_examples": 256_000,  # 2,000 updates
            "critic_learning_rate": 1e-3,
            "fluency_model": "openai-community/gpt2",
        },
    },
}
