"""`perducer contest`: cues against history prompts, all written by one chat model."""

import json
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
    changes = [*given, *plan(names or _ALL, with_overrides(*given), summarizer=summarizer, queries=queries)]
    settings, before = with_overrides(*changes), paths.PARAMS.read_bytes()
    apply_overrides(paths.PARAMS, changes)
    try:
        _dvc("repro", "infer_keyphrases")
        # In a process of its own, which gives the model's memory back before the stages need it.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            typer.echo(_table(pool.submit(_forecast, settings).result()))
    finally:
        if dry_run:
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
    changes = [f"compare=[{','.join(entries)}]", "summarizer=extractive"]
    changes += [f"++systems.{name}.summarizer={json.dumps(model)}" for name in entries]
    if with_overrides(f"summarizer={json.dumps(model)}").summarizers[model].backend not in PROMPTED:
        raise PerDucerError(f"{model} takes no prompt. Give --summarizer a chat model, such as smollm3.")
    if queries:
        tested = settings.dataset if settings.test_dataset == "none" else settings.test_dataset
        each_fold = -(-queries // settings.for_dataset(tested).folds)
        changes.append(f"++datasets.{tested}.max_{settings.evaluate_on}_queries={each_fold}")
    return changes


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
