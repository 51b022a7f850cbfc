"""The ablations, as data: what each row changes, and what the paper reports for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

Published = tuple[float, float, float]
"""PSE-JSD, PSE-SU4 and PSE-METEOR on PENS."""

PUBLISHED_MODEL = "DeepSeek-R1-14B"
_PERDUCER = (0.348, 0.134, 0.324)  # The paper's whole system, which every one of its tables repeats.


@dataclass(frozen=True)
class Setting:
    label: str
    changes: Mapping[str, object] = field(default_factory=dict)  # values by dotted parameter name
    published: Published | None = None
    share: Fraction = Fraction(1)  # of each reader's queries, from the first


@dataclass(frozen=True)
class Ablation:
    title: str
    paper_table: int | None
    variants: tuple[Setting, ...]
    needs_decoding: bool = False  # It changes how a language model decodes.


def _values(key: str, published: Mapping[object, Published | None], **fixed: object) -> tuple[Setting, ...]:
    return tuple(Setting(str(value), {key: value, **fixed}, figures) for value, figures in published.items())


def catalogue(*, source: str, target: str) -> dict[str, Ablation]:
    """`target` is the data set that is tested on, and `source` the one that `cross_domain` trains on."""
    encoders: dict[object, Published | None] = {
        "b_rnn": (0.215, 0.092, 0.108),
        "d_ema": (0.321, 0.114, 0.311),
        "c_ema": (0.325, 0.124, 0.316),
        "c_mega": _PERDUCER,
        "stateless": None,
        "none": None,
    }
    domains = (
        Setting(target, {"dataset": target, "test_dataset": "none"}, _PERDUCER),
        Setting(source, {"dataset": source, "test_dataset": target}, (0.262, 0.099, 0.244)),
    )
    lengths = (
        Setting("first third", {"rollout": "generated"}, (0.354, 0.137, 0.331), Fraction(1, 3)),
        Setting("two thirds", {"rollout": "generated"}, (0.343, 0.132, 0.317), Fraction(2, 3)),
        Setting("all", {"rollout": "generated"}, _PERDUCER),
    )
    augmentations = (
        Setting("none", {"augment.shuffle": False, "augment.perturb": False}),
        Setting("shuffle only", {"augment.shuffle": True, "augment.perturb": False}),
        Setting("both", {"augment.shuffle": True, "augment.perturb": True}),
    )
    return {
        "encoder": Ablation("History encoder", 1, _values("encoder", encoders)),
        "k": Ablation(
            "Cues for each summary",
            3,
            _values("k", {5: (0.077, 0.048, 0.055), 10: _PERDUCER, 15: (0.318, 0.123, 0.295)}),
        ),
        "cross_domain": Ablation("Training data", 4, domains),
        "seeding": Ablation(
            "Node embeddings",
            12,
            _values("seeding", {"promptrank": _PERDUCER, "sbert": (0.244, 0.093, 0.241)}),
        ),
        "rollout": Ablation(
            "What joins the history after a query",
            12,
            _values("rollout", {"fixed": None, "generated": _PERDUCER, "gold": (0.710, 0.543, 0.627)}),
        ),
        "temperature": Ablation(
            "Sampling temperature",
            13,
            _values(
                "temperature",
                {0.2: _PERDUCER, 0.5: (0.318, 0.117, 0.304), 0.8: (0.266, 0.080, 0.210)},
                writing="direct",
            ),
            needs_decoding=True,
        ),
        "rollout_length": Ablation("Share of each reader's queries in a generated rollout", 14, lengths),
        "history": Ablation(
            "History at inference",
            15,
            _values("history", {"full": _PERDUCER, "clicks_only": (0.292, 0.108, 0.285)}),
        ),
        "decoder": Ablation(
            "Keyphrase decoder", None, _values("decoder", {"document": None, "vocabulary": None})
        ),
        "augmentation": Ablation("Shuffling and perturbation", None, augmentations),
    }
