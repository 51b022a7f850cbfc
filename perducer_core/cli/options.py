"""Options that several commands take."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from perducer_core.core.settings import SummarizerSettings

Summarizer = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Another writer: a server, as llama3.2@http://127.0.0.1:11434/v1, or an entry of `summarizers`.",
    ),
]


def summarizer_entry(name: str | None) -> "SummarizerSettings | None":
    """By this project's params.yaml, or outside a project by the release's."""
    from perducer_core.core.paths import PARAMS
    from perducer_core.core.project import TEMPLATE
    from perducer_core.core.settings import load_settings
    from perducer_core.summarizers.backends.client import Access

    if name is None:
        return None
    settings = load_settings(PARAMS if PARAMS.is_file() else TEMPLATE / PARAMS, summarizer=name)
    if (entry := settings.summarizers[settings.summarizer]).backend == "served":
        Access.of(entry)  # A wrong address is refused now, and not at the first article.
    return entry
