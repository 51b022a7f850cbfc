"""The token budgets of the history prompts."""

from pydantic import NonNegativeInt, PositiveInt

from perducer_core.baselines.options import read_options, size_of
from perducer_core.core.settings import FrozenEntry, Section, Settings


class Budget(Section):
    history_tokens: NonNegativeInt  # what the history adds to the prompt, or to all of a chain's prompts


class TwoShotBudget(Budget):
    example_tokens: PositiveInt  # of each example's article


class ChainingBudget(Budget):
    chunk_tokens: PositiveInt  # of the history that one call reads
    note_tokens: PositiveInt  # of the profile, and of the article's matching points


_BUDGETS: dict[str, type[Budget]] = {"two_shot": TwoShotBudget, "chaining": ChainingBudget}

# The paper's leave a context of 4,096 tokens room for a news article. Chaining reads several contexts' worth.
_PRESETS = {
    "zero_shot": {"quick": {"history_tokens": 160}, "paper": {"history_tokens": 3072}},
    "retrieval": {"quick": {"history_tokens": 96}, "paper": {"history_tokens": 512}},
    "two_shot": {
        "quick": {"history_tokens": 48, "example_tokens": 40},
        "paper": {"history_tokens": 2048, "example_tokens": 512},
    },
    "chaining": {
        "quick": {"history_tokens": 128, "chunk_tokens": 128, "note_tokens": 32},
        "paper": {"history_tokens": 8192, "chunk_tokens": 2048, "note_tokens": 192},
    },
}


def read_budget(entry: FrozenEntry, settings: Settings) -> Budget:
    preset = _PRESETS[entry.method][size_of(entry, settings)]
    return read_options(_BUDGETS.get(entry.method, Budget), entry, preset)
