"""`perducer keyphrases`: any text's ranked phrases, with no reader and no training."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from perducer_core.cli.printing import note, print_json, print_line
from perducer_core.core.errors import PerDucerError

if TYPE_CHECKING:
    from perducer_core.core.settings import Settings

_BLOCK = 256  # documents that are ranked together, and then printed

Ranker = Callable[[Sequence[str]], list[list[str]]]


class Method(StrEnum):
    promptrank = "promptrank"
    yake = "yake"


def keyphrases(
    file: Annotated[
        Path, typer.Argument(help="Text or HTML, or a table with a body and optionally a doc_id.")
    ],
    method: Annotated[
        Method, typer.Option(help="promptrank runs T5; yake needs no model.")
    ] = Method.promptrank,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Chooses PromptRank's model: quick is T5-small; full and paper, T5-base."
        ),
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="The most phrases for a document.")] = 10,
    language: Annotated[str, typer.Option(metavar="CODE", help="yake only: the texts' language.")] = "en",
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of doc_id and keyphrases for each.")
    ] = False,
) -> None:
    """Rank the keyphrases of a text, or of each body in a table.

    They are in lower case, best first, and the same for every reader. In a project, the profiles and the
    column names are those of its params.yaml; elsewhere they are the defaults.
    """
    from tqdm import tqdm

    from perducer_core.core.settings import language_code
    from perducer_core.serving.inputs import read_articles

    settings = _settings(profile)
    rank = _ranker(method, settings, language=language_code(language), k=k)
    articles = read_articles(file, settings.for_dataset(settings.dataset))
    if empty := sum(not document.body for _, document in articles):
        note(f"{file}: no text in {empty:,} of its {len(articles):,} documents, which get no keyphrases.")
    with tqdm(
        total=len(articles), unit="document", delay=2, leave=False, disable=len(articles) <= _BLOCK
    ) as bar:
        for start in range(0, len(articles), _BLOCK):
            block = articles[start : start + _BLOCK]
            bodies = [document.body for _, document in block if document.body]
            found = dict(zip(bodies, rank(bodies), strict=True))
            bar.clear()
            for doc_id, document in block:
                phrases = found.get(document.body, [])
                if as_json:
                    print_json({"doc_id": doc_id, "keyphrases": phrases})
                else:
                    print_line(f"{doc_id}: {'; '.join(phrases)}")
            bar.update(len(block))


def _settings(profile: str | None) -> "Settings":
    from perducer_core.core.paths import PARAMS
    from perducer_core.core.project import TEMPLATE, is_project
    from perducer_core.core.settings import load_settings

    settings = load_settings(PARAMS if is_project(Path.cwd()) else TEMPLATE / PARAMS)
    if profile not in (None, *settings.profiles):
        raise PerDucerError(f"there is no profile {profile!r}. Use one of: {', '.join(settings.profiles)}.")
    return settings.model_copy(update={"profile": profile or settings.profile, "seeding": "promptrank"})


def _ranker(method: Method, settings: "Settings", *, language: str, k: int) -> Ranker:
    if method == Method.yake:
        from perducer_core.inducer.vocabulary import yake_phrases

        return lambda texts: [yake_phrases(text, language=language, top=k) for text in texts]
    if language != "en":
        raise PerDucerError(f"PromptRank reads only English. For {language!r}, use --method yake.")
    from perducer_core.inducer.nodes import make_node_embedder

    node_embedder = make_node_embedder(settings, language=language)
    return lambda texts: [seed.phrases[:k] for seed in node_embedder.seed(texts)]
