"""`perducer serve`, and the two commands that read its database: `abtest` and `collect`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from perducer_core.cli.printing import print_json
from perducer_core.core import paths
from perducer_core.core.errors import PerDucerError

DATABASE = "perducer.db"

Url = Annotated[
    str,
    typer.Option(
        "--database",
        metavar="URL",
        envvar="PERDUCER_DATABASE",
        help="A SQLite file, or postgresql://HOST/NAME.",
    ),
]
Name = Annotated[str, typer.Option(metavar="NAME", help="The A/B test. A new name deals the arms anew.")]


def serve(
    model: Annotated[Path, typer.Option(metavar="DIR", help="The folder that `perducer export` wrote.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, typer.Option(help="Any but a loopback address needs PERDUCER_TOKEN.")] = "127.0.0.1",
    url: Url = DATABASE,
    auto_approve: Annotated[
        bool, typer.Option("--auto-approve", help="Show checked variants before an editor approves them.")
    ] = False,
    experiment: Name = "default",
    arm: Annotated[
        Literal["title", "random", "personal"] | None,
        typer.Option(help="Put every reader here, with no test."),
    ] = None,
) -> None:
    """Serve personal headlines over HTTP, with a page for editors and an A/B test.

    A new export in DIR is taken up without a restart. See docs/serving.md.
    """
    if not experiment.strip():
        raise PerDucerError("--experiment is empty. Give the test a name, or leave the option out.")
    with _extra():
        from perducer_core.serving.feed import server
        from perducer_core.serving.feed.abtest import Experiment

        server.serve(
            model,
            url,
            host=host,
            port=port,
            experiment=Experiment(experiment, arm),
            auto_approve=auto_approve,
        )


def abtest(
    url: Url = DATABASE,
    experiment: Name = "default",
    lift: Annotated[
        float,
        typer.Option(min=0.001, max=10, help="The smallest change worth finding, as a share of the rate."),
    ] = 0.05,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Report a served feed's A/B test: click rates, differences, and the traffic still needed."""
    with _extra():
        from perducer_core.serving.feed.abtest import as_text, report
        from perducer_core.serving.feed.database import Database

    found = report(Database(url), experiment, lift=lift)
    if as_json:
        print_json(found)
    else:
        typer.echo(as_text(found))


def collect(
    name: Annotated[str, typer.Argument(help="The data set, which goes in data/raw/NAME.")],
    url: Url = DATABASE,
) -> None:
    """Write a served feed's articles and events as a data set, for retraining."""
    if not paths.PARAMS.is_file():
        raise PerDucerError(f"there is no {paths.PARAMS} here. Run this in a project's top folder.")
    if not re.fullmatch(r"\w[\w-]*", name):
        raise PerDucerError(f"{name!r} cannot name a data set. Use letters, digits, - and _.")
    with _extra():
        from perducer_core.serving.feed.collect import collect
        from perducer_core.serving.feed.database import Database

    counts = collect(Database(url), folder := paths.RAW / name)
    typer.echo(f"Wrote {counts['documents']:,} articles and {counts['events']:,} events to {folder}. Next:")
    typer.echo(f"  dvc exp run -S dataset={shlex.quote(name)}")


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise PerDucerError(
            f"this needs {error.name}, from the `serve` extra. In a clone, run: pip install '.[serve]'"
        ) from error
