"""The recommenders' parameters and presets, which a rival nests in its own."""

from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt

from perducer_core.baselines.options import Dropout
from perducer_core.core.settings import NonNegative, Section, Share, TrainConfig

Code = Literal["interested", "history", "user"]


class VocabularyOptions(Section):
    glove: str | None = None  # a text file of word vectors; without one, the sentence embedder stands in
    width: PositiveInt  # of the stand-in's vectors
    min_count: PositiveInt


class ClickOptions(Section):
    """What all the recommenders share."""

    history: PositiveInt = 50  # the latest clicks that are read
    title_tokens: PositiveInt
    body_tokens: NonNegativeInt  # of the body's opening, which is read after the title
    negatives: PositiveInt  # unclicked articles for each click
    start: Literal["random", "likeness"]  # `likeness` begins by ranking what resembles the history
    training: TrainConfig


class WordOptions(ClickOptions):
    """NRMS, NAML and EBNR."""

    encoder: Literal["nrms", "naml", "ebnr"] = "naml"
    title_tokens: PositiveInt = 16
    vocabulary: VocabularyOptions
    tune_words: bool
    heads: PositiveInt
    head_width: PositiveInt
    width: PositiveInt = 64  # of news and user vectors
    dropout: Dropout = 0.2


class TrRMIoOptions(ClickOptions):
    model: str = "facebook/bart-base"
    title_tokens: PositiveInt = 24
    trained: bool = True  # False is the ablation with plain BART
    tune_encoder: bool  # Otherwise only the pooling and a linear layer learn, which suits only small data.
    ctr_weight: NonNegative = 0.0  # of the loss for predicting an article's log click count
    # `interested` is the mean of the less popular clicks, `history` that of all, and `user` the user vector.
    code: Code = "interested"
    quantile: Share = 0.5  # the share of a history, least popular first, that is `interested`


_QUICK = {
    "negatives": 4,
    "start": "likeness",
    "training": {"epochs": 4, "batch_size": 512, "learning_rate": 3e-4, "max_examples": 4096},
}
_PAPER = {"body_tokens": 0, "negatives": 1, "start": "random"}

WORD_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        **_QUICK,
        "body_tokens": 160,
        "vocabulary": {"width": 64, "min_count": 1},
        "tune_words": False,
        "heads": 4,
        "head_width": 16,
    },
    "paper": {
        **_PAPER,
        "vocabulary": {"width": 300, "min_count": 3},
        "tune_words": True,
        "heads": 20,
        "head_width": 20,
        "training": {"epochs": 3, "batch_size": 128, "learning_rate": 1e-4},
    },
}

TRRMIO_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {**_QUICK, "body_tokens": 168, "tune_encoder": False},
    "paper": {
        **_PAPER,
        "tune_encoder": True,
        "ctr_weight": 0.1,
        "training": {"epochs": 15, "batch_size": 32, "learning_rate": 3e-6},
    },
}
