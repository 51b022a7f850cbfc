"""`perducer serve`, its `token` and `link`, and the commands on its database."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from perducer_core.cli.dvc import run_dvc
from perducer_core.cli.options import Summarizer, summarizer_entry
from perducer_core.cli.printing import note, print_json, print_line
from perducer_core.core import paths
from perducer_core.core.errors import PerDucerError

if TYPE_CHECKING:
    from perducer_core.serving.feed.database import Database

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
Name = Annotated[str, typer.Option(metavar="NAME", help="The A/B test. A new name reassigns the arms.")]


def load(
    folder: Annotated[Path, typer.Argument(help="A data set's folder, such as data/raw/NAME.")],
    url: Url = DATABASE,
    newest: Annotated[
        int, typer.Option(min=0, max=5000, help="How many articles get variants; the rest are history.")
    ] = 10,
) -> None:
    """Put a data set's articles and events into the feed service's database.

    The tables are read as `perducer check` reads them. What is stored already is left as it is.
    """
    from perducer_core.core.settings import load_dataset_settings
    from perducer_core.datasets.load import read_corpus, refuse_heavy_losses

    with _extra():
        from perducer_core.serving.feed.datasets import load

    dataset = load_dataset_settings(paths.PARAMS, folder.absolute().name)
    corpus = read_corpus(folder, click_rule=dataset.click_rule, logs=dataset)
    refuse_heavy_losses(corpus, dataset, folder)
    if not corpus.documents["title"].str.len_chars().sum():
        raise PerDucerError(f"{folder}: no article has a title, which a feed needs. Map one with `columns`.")
    with _database(url, create=True) as database:
        loaded = load(database, corpus, newest=newest)
    typer.echo(f"Stored {loaded.articles:,} articles and {loaded.events:,} events.")
    _mention(loaded.left_out)
    if loaded.personalized:
        typer.echo(f"`perducer serve` will write variants for {len(loaded.personalized):,}. Then try:")
        readers = corpus.events["user_id"].cast(str).value_counts().sort("count", "user_id")
        for user_id in readers["user_id"].tail(2):
            asked = json.dumps({"user_id": user_id, "doc_ids": loaded.personalized[:10]})
            print_line(
                f"  curl -s --oauth2-bearer $(perducer token) localhost:8000/feed --json {shlex.quote(asked)}"
            )


def serve(
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder that `perducer export` wrote; or none, to start untrained."
        ),
    ] = None,
    follow: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="An RSS or Atom feed to keep up with. Repeatable.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST",
            help="One that feeds may redirect to, or whose articles may be fetched. Repeatable.",
        ),
    ] = None,
    poll_seconds: Annotated[int, typer.Option(min=1, help="Between two looks at a followed feed.")] = 60,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="The articles', without --model; by default, en.")
    ] = None,
    summarizer: Summarizer = None,
    live_days: Annotated[int, typer.Option(min=1, max=14, help="For which an article is on the page.")] = 3,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    url: Url = DATABASE,
    auto_approve: Annotated[
        bool,
        typer.Option(
            "--auto-approve", help="Show variants and highlights that no editor has read. Some will be false."
        ),
    ] = False,
    experiment: Name = "default",
    arm: Annotated[
        Literal["title", "random", "personal"] | None,
        typer.Option(help="Put every reader here, with no test."),
    ] = None,
    personal: Annotated[
        str,
        typer.Option(metavar="PARTS", help="The parts of a page that may be personal, with commas between."),
    ] = "order,headline,highlight",
    test_links: Annotated[
        bool, typer.Option("--test-links", help="Put readers who come by a link into the A/B test.")
    ] = False,
    keep_days: Annotated[
        int | None,
        typer.Option(
            min=1, envvar="PERDUCER_KEEP_DAYS", help="Delete events and unread articles older than this."
        ),
    ] = None,
) -> None:
    """Serve each reader their own front page over HTTP, with a desk for editors and an A/B test.

    A new export in DIR is taken up without a restart. See docs/serving.md.
    """
    from perducer_core.serving.feed.options import PARTS, Options

    if not experiment.strip():
        raise PerDucerError("--experiment is empty. Give the test a name, or leave the option out.")
    parts = [each.removesuffix("s") for each in re.findall(r"[^,\s]+", personal.lower())]
    if not parts or set(parts).difference(PARTS):
        raise PerDucerError(f"--personal is {personal!r}. Give one or more of: {','.join(PARTS)}.")
    with _extra():
        from perducer_core.serving.feed import server

        options = Options(
            url,
            summarizer=summarizer_entry(summarizer),
            auto_approve=auto_approve,
            live_days=live_days,
            keep_days=keep_days,
            experiment=experiment,
            arm=arm,
            parts=parts,
            test_links=test_links,
            follow=follow or (),
            hosts=allow_host or (),
            poll_seconds=poll_seconds,
        )
        server.serve(model, options, host=host, port=port, language=language)


def link(
    user_id: Annotated[str, typer.Argument(help="The reader, who may be new.")],
    address: Annotated[
        str, typer.Option(metavar="URL", envvar="PERDUCER_ADDRESS", help="Where readers reach the service.")
    ] = "http://localhost:8000",
    url: Url = DATABASE,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="End their link. The next one will differ.")
    ] = False,
) -> None:
    """Print the secret address of a reader's own page, and that of its Atom feed."""
    from perducer_core.core.settings import LogSettings

    if not re.match(r"https?://[^/]", address):
        raise PerDucerError(f"--address is {address!r}. Give one such as https://news.example/perducer.")
    if not (revoke or "://" in url or Path(url).exists()):
        note(f"{Path(url).absolute()} is new. The link works only for a service that uses this database.")
    with _database(url, create=not revoke) as database:  # The service may be starting just now.
        from perducer_core.serving.feed.links import Links

        if not revoke:
            given = Links(database).give(user_id, address, LogSettings())
            typer.echo(f"Page: {given['page']}\nAtom: {given['atom']}")
        elif Links(database).revoke(user_id):
            typer.echo("Revoked. Their history stays.")
        else:
            raise PerDucerError(f"{user_id!r} has no link in {database.name}. Check the id, and --database.")


