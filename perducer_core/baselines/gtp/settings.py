"""GTP's parameters and presets."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from perducer_core.baselines.options import Tokens, read_options, size_of
from perducer_core.baselines.recommenders.settings import TRRMIO_PRESETS, TrRMIoOptions
from perducer_core.core.settings import Entry, Section, Settings, TrainConfig

Sampling = Literal["random", "diversity", "similarity"]


class Options(Section):
    protocol: Literal["zero_shot", "intra_user", "inter_user"] = "zero_shot"  # whose summaries fine-tune it
    sampling: Sampling = "random"  # of those to fine-tune on: near k-means centres, or like their drafts
    shots: PositiveInt  # the most summaries of one reader that are fine-tuned on
    groups: Annotated[int, Field(ge=2)] = 2  # of readers, for inter_user

    control_code: bool = True  # whether the customizer reads the recommender's vector for the reader
    masked_user_modelling: bool = True  # whether pre-training also predicts a hidden token of that code
    self_boosting: bool = True  # whether the draft comes with the sentences that overlap it most
    # With each headline: one history that its readers share, or each reader's own.
    pretrain_on: Literal["pens_sh", "pens", "none"] = "pens_sh"
    fusion: Literal["late", "early"] = "late"  # rewrite a draft, or give the code to the generator itself

    model: str = "facebook/bart-base"
    frozen_layers: NonNegativeInt | None  # the lowest ones, with the embeddings; None trains everything
    article_tokens: Tokens  # that the generator reads
    draft_tokens: Tokens  # with its supporting sentences
    beams: PositiveInt
    generator: TrainConfig  # The paper gives no values for this phase.
    pretraining: TrainConfig
    finetuning: TrainConfig
    recommender: TrRMIoOptions

    @model_validator(mode="after")
    def _customizer_is_trained(self) -> Self:
        if self.protocol == "zero_shot" and self.pretrain_on == "none":
            raise ValueError(
                "with `pretrain_on: none`, zero_shot would never train the customizer. "
                "Set `protocol` to intra_user or inter_user"
            )
        if self.protocol == "zero_shot" and self.sampling != "random":
            raise ValueError("zero_shot samples no summaries. Set `protocol` to intra_user or inter_user")
        return self


# A few dozen updates are all that a CPU affords, so the rate is far above the paper's.
_QUICK = {"learning_rate": 1e-4, "batch_size": 4, "warmup": 4, "decay": "linear", "max_validation": 12}
_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "frozen_layers": 3,
        "article_tokens": 224,
        "draft_tokens": 160,
        "beams": 2,
        "generator": _QUICK | {"epochs": 2, "max_examples": 160},
        "pretraining": _QUICK | {"epochs": 2, "max_examples": 128},
        "recommender": TRRMIO_PRESETS["quick"],
    },
    "paper": {
        "frozen_layers": None,
        "article_tokens": 512,
        "draft_tokens": 256,
        "beams": 4,
        "generator": {
            "epochs": 8,
            "batch_size": 8,
            "learning_rate": 3e-5,
            "warmup": 500,
            "decay": "linear",
            "max_validation": 5000,
        },
        "pretraining": {
            "epochs": 100,
            "batch_size": 56,
            "pass_size": 28,
            "learning_rate": 1e-6,
            "max_examples": 12_505,
            "max_validation": 2000,
        },
        "recommender": TRRMIO_PRESETS["paper"],
    },
}
_INTRA_USER: dict[str, dict[str, Any]] = {
    "quick": {
        "shots": 12,
        "finetuning": {"epochs": 1, "batch_size": 4, "learning_rate": 5e-5, "max_validation": 1},
    },
    "paper": {
        "shots": 80,
        "finetuning": {"epochs": 200, "batch_size": 64, "pass_size": 16, "learning_rate": 1e-6},
    },
}
_INTER_USER: dict[str, dict[str, Any]] = {
    "quick": {"shots": 16, "finetuning": _QUICK | {"epochs": 1, "max_examples": 288}},
    "paper": {
        "shots": 200,
        "finetuning": {
            "epochs": 100,
            "batch_size": 16,
            "learning_rate": 6e-6,
            "warmup": 5000,
            "decay": "linear",
        },
    },
}


def options_of(entry: Entry, settings: Settings) -> Options:
    """The two few-shot protocols fine-tune differently, so each has its own part of a preset."""
    size = size_of(entry, settings)
    few_shot = _INTER_USER if (entry.model_extra or {}).get("protocol") == "inter_user" else _INTRA_USER
    return read_options(Options, entry, _PRESETS[size] | few_shot[size])
