"""spaCy's tokenizers and its English tagger and parser, which are fetched on first use."""

import sys
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from perducer_core.errors import PerDucerError
from perducer_core.resources import Route, provide, run

_MODEL = "en_core_web_sm"
_SERIES = "3.8"  # A model works only with the spaCy series that it was trained for.
_UNUSED = ["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]


def ensure_tagger() -> Path:
    """The English model's folder: that of the installed package, or else a copy that is fetched once."""
    package = find_spec(_MODEL)
    if package and package.origin and (installed := _find(Path(package.origin).parent)):
        return installed
    routes: dict[str, Route] = {tool: partial(_from_conda, tool) for tool in ("micromamba", "mamba", "conda")}
    routes["spacy download"] = _from_makers
    fix = f"Check the network, or install spaCy's {_MODEL} {_SERIES} package in this Python environment."
    return provide(f"{_MODEL}-{_SERIES}", routes, fix=fix)


@cache
def tagger() -> Any:
    """A pipeline that gives English tokens their Penn Treebank tags, and does nothing else."""
    return _adapt(_load(exclude=_UNUSED))


@cache
def parser() -> Any:
    """A pipeline that gives English tokens their tags, lemmas and dependencies."""
    return _load(exclude=["senter", "ner"])


def _load(*, exclude: list[str]) -> Any:
    import spacy

    folder = ensure_tagger()
    try:
        return spacy.load(folder, exclude=exclude)
    except (OSError, ValueError) as error:
        raise PerDucerError(
            f"{folder}: cannot load spaCy's model ({error}). Delete the folder, and it will be fetched again."
        ) from error


@cache
def tokenizer(language: str) -> Any:
    """A pipeline that only splits tokens, and so needs no trained model."""
    import spacy

    try:
        return _adapt(spacy.blank(language))
    except ImportError as error:
        raise PerDucerError(f"spaCy cannot split words in language {language!r}: {error}") from error


def _adapt(pipeline: Any) -> Any:
    """Keep hyphenated words whole, as the tokenizer of PromptRank's authors does, and allow long texts."""
    if infixes := getattr(pipeline.tokenizer, "infix_finditer", None):
        pipeline.tokenizer.infix_finditer = lambda word: (cut for cut in infixes(word) if cut[0] != "-")
    pipeline.max_length = 10**8  # The default guards a parser's memory, and there is no parser.
    return pipeline


def _from_conda(tool: str, scratch: Path) -> Path:
    channel = ("--override-channels", "--channel", "conda-forge")
    package = f"spacy-model-{_MODEL}={_SERIES}"
    run(tool, "create", "--yes", "--no-deps", "--prefix", scratch / "prefix", *channel, package)
    return _fetched(scratch)


def _from_makers(scratch: Path) -> Path:
    # The last options go to pip, and leave the user's environment as it is.
    run(sys.executable, "-m", "spacy", "download", _MODEL, "--no-deps", "--target", scratch)
    return _fetched(scratch)


def _fetched(scratch: Path) -> Path:
    if folder := _find(scratch):
        return folder
    raise PerDucerError(f"it installed no {_MODEL} {_SERIES}")


def _find(root: Path) -> Path | None:
    """The model's folder under `root`; each installer puts it at a depth of its own."""
    return min(
        (path.parent.parent for path in root.rglob(f"{_MODEL}-{_SERIES}.*/tagger/model")), default=None
    )
