"""spaCy's tokenizers and its English tagger and parser, which `perducer setup` fetches."""

import json
from functools import cache, lru_cache
from importlib import invalidate_caches
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from perducer_core.core.errors import PerDucerError
from perducer_core.core.paths import resource_folder
from perducer_core.text.words import stop_words

_MODEL = "en_core_web_sm"
_SERIES = "3.8"  # A model works only with the spaCy series that it was trained for.
_LONGEST = 1500  # characters. No real sentence is longer, and the parser's memory grows with its input.
REMEMBERED_WORDS = 500_000  # A judgement. spaCy never forgets a word, and a server never stops.


def find_tagger() -> Path | None:
    """The English model's folder: that of the installed package, or else the copy among the resources."""
    package = find_spec(_MODEL)
    installed = (
        Path(package.origin).parent.glob(f"{_MODEL}-{_SERIES}.*") if package and package.origin else ()
    )
    folders = (*installed, resource_folder() / f"{_MODEL}-{_SERIES}")
    return next((folder for folder in folders if (folder / "meta.json").is_file()), None)


def tagger_folder() -> Path:
    if folder := find_tagger():
        return folder
    raise PerDucerError(
        f"spaCy's {_MODEL} {_SERIES} is not installed. Run `perducer setup`, or without access to GitHub "
        "see docs/operations.md."
    )


@cache
def tagger_version(language: str) -> tuple[str, str | None]:
    """For cache keys: spaCy's version, and for English its model's."""
    model = json.loads((tagger_folder() / "meta.json").read_bytes())["version"] if language == "en" else None
    return version("spacy"), model


def download_tagger() -> None:
    from spacy.cli import download

    download(_MODEL)
    invalidate_caches()


@cache
def tagger() -> Any:
    """A pipeline that gives English tokens their Penn Treebank tags, and does nothing else."""
    return _adapt(_load(exclude=["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]))


@cache
def parser() -> Any:
    """A pipeline that gives English tokens their tags, lemmas and dependencies."""
    return _load(exclude=["senter", "ner"])


@lru_cache(maxsize=1024)
def parse(sentence: str) -> Any:
    """An English sentence, as spaCy's Doc."""
    if len(parser().vocab) > REMEMBERED_WORDS:
        parser.cache_clear()
    return parser()(sentence[:_LONGEST])


def _load(*, exclude: list[str]) -> Any:
    import spacy

    folder = tagger_folder()
    try:
        return spacy.load(folder, exclude=exclude)
    except (OSError, ValueError) as error:
        raise PerDucerError(
            f"{folder}: cannot load spaCy's model ({error}). Delete the folder, and run `perducer setup`."
        ) from error


@cache
def tokenizer(language: str) -> Any:
    """A pipeline that only splits tokens, and so needs no trained model."""
    import spacy

    try:
        # spaCy would cut Chinese into characters. The text comes with ICU's words already spaced.
        return _adapt(spacy.blank("xx" if language == "zh" else language))
    except ImportError as error:
        cause = " ".join(str(error).split())
        raise PerDucerError(
            f"the language {language!r} needs a package that is not installed. {cause}"
        ) from error


def check_language(language: str) -> None:
    """Raise if a run in this language would stop. No model is loaded."""
    if language != "en":
        stop_words(language)
        tokenizer(language)


def _adapt(pipeline: Any) -> Any:
    """Keep hyphenated words whole, as the tokenizer of PromptRank's authors does, and allow long texts."""
    if infixes := getattr(pipeline.tokenizer, "infix_finditer", None):
        pipeline.tokenizer.infix_finditer = lambda word: (cut for cut in infixes(word) if cut[0] != "-")
    pipeline.max_length = 10**8  # The default guards a parser's memory, and there is no parser.
    return pipeline
