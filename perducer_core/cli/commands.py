"""The `perducer` command. Each subcommand imports what it needs, so that `--help` is instant."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from perducer_core import __version__
from perducer_core.cli import check, compare, contest, export, keyphrases, project, queries, serve, summarize
from perducer_core.cli.dvc import TRAINING, changed_since, read_lock, recorded_parameters
from perducer_core.cli.printing import note
from perducer_core.core import paths
from perducer_core.core.device import use_cores
from perducer_core.core.errors import PerDucerError, plain_errors
from perducer_core.core.parallel import usable_cores
from perducer_core.core.project import RECORD, ProjectRecord

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"perducer {__version__}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Personalized headlines and summaries from a reader's clicks, skips and summaries."""
    root = next((each for each in (Path.cwd(), *Path.cwd().parents) if (each / RECORD).exists()), None)
    if root and context.invoked_subcommand != "init":
        try:
            mismatch = ProjectRecord.read(root).mismatch()
        except PerDucerError as error:  # No reason to stop a command that may not need the project.
            mismatch = str(error)
        if mismatch:
            typer.echo(f"warning: {mismatch}", err=True)


for command in (
    project.init,
    check.check,
    compare.compare,
    contest.contest,
    export.export,
    summarize.summarize,
    keyphrases.keyphrases,
    queries.queries,
    serve.load,
    serve.serve,
    serve.link,
    serve.token,
    serve.abtest,
    serve.examples,
    serve.collect,
    serve.backup,
    serve.erase,
):
    app.command()(command)


@app.command()
def score(
    file: Annotated[Path, typer.Argument(help="JSON Lines, CSV or Parquet; a row per article and reader.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one flat JSON object.")] = False,
    language: Annotated[str, typer.Option(help="The texts' language code; only en is stemmed.")] = "en",
    seed: Annotated[int, typer.Option(help="Seeds the bootstrap intervals.")] = 0,
) -> None:
    """Score any system's summaries: PerSEval, accuracy, gain, lift.

    FILE needs the columns doc_id, user_id, body, reference and summary. It may also have title, and generic:
    the output without personalization, which lift is measured against.
    """
    from perducer_core.core.settings import language_code
    from perducer_core.evaluation.metrics.score_file import score_file
    from perducer_core.evaluation.report.terminal import figures_table

    figures, notes = score_file(file, language=language_code(language), seed=seed)
    typer.echo(json.dumps(figures, allow_nan=False) if as_json else figures_table(figures))
    for each in notes:
        note(each)


@app.command()
def ablate(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="The ablations to run; all by default.")
    ] = None,
    seeds: Annotated[str | None, typer.Option(help="Seeds to average, as in 0,1,2; else `seed`.")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set-param", "-S", metavar="KEY=VALUE", help="Applies to every run.")
    ] = None,
    source: Annotated[str, typer.Option(help="The data set that cross_domain trains on.")] = "reddit",
    jobs: Annotated[int, typer.Option(min=1, help="Runs at a time; they share the threads.")] = 1,
    out: Annotated[Path, typer.Option(help="The tables' folder.")] = Path("data/results/ablations"),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs, and start none.")] = False,
) -> None:
    """Run ablations as DVC experiments, and write their tables.

    NAME is encoder, k, cross_domain, seeding, rollout, temperature, rollout_length, history, decoder
    or augmentation. DVC repeats no stage that has finished. See docs/experiments.md.
    """
    from perducer_core.cli import ablations

    ablations.ablate(
        names or [],
        seeds=seeds,
        overrides=overrides or [],
        source=source,
        jobs=jobs,
        out=out,
        dry_run=dry_run,
    )


@app.command()
def show() -> None:
    """Print the last run's results, with its verdict and an example."""
    from perducer_core.evaluation.report.terminal import last_run

    if not (paths.RESULTS / "scores.parquet").is_file():
        raise PerDucerError(
            f"{paths.RESULTS} has no scores. Run `dvc repro` in a project's top folder first."
        )
    parameters = recorded_parameters(read_lock([*TRAINING, "evaluate"]).values())
    typer.echo(last_run(parameters))
    if changed := changed_since(parameters):
        note(f"{paths.PARAMS} has changed since this run, in {', '.join(changed)}. Run `dvc repro`.")


@app.command()
def setup() -> None:
    """Fetch WordNet and the English tagger from their makers, if this machine lacks them."""
    from perducer_core.text import tagger, wordnet

    for name, find, download in (
        ("WordNet", wordnet.find_wordnet, wordnet.download_wordnet),
        ("Tagger", tagger.find_tagger, tagger.download_tagger),
    ):
        try:
            if not find():
                download()
        except (Exception, SystemExit) as error:  # spaCy's downloader exits, and each has errors of its own.
            raise PerDucerError(
                f"{name} could not be downloaded ({' '.join(str(error).split())[:200]}). "
                "docs/operations.md says how to get it without access to GitHub."
            ) from error
        typer.echo(f"{name}: {find()}")


def main() -> None:
    sys.path.append(str(Path.cwd()))  # for a project's extensions, which a stage finds through `python -m`
    use_cores(usable_cores)
    with plain_errors():
        app(prog_name="perducer")
