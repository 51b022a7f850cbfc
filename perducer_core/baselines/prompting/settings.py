"""How a model's context is shared out between the article and the history."""

from pydantic import NonNegativeInt, PositiveInt

from perducer_core.baselines.options import read_options
from perducer_core.core.settings import FrozenEntry, Section, SummarizerSettings

# Where an entry of `summarizers` gives no `context_tokens`. A local model's fits in 12 GB beside SmolLM3-3B.
# A served model's tokens are overestimated, and these come to about the 4,096 that Ollama starts with.
_CONTEXTS = {"causal": 8192, "served": 5500}


class Budget(Section):
    article_tokens: PositiveInt = 2048  # of its beginning
    history_tokens: NonNegativeInt | None = None  # with a reader's examples; None is all that fits


class TwoShotBudget(Budget):
    example_tokens: PositiveInt = 512  # of each example's article


class ChainingBudget(Budget):
    """Its `history_tokens` are for all of a chain's prompts together. None is four contexts' worth."""

    chunk_tokens: PositiveInt | None = None  # of the history that one call reads; None is all that fits
    note_tokens: PositiveInt = 192  # of the profile, and of the article's matching points


def read_budget(entry: FrozenEntry) -> Budget:
    kinds: dict[str, type[Budget]] = {"two_shot": TwoShotBudget, "chaining": ChainingBudget}
    return read_options(kinds.get(entry.method, Budget), entry)


def with_context(entry: SummarizerSettings) -> SummarizerSettings:
    if entry.context_tokens or entry.backend not in _CONTEXTS:
        return entry
    return entry.model_copy(update={"context_tokens": _CONTEXTS[entry.backend] + entry.thinking_tokens})
