"""`perducer contest`: cues against history prompts, all written by one chat model."""

import json
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TYPE_CHECKING, Annotated

import typer

from perducer_core.cli.dvc import require_project, run_dvc, with_overrides
from perducer_core.cli.options import Summarizer
from perducer_core.cli.printing import note
from perducer_core.core import paths
from perducer_core.core.errors import PerDucerError

if TYPE_CHECKING:
    from perducer_core.baselines.forecast import Cost
    from perducer_core.core.settings import Settings

_ALL = ("two_shot", "frequent", "zero_shot", "retrieval", "chaining")


def contest(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SYSTEM]...", help=f"What `cued` is set against; else {', '.join(_ALL)}."),
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="A folder under data/raw; else `dataset`.")
    ] = None,
    summarizer: Summarizer = None,
    queries: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most queries; else the data set's own limit.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set-param", "-S", metavar="KEY=VALUE", help="As for `dvc exp run`.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Train, say how long it would take, and stop.")
    ] = False,
) -> None:
    """Ask whether cues beat history prompts, with the same model, examples and decoding for all.

    It trains the network, says how long the writing will take, and runs as a DVC experiment, which changes
    params.yaml. After an interruption, give the same command again. See docs/contest.md.
    """
    from dvc.utils.hydra import apply_overrides

    from perducer_core.cli.commands import show

    require_project()
    given = [*(overrides or ()), *([f"dataset={json.dumps(dataset)}"] if dataset else ())]
    keys = [each.partition("=")[0].lstrip("+~") for each in given]
    if taken := next(
        (key for key in keys if re.fullmatch(r"compare|rollout|systems\..*\.summarizer", key)), None
    ):
        raise PerDucerError(
            f"-S {taken}: a contest sets that itself. Name the systems as arguments, and their one model "
            "with --summarizer. Histories are fixed, since a rollout would not reach the cues."
        )
    summarizer = summarizer or (with_overrides(*given).summarizer if "summarizer" in keys else None)
    changes = [*given, *plan(names or _ALL, with_overrides(*given), summarizer=summarizer, queries=queries)]
    settings, before = with_overrides(*changes), paths.PARAMS.read_bytes()
    apply_overrides(paths.PARAMS, changes)
    is_kept = False
    try:
        _dvc("repro", "build_uig")
        _require_references(settings)
        _dvc("repro", "infer_keyphrases")
        # In a process of its own, which gives the model's memory back before the stages need it.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            typer.echo(_table(pool.submit(_forecast, settings).result()))
        is_kept = not dry_run
    finally:
        if not is_kept:
            paths.PARAMS.write_bytes(before)
    if not dry_run:
        _dvc("exp", "run")
        show()
        note(f"{paths.PARAMS} now holds the contest's settings. `git checkout {paths.PARAMS}` undoes that.")


def plan(
    names: Sequence[str], settings: "Settings", *, summarizer: str | None, queries: int | None
) -> list[str]:
    """The overrides. The run's own rows copy sentences, so that the model's time goes to the contest."""
    from perducer_core.baselines.options import named_entry
    from perducer_core.core.settings import PROMPTED

    entries = {name: named_entry(name, settings.systems) for name in ("cued", *names)}
    if other := next((name for name, each in entries.items() if each.method == "simcls"), None):
        raise PerDucerError(
            f"{other} is not written by a chat model. Run it with `dvc exp run -S compare=...`."
        )
    # A second call finds its model where the first one put it.
    own = settings.summarizer if entries["cued"].summarizer == "auto" else entries["cued"].summarizer
    is_chat = settings.summarizers[own].backend in PROMPTED
    model = summarizer or (own if is_chat else settings.active.summarizer)
    changes = [f"compare=[{','.join(entries)}]", "summarizer=extractive", "rollout=fixed"]
    changes += [f"++systems.{name}.summarizer={json.dumps(model)}" for name in entries]
    if with_overrides(f"summarizer={json.dumps(model)}").summarizers[model].backend not in PROMPTED:
        raise PerDucerError(f"{model} takes no prompt. Give --summarizer a chat model, such as smollm3.")
    if queries:
        tested = settings.dataset if settings.test_dataset == "none" else settings.test_dataset
        folds = settings.for_dataset(tested).folds if tested == settings.dataset else 1
        each_fold = -(-queries // folds)
        changes.append(f"++datasets.{tested}.max_{settings.evaluate_on}_queries={each_fold}")
    return changes


def _require_references(settings: "Settings") -> None:
    from perducer_core.core.tables import QUERIES, read_table

    if read_table(paths.QUERIES, QUERIES).filter(split=settings.evaluate_on)["surrogate"].all():
        raise PerDucerError(
            f"no reader wrote a summary for these {settings.evaluate_on} queries, so nothing could judge a "
            "contest. Choose a data set with summaries, or learn from a live test."
        )


def _dvc(*arguments: str) -> None:
    if run_dvc(*arguments, log=sys.stderr).returncode:
        raise PerDucerError("the run stopped, for the reason above. The same command goes on from there.")


def _forecast(settings: "Settings") -> dict[str, "Cost"]:
    from perducer_core.baselines.forecast import forecast

    print("Timing the model on a few of the prompts.", file=sys.stderr)
    return forecast(settings)


def _table(costs: dict[str, "Cost"]) -> str:
    from perducer_core.evaluation.report.terminal import align

    rows = [*costs.items(), ("in all", map(sum, zip(*costs.values(), strict=True)))]
    lines = [
        [name, f"{calls:,}", f"{tokens:,}", f"{seconds / 60:,.0f}"] for name, (calls, tokens, seconds) in rows
    ]
    return (
        f"\n{align([['system', 'calls', 'prompt tokens', 'minutes'], *lines])}\n"
        "These are rough, and include each system's controls. Replies from an earlier call take no time.\n"
    )
