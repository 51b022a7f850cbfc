"""The recommenders' parameters and presets, which a rival nests in its own."""

from typing import Annotated, Any, Literal

from pydantic import Field, PositiveInt

from perducer_core.core.settings import NonNegative, Section, Share, TrainConfig

Count = Annotated[int, Field(ge=0)]
Code = Literal["interested", "history", "user"]


class VocabularyOptions(Section):
    glove: str | None = None  # a text file of word vectors; without one, the sentence embedder stands in
    width: PositiveInt  # of the stand-in's vectors
    min_count: PositiveInt


class ClickOptions(Section):
    """What all the recommenders share."""

    history: PositiveInt  # the latest clicks that are read
    title_tokens: PositiveInt
    body_tokens: Count  # of the body's opening, which is read after the title
    negatives: PositiveInt  # unclicked articles for each click
    start: Literal["random", "likeness"]  # `likeness` begins by ranking what resembles the history
    training: TrainConfig


class WordOptions(ClickOptions):
    """NRMS, NAML and EBNR."""

    encoder: Literal["nrms", "naml", "ebnr"]
    vocabulary: VocabularyOptions
    tune_words: bool
    heads: PositiveInt
    head_width: PositiveInt
    width: PositiveInt  # of news and user vectors
    dropout: Annotated[float, Field(ge=0, lt=1)]


class TrRMIoOptions(ClickOptions):
    model: str
    trained: bool = True  # False is the ablation with plain BART
    tune_encoder: bool  # Otherwise only the pooling and a linear layer learn, which suits only small data.
    ctr_weight: NonNegative = 0.0  # of the loss for predicting an article's log click count
    code: Code = (
        "interested"  # the mean of the less popular clicks; `history`, of all; `user`, the user vector
    )
    quantile: Share = 0.5  # the share of a history, least popular first, that is `interested`


WORD_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "encoder": "naml",
        "history": 50,
        "title_tokens": 16,
        "body_tokens": 160,
        "negatives": 4,
        "start": "likeness",
        "vocabulary": {"width": 64, "min_count": 1},
        "tune_words": False,
        "heads": 4,
        "head_width": 16,
        "width": 64,
        "dropout": 0.2,
        "training": {"epochs": 4, "batch_size": 512, "learning_rate": 3e-4, "max_examples": 4096},
    },
    "paper": {
        "encoder": "naml",
        "history": 50,
        "title_tokens": 16,
        "body_tokens": 0,
        "negatives": 1,
        "start": "random",
        "vocabulary": {"width": 300, "min_count": 3},
        "tune_words": True,
        "heads": 20,
        "head_width": 20,
        "width": 64,
        "dropout": 0.2,
        "training": {"epochs": 3, "batch_size": 128, "learning_rate": 1e-4},
    },
}

TRRMIO_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "model": "facebook/bart-base",
        "history": 50,
        "title_tokens": 24,
        "body_tokens": 168,
        "negatives": 4,
        "start": "likeness",
        "tune_encoder": False,
        "training": {"epochs": 4, "batch_size": 512, "learning_rate": 3e-4, "max_examples": 4096},
    },
    "paper": {
        "model": "facebook/bart-base",
        "history": 50,
        "title_tokens": 24,
        "body_tokens": 0,
        "negatives": 1,
        "start": "random",
        "tune_encoder": True,
        "ctr_weight": 0.1,
        "training": {"epochs": 15, "batch_size": 32, "learning_rate": 3e-6},
    },
}
