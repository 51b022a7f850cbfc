"""params.yaml, validated as a whole before any model loads."""

import codecs
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from perducer_core.core.code import is_import_path
from perducer_core.core.errors import PerDucerError

Share = Annotated[float, Field(ge=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]
Decoder = Literal["document", "vocabulary"]
Rollout = Literal["fixed", "generated", "gold"]
Title = Literal["hidden", "visible"]
Writing = Literal["variants", "direct"]
Precision = Literal["auto", "bfloat16", "int8"]
Measure = Literal["entailment", "bertscore", "embedding_distance", "bartscore", "bleurt", "ape", "g_eval"]
LogColumn = Literal[
    "doc_id", "title", "body", "category", "user_id", "action", "time", "summary", "clicked", "shown"
]

IN_PARAMS = "under `datasets.NAME` in params.yaml"
"""Where a message sends the user to describe a data set."""

SYSTEMS = ("perducer", "generic", "plain", "oracle")
"""The systems whose summaries every run generates."""

RESERVED = ("noise", "swapped", "keyphrases", "clicks")
"""The entries of metrics.json that the evaluation makes itself."""

COPYING = ("extractive", "highlights")
"""The back ends that give an article's own sentences, and need no language model."""

PROMPTED = ("seq2seq", "causal", "served")
"""The back ends that follow a prompt."""

LEAST_HISTORY = 2048
"""Tokens. With fewer, a history prompt would lose for want of its history."""

MAX_RANKING = 500
"""Phrases stored for a query, and so the largest `k`."""

_LOG_TEST_QUERIES, _CLICK_TEST_QUERIES = 500, 60


def _name_or_import_path(*names: str) -> AfterValidator:
    def check(value: str) -> str:
        if value not in names and not is_import_path(value):
            raise ValueError(
                f"{value!r} is unknown; use {', '.join(names)}, or an import path like extensions.mine:Mine"
            )
        return value

    return AfterValidator(check)


Backend = Annotated[str, _name_or_import_path(*COPYING, "seq2seq", "causal", "vanilla", "served")]
EncoderName = Annotated[str, _name_or_import_path("c_mega", "c_ema", "d_ema", "b_rnn", "stateless", "none")]


def language_code(tag: str) -> str:
    """spaCy's code for a tag such as pt-BR. Norwegian is Bokmål."""
    code = re.split("[-_]", tag.strip().lower())[0]
    return {"no": "nb"}.get(code, code)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class LogSettings(Section):
    """How to read a user's own tables."""

    columns: dict[LogColumn, str | list[str]] = {}  # ours -> the file's heading, or several to try
    actions: dict[str, Literal["click", "skip", "summarize", "drop"]] = {}  # the file's word -> ours
    date_order: Literal["auto", "day_first", "month_first", "year_first"] = "auto"
    time_zone: str | None = None  # of the times that name none
    encoding: str | None = None  # of the files that are not in Unicode; None detects it
    no_user: list[str] | None = None  # the user ids that stand for nobody; None is the usual ones

    @field_validator("encoding")
    @classmethod
    def _encoding_exists(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; use a name like cp1251 or shift_jis") from None

    @field_validator("actions", mode="before")
    @classmethod
    def _words_are_text(cls, actions: Any) -> Any:
        """YAML reads the key `true` as a truth value."""
        return {str(word): ours for word, ours in actions.items()} if isinstance(actions, dict) else actions

    @field_validator("time_zone")
    @classmethod
    def _zone_exists(cls, name: str | None) -> str | None:
        if name not in (None, "UTC") and name not in available_timezones():
            raise ValueError(f"{name!r} is not a time zone; use a name like UTC or Europe/Oslo")
        return name


class DatasetSettings(LogSettings):
    """An entry of `datasets`. Where a value is None, the format decides or there is no cap."""

    language: Annotated[str, AfterValidator(language_code)] = "en"
    split: Literal["auto", "document", "pens"] = "auto"
    folds: PositiveInt = 1
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.15
    validation_share: Annotated[float, Field(gt=0, lt=1)] = 0.15
    max_test_queries: PositiveInt | None = None
    max_validation_queries: PositiveInt = 500
    max_training_users: PositiveInt = 30_000
    max_users: PositiveInt | None = None
    max_dropped_share: Share | None = None
    withhold_summaries: bool = False
    permute_readers: bool = False
    click_rule: Literal["strength", "published"] = "strength"
    style: Literal["headline", "paragraph"] | None = None
    words: PositiveInt | None = None
    max_new_tokens: PositiveInt | None = None
    precision_words: PositiveInt | None = None

    def for_format(self, data_format: str, *, written: bool = True) -> Self:
        """Summaries for all of a log would take days. If no reader wrote any, ours are only examples."""
        if self.max_test_queries is None and data_format in ("logs", "mind"):
            return self.model_copy(
                update={"max_test_queries": _LOG_TEST_QUERIES if written else _CLICK_TEST_QUERIES}
            )
        return self


class AugmentSettings(Section):
    shuffle: bool
    sources: PositiveInt
    min_window: PositiveInt
    max_window: PositiveInt
    gap: Annotated[int, Field(ge=0)]
    perturb: bool
    probability: Share
    context: PositiveInt
    decay: NonNegative
    contrast: bool  # pick surrogates by all clicks against skips; False is equation 11

    @model_validator(mode="after")
    def _windows_are_ordered(self) -> Self:
        if self.min_window > self.max_window:
            raise ValueError("min_window must not exceed max_window")
        return self


class Embedders(Section):
    english: str = "sentence-transformers/all-MiniLM-L6-v2"
    multilingual: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    precision: Precision = "auto"  # on a CPU; int8 acts on PromptRank's T5 alone

    def for_language(self, language: str) -> str:
        return self.english if language == "en" else self.multilingual


class MeasureModels(Section):
    entailment: str
    bertscore: str
    embedding_distance: str
    bartscore: str = "facebook/bart-large-cnn"
    bleurt: str | None = None
    ape: str | None = None  # a file of word vectors, in GloVe's text format
    g_eval: str | None = None  # an entry of `summarizers` with the served back end


class VariantSettings(Section):
    angles: Annotated[int, Field(ge=0)] = 4  # the most passages that get a headline
    examples: str = "examples.jsonl"  # a table among the prompts; or the data set's titles or summaries
    # Natural language inference models.
    checker: str = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    multilingual_checker: str = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"

    def checker_for(self, language: str) -> str:
        return self.checker if language == "en" else self.multilingual_checker


class SummarizerSettings(Section):
    backend: Backend
    model: str | None = None
    batch_size: PositiveInt = 8
    precision: Precision = "auto"
    thinking_tokens: Annotated[int, Field(ge=0)] = 0  # a reasoning model's budget, beside the summary's
    context_tokens: PositiveInt | None = None  # prompt and reply together, if not the back end's default
    # vanilla
    theme_sentences: PositiveInt = 3
    beams: PositiveInt | None = None  # None is the model's own number
    # served; vanilla reads max_new_tokens too
    address: str | None = None
    key_variable: str = "PERDUCER_API_KEY"  # the name of the environment variable that holds the key
    concurrency: PositiveInt = 4
    timeout: Annotated[float, Field(gt=0)] = 120  # seconds
    retries: Annotated[int, Field(ge=0)] = 5
    request: dict[str, Any] = {}  # options to add to each request; one that is None is left out of it
    max_new_tokens: PositiveInt | None = None  # if the task's limit cuts too many replies off
    options: dict[str, Any] = {}  # keyword arguments, for a back end that is named by its import path

    @model_validator(mode="after")
    def _names_its_model(self) -> Self:
        if self.backend in ("seq2seq", "causal", "vanilla") and not self.model:
            raise ValueError(f"the {self.backend} backend needs `model`: a Hugging Face name or a folder")
        if self.backend == "seq2seq" and self.thinking_tokens:
            raise ValueError("a seq2seq model does not think; remove its `thinking_tokens`")
        return self


class Entry(Section):
    """A baseline, in `systems` or `trained`. Its method checks the other keys, before it loads a model."""

    model_config = ConfigDict(extra="allow")

    key: str = ""  # where it is in params.yaml
    method: str
    size: Literal["auto", "quick", "paper"] = "auto"


class FrozenEntry(Entry):
    method: Literal["cues", "zero_shot", "two_shot", "chaining", "retrieval", "simcls"]
    summarizer: str = "auto"  # the run's own, another entry of `summarizers`, or a server
    # For `cues` and `simcls`.
    cues: Literal["perducer", "frequent", "generic", "plain", "oracle"] = "perducer"


class TrainedEntry(Entry):
    method: Literal["gtp", "pens", "signature"]


class TrainingSettings(Section):
    width: PositiveInt
    epochs: PositiveInt
    min_updates: Annotated[int, Field(ge=0)]
    batch_size: PositiveInt
    learning_rate: Annotated[float, Field(gt=0)]
    weight_decay: NonNegative
    dropout: Annotated[float, Field(ge=0, lt=1)]
    position_weight: Annotated[float, Field(ge=0, lt=1)]
    averaging: Annotated[float, Field(ge=0, lt=1)]
    encoder_caution: NonNegative
    max_steps: Annotated[int, Field(ge=2)]
    click_weight: NonNegative
    decay: Literal["none", "linear"]
    article_phrases: bool


class TrainConfig(Section):
    """How one phase of a baseline is trained, with AdamW."""

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: Annotated[float, Field(gt=0)]
    weight_decay: NonNegative = 0.0
    warmup: Annotated[int, Field(ge=0)] = 0  # updates
    decay: Literal["none", "linear", "inverse_sqrt", "exponential"] = "none"
    max_gradient_norm: NonNegative = 1.0  # 0 clips nothing
    pass_size: PositiveInt | None = None  # examples in memory at once, if a batch is too many
    max_examples: PositiveInt | None = None  # a seeded sample of the training examples
    max_validation: PositiveInt | None = None


class Profile(Section):
    promptrank_model: str
    vocabulary_size: PositiveInt
    decoder: Decoder
    rollout: Rollout
    summarizer: str
    writing: Writing
    history_words: PositiveInt | None  # read for the node of an article that is never ranked
    training: TrainingSettings


class DistributedSettings(Section):
    """How the slow stages are launched. Results depend on it only by rounding."""

    processes: PositiveInt = 1  # on each machine
    machines: PositiveInt = 1
    address: str | None = None  # HOST:PORT, at which several machines meet


class Settings(Section):
    """All parameters, with each `auto` replaced by the profile's choice."""

    dataset: str
    test_dataset: str
    profile: str
    evaluate_on: Literal["test", "validation"]
    seed: Annotated[int, Field(ge=0)]
    encoder: EncoderName
    decoder: Decoder
    seeding: Literal["promptrank", "sbert"]
    k: Annotated[int, Field(ge=1, le=MAX_RANKING)]
    temperature: NonNegative
    top_p: Annotated[float, Field(gt=0, le=1)]
    rollout: Rollout
    history: Literal["full", "clicks_only"]
    summarizer: str
    measures: list[Measure]
    augment: AugmentSettings
    datasets: dict[str, DatasetSettings]
    embedders: Embedders
    measure_models: MeasureModels
    summarizers: dict[str, SummarizerSettings]
    profiles: dict[str, Profile]
    distributed: DistributedSettings = DistributedSettings()
    reader_features: bool = True
    title: Title = "hidden"
    writing: Writing
    max_characters: PositiveInt | None = None  # None is 90 for a headline, and no limit for a paragraph
    variants: VariantSettings = VariantSettings()
    compare: list[str] = []
    rivals: list[str] = []
    outside: list[str] = []
    systems: dict[str, FrozenEntry] = {}
    trained: dict[str, TrainedEntry] = {}

    @field_validator("systems", "trained")
    @classmethod
    def _entries_know_their_keys(cls, table: dict[str, Entry], place: ValidationInfo) -> dict[str, Entry]:
        return {
            name: each.model_copy(update={"key": f"{place.field_name}.{name}"})
            for name, each in table.items()
        }

    @model_validator(mode="after")
    def _baselines_exist(self) -> Self:
        for key, table, entries in (
            ("compare", "systems", self.systems),
            ("rivals", "trained", self.trained),
        ):
            if unknown := [name for name in getattr(self, key) if name not in entries]:
                raise ValueError(f"{key} has {unknown[0]!r}; use entries of `{table}`: {', '.join(entries)}")
        for entry in (self.systems[name] for name in self.compare):
            if entry.summarizer not in ("auto", *self.summarizers):
                raise ValueError(
                    f"{entry.key}.summarizer is {entry.summarizer!r}; use auto or an entry of `summarizers`: "
                    + ", ".join(self.summarizers)
                )
        names = [*self.compare, *self.rivals, *map(outside_name, self.outside)]
        for name in (*self.compare, *self.rivals, *self.outside):
            if not re.fullmatch(r"\w[\w.-]*", name):  # DVC puts it into a command, unquoted.
                raise ValueError(f"{name!r} cannot name a system; use only letters, digits, '.', '-' and '_'")
        for name in names:
            if name in (*SYSTEMS, *RESERVED) or names.count(name) > 1:
                raise ValueError(f"two rows of the results would be called {name!r}; rename or remove one")
        return self

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.encoder in ("none", "stateless") and self.decoder == "vocabulary":
            raise ValueError(
                f"the vocabulary decoder reads only the encoder, so `encoder` cannot be {self.encoder}"
            )
        if self.evaluate_on == "validation" and self.test_dataset not in ("none", self.dataset):
            raise ValueError(
                "`test_dataset` supplies only test queries. Set it to none, or evaluate_on to test"
            )
        return self

    @property
    def active(self) -> Profile:
        return self.profiles[self.profile]

    def summarizer_of(self, entry: FrozenEntry) -> SummarizerSettings:
        return self.summarizers[self.summarizer if entry.summarizer == "auto" else entry.summarizer]

    def for_dataset(self, name: str) -> DatasetSettings:
        return self.datasets.get(name, DatasetSettings())


def outside_name(file: str) -> str:
    """The row of a file of outside predictions."""
    return Path(file.removesuffix(".gz")).stem


_AUTO_KEYS = ("decoder", "rollout", "summarizer", "writing")
_UPGRADE = "If the file is from an earlier release, run `perducer init --upgrade`."
_Model = TypeVar("_Model", bound=BaseModel)


def load_settings(path: Path, **changes: Any) -> Settings:
    values = _read_yaml(path) | changes
    profile = _look_up(values, "profile", "profiles", path)
    values |= {key: profile.get(key) for key in _AUTO_KEYS if values.get(key) == "auto"}
    if isinstance(augment := values.get("augment"), dict) and augment.get("shuffle") == "auto":
        augment["shuffle"] = values["profile"] == "paper"
    entries, systems = values.get("summarizers"), values.get("systems")
    for owner in (values, *(systems.values() if isinstance(systems, dict) else ())):
        name = str(isinstance(owner, dict) and owner.get("summarizer"))
        if re.search("://|@", name) and isinstance(entries, dict):
            entries[name] = (entries.get("served") or {}) | _served_entry(name)
    _look_up(values, "summarizer", "summarizers", path)
    return validate(Settings, values, path)


def _served_entry(name: str) -> dict[str, str]:
    """A server in one setting, as MODEL@URL. The message does not repeat it, since it could hold a key."""
    if not (found := re.fullmatch(r"((?:(?!://).)+?)@(https?://.+)", name.strip())):
        raise PerDucerError(
            "a served summarizer is its model's name, an @ and its address, "
            "such as llama3.2@http://127.0.0.1:11434/v1."
        )
    return {"backend": "served", "model": found[1], "address": found[2]}


class _Datasets(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    datasets: dict[str, DatasetSettings] = {}


def load_dataset_settings(path: Path, name: str) -> DatasetSettings:
    """One entry of `datasets`, whatever the rest of the file holds. The file and the entry may be absent."""
    datasets = validate(_Datasets, _read_yaml(path), path).datasets if path.is_file() else {}
    return datasets.get(name, DatasetSettings())


def parse_yaml(text: str | bytes) -> Any:
    """YAML 1.2, as DVC reads it: `yes` and `no` are words."""
    return YAML(typ="safe", pure=True).load(text)


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = parse_yaml(path.read_bytes())
    except (YAMLError, ValueError) as error:
        cause = str(error).partition("To suppress this check")[0].strip()
        raise PerDucerError(f"{path} is not valid YAML: {cause}") from error
    if not isinstance(values, dict):
        raise PerDucerError(f"{path} must hold `key: value` lines; see docs/parameters.md.")
    return values


def validate(model: type[_Model], values: dict[str, Any], path: Path, *, under: str = "") -> _Model:
    """`under` is the key that holds the values, if they are not the whole file."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise PerDucerError(
            "\n".join(f"{path}: {_explain(each, under)}" for each in error.errors())
        ) from error


def _look_up(values: dict[str, Any], key: str, table: str, path: Path) -> dict[str, Any]:
    """The entry of `table` that `key` names."""
    entries = values[table] if isinstance(values.get(table), dict) else {}
    entry = entries.get(str(values.get(key)))
    if not isinstance(entry, dict):
        allowed = ", ".join(map(str, entries))
        raise PerDucerError(f"{path}: {key} is {values.get(key)!r}; use an entry of `{table}`: {allowed}.")
    return entry


def _explain(problem: Any, under: str) -> str:
    key = ".".join(map(str, (under, *problem["loc"]))).removeprefix(".")
    match problem["type"]:
        case "missing":
            return f"{key} is missing; see docs/parameters.md. {_UPGRADE}"
        case "extra_forbidden":
            return f"{key} is not a parameter; check its spelling in docs/parameters.md. {_UPGRADE}"
        case "value_error":
            return f"{key}: {problem['ctx']['error']}.".removeprefix(": ")
    also = ", or 'auto'" if key in _AUTO_KEYS else ""
    return f"{key} is {problem['input']!r}; {problem['msg'].replace('Input', 'it', 1)}{also}."