def token(
    editor: Annotated[bool, typer.Option("--editor", help="The editors', for the page.")] = False,
) -> None:
    """Print the secret that the feed service in this folder asks of its callers."""
    from perducer_core.serving.feed.options import API, EDITOR, find_token

    typer.echo(find_token(EDITOR if editor else API).secret)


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
    with _database(url) as database:
        from perducer_core.serving.feed.analysis import as_text, report

        found = report(database, experiment, lift=lift)
    if as_json:
        print_json(found)
    else:
        typer.echo(as_text(found))


def collect(
    name: Annotated[str, typer.Argument(help="The data set, which goes in data/raw/NAME.")],
    url: Url = DATABASE,
) -> None:
    """Write a served feed's articles and events as a data set, for retraining."""
    _require_params()
    if not re.fullmatch(r"\w[\w-]*", name):
        raise PerDucerError(f"{name!r} cannot name a data set. Use letters, digits, - and _.")
    with _database(url) as database:
        from perducer_core.serving.feed.datasets import collect

        articles, events, left_out = collect(database, folder := paths.RAW / name)
    _mention(left_out)
    typer.echo(f"Wrote {articles:,} articles and {events:,} events to {folder}. Next:")
    typer.echo(f"  dvc exp run -S dataset={shlex.quote(name)}")


def examples(url: Url = DATABASE) -> None:
    """Save headlines that editors approved or edited as the writer's house style.

    They go first in the project's file of worked examples, which keeps its other rows.
    """
    from perducer_core.core.settings import load_settings
    from perducer_core.summarizers.variants.examples import read_examples, write_examples

    _require_params()
    settings = load_settings(paths.PARAMS)
    if (path := paths.PROMPTS / settings.variants.examples).suffix != ".jsonl":
        raise PerDucerError(
            f"{paths.PARAMS}: `variants.examples` is {path.name}. Set it to a .jsonl file to save in."
        )
    kept = read_examples(path) if path.exists() else []
    with _database(url) as database:
        from perducer_core.serving.feed.house_style import approved_examples

        found, left_out = approved_examples(
            database, language=settings.for_dataset(settings.dataset).language
        )
    _mention(left_out)
    if not found:
        raise PerDucerError(
            f"{database.name} has no approved headline to learn from. Approve some on the desk."
        )
    write_examples(list(dict.fromkeys([*found, *kept])), path)
    for each in found:
        print_line(f"  {each.title}")
    typer.echo(f"These {len(found)} now open {path}. For the service to write by them, run:")
    typer.echo("  perducer export model")


def backup(file: Annotated[Path, typer.Argument(help="A new file.")], url: Url = DATABASE) -> None:
    """Copy the feed service's SQLite database, while it runs or not."""
    with _database(url, migrate=False) as database:
        database.back_up(file)
    typer.echo(f"Wrote {file}. To restore it, give it to `perducer serve` as --database.")


def erase(user_ids: Annotated[list[str], typer.Argument(metavar="USER_ID...")], url: Url = DATABASE) -> None:
    """Erase readers from the service's database, its free space and this project's DVC cache.

    The service stores nothing while its tables are written anew, so choose a quiet hour.
    """
    with _database(url) as database:
        from perducer_core.serving.feed import readers
        from perducer_core.serving.feed.datasets import cached_copies

        rows = sum(sum(readers.erase(database, each).values()) for each in user_ids)
        database.vacuum()
    typer.echo(f"Erased {rows:,} rows of {database.name}, and cleared its free space.")
    if not Path(".dvc").is_dir():
        return note("this is no project's top folder, so no DVC cache was searched.")
    if (asked := run_dvc("cache", "dir")).returncode:
        raise PerDucerError(f"DVC's cache was not searched: {asked.stderr.strip()}")
    cache = Path(asked.stdout.strip()).resolve()
    copies = list(cached_copies(cache, user_ids))
    if cache.is_relative_to(Path.cwd().resolve()):
        for path in copies:
            path.unlink()
        typer.echo(
            f"Deleted {len(copies):,} files that named them from {cache}. A remote has the same paths."
        )
    else:  # Another project may have a reader with the same id.
        typer.echo(
            f"{cache} may be shared. Of the {len(copies):,} files that name them, delete this project's."
        )
    for path in copies:
        typer.echo(f"  {path.relative_to(cache)}")
    return None


def _require_params() -> None:
    if not paths.PARAMS.is_file():
        raise PerDucerError(f"there is no {paths.PARAMS} here. Run this in a project's top folder.")


def _mention(left_out: Counter[str]) -> None:
    if left_out:
        note("left out " + ", ".join(f"{count:,} {reason}" for reason, count in left_out.items()))


@contextmanager
def _database(url: str, **options: bool) -> Iterator["Database"]:
    with _extra():
        from perducer_core.serving.feed.database import Database

    with (database := Database(url, **options)).explained():
        try:
            yield database
        finally:
            database.close()


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise PerDucerError(
            f"this needs {error.name}, from the `serve` extra. In a clone, run: pip install '.[serve]'"
        ) from error
