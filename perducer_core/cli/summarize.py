"""`perducer summarize`: an exported model's cues and summary, for one reader or for many."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated

import typer

from perducer_core.cli.options import Summarizer, summarizer_entry
from perducer_core.cli.printing import note, print_json, print_line
from perducer_core.core.errors import PerDucerError

if TYPE_CHECKING:
    from perducer_core.serving.answers import Answer
    from perducer_core.serving.inputs import Histories

_CHOICE_LEGEND = """
The highest score wins, and the first candidate has a head start. Each earns for the [cues] in it, or by half
in its source sentence. It loses for the cues that any new reader gets. One marked - has nothing that is
special to this reader."""


def summarize(
    model: Annotated[Path, typer.Option(metavar="DIR", help="The folder that `perducer export` wrote.")],
    history: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of past events. Without one, the reader is new."),
    ] = None,
    article: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Text, HTML, or a JSON object or table with a body.")
    ] = None,
    doc_id: Annotated[
        str | None, typer.Option(metavar="ID", help="In place of --article: one from the documents table.")
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="In place of --article: a table of user_id, and doc_id or body."),
    ] = None,
    documents: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of doc_id and body; by default, the one by the history."),
    ] = None,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="The reader, if the history holds several.")
    ] = None,
    cues: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT", help="In place of --history: keyphrases, best first, with ; or , between."
        ),
    ] = None,
    summarizer: Summarizer = None,
    k: Annotated[
        int | None, typer.Option("-k", min=1, metavar="N", help="How many cues; by default, the model's k.")
    ] = None,
    max_characters: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="The longest headline; by default, the model's limit."),
    ] = None,
    variant: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="An editor's own headline, as a candidate. Repeatable."),
    ] = None,
    list_variants: Annotated[
        bool, typer.Option("--variants", help="List the article's variants, and why any was rejected.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Score each headline, and name the events behind each cue.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")] = False,
) -> None:
    """Write a reader's own headline or summary of an article, and pick its lead and their highlight.

    The history has a row for each event: doc_id or body, and optionally action (click, skip or summarize),
    time, title, summary and user_id. Tables may be CSV, TSV, JSON, JSON Lines, Parquet or xlsx. Pairs, or
    several articles, give one JSON line each. A `cues` column, with one a line, takes a history's place.

    Whatever the model writes is checked against the article. If nothing passes, the article's title or its
    own sentences are shown, and `fallback` says why. See docs/serving.md.

    \b
      perducer summarize --model model --history events.csv --user 7 --article story.txt
      perducer summarize --model model --history events.csv --pairs pairs.csv
      perducer summarize --model model --cues 'job losses; otters' --article story.txt
    """
    wanted = pairs or article
    if [article, doc_id, pairs].count(None) != 2 or (pairs and user):
        raise PerDucerError("give --article or --doc-id, with --user if it is needed; or give --pairs alone.")
    if user is not None and history is None:
        raise PerDucerError("--user chooses a reader from --history. Give that too.")

    # A comma between digits is part of a number.
    named = tuple(filter(None, (each.strip() for each in re.split(r"[;\n]|,(?!\d)", "\n".join(cues or ())))))
    if cues and (history or not any(map(str.isalnum, "".join(named)))):
        raise PerDucerError("--cues takes one or more keyphrases, in place of --history.")

    # The files are read before torch is imported, so that a fault in one is reported at once.
    from perducer_core.serving import inputs
    from perducer_core.serving.manifest import Manifest

    manifest = Manifest.read(model).written_by(summarizer_entry(summarizer))
    with _pointing_at(model):
        log = inputs.find_events(history) if history else None
        catalogue = inputs.Catalogue(documents, manifest.logs, near=[each for each in (log, wanted) if each])
        if wanted:
            asked = inputs.read_asked(wanted, catalogue, manifest.logs, pairs=pairs is not None)
        else:
            asked = [inputs.asked_by_id(doc_id or "", catalogue)]
        if not asked:
            raise PerDucerError(f"{wanted}: this table has no rows, so there is nothing to summarize.")
        if variant and len({each.document for each in asked}) > 1:
            raise PerDucerError(
                "--variant is for one article. Give several articles' in a `variants` column."
            )
        asked = [
            each._replace(variants=(*each.variants, *(variant or ())), cues=named or each.cues)
            for each in asked
        ]
        if empty := [each.doc_id for each in asked if not each.document.body]:
            note(f"{wanted}: no body for {len(empty):,} of its rows, such as the article {empty[0]!r}.")
        users = {each.user_id for each in asked} if pairs else None if user is None else {user.strip()}
        histories = inputs.Histories({}, {}, {})
        if log:
            histories = inputs.read_histories(log, catalogue, manifest.logs, users=users)
            _mention_gaps(log, histories, users or ())
    if not pairs:
        asked = [each._replace(user_id=next(iter(histories.events), "")) for each in asked]

    from perducer_core.serving.answers import answer_all
    from perducer_core.serving.engine import Engine

    answers = answer_all(
        Engine(model, manifest),
        asked,
        histories,
        k=k,
        max_characters=max_characters,
        explain=explain,
        list_variants=list_variants,
    )
    for each, answer in zip(asked, answers, strict=True):
        if pairs:
            print_json({"user_id": each.user_id, "doc_id": each.doc_id, **answer})
        elif len(asked) > 1:
            print_json({"doc_id": each.doc_id, **answer})
        elif as_json:
            print_json(answer)
        else:
            _print_plainly(answer)


@contextmanager
def _pointing_at(model: Path) -> Iterator[None]:
    """The readers' advice names params.yaml, but here the settings come from the model."""
    from perducer_core.core.settings import IN_PARAMS

    try:
        yield
    except PerDucerError as error:
        place = f"under `logs` in {model / 'perducer-model.json'}"
        raise PerDucerError(str(error).replace(IN_PARAMS, place)) from error


def _mention_gaps(log: Path, histories: "Histories", users: Collection[str]) -> None:
    if histories.dropped:
        reasons = ", ".join(f"{reason}: {count:,}" for reason, count in histories.dropped.items())
        note(f"{log}: left out {sum(histories.dropped.values()):,} of the events ({reasons}).")
    if new := sorted(user for user in users if user not in histories.events):
        others = f" or {len(new) - 1:,} more readers" if new[1:] else ""
        note(f"{log} has no usable events of {new[0]!r}{others}, so they get the cues of a new reader.")
    elif not histories.events:
        note(f"{log} has no usable events, so these are the cues of a new reader.")


def _print_plainly(answer: "Answer") -> None:
    print_line(f"cues: {'; '.join(answer['cues'])}")
    print_line(f"summary: {answer['summary']}")
    if answer["fallback"]:
        print_line(f"fallback: {answer['fallback']}")
    if answer["lead"]:
        print_line(f"lead: {answer['lead']}")
    if answer["highlight"]:
        print_line(f"highlight ({answer['highlight_cue']}): {answer['highlight']}")
    for each in answer.get("variants", ()):
        verdict = f"  [rejected, {each['rejected']}]" if each["rejected"] else ""
        verdict += f"  [{each['doubt']}]" if each["doubt"] else ""
        print_line(f"variant {each['angle']}: {each['headline']}{verdict}")
    if answer.get("choice"):
        typer.echo(_CHOICE_LEGEND)
    for each in answer.get("choice", ()):
        score = "    -" if each["score"] is None else f"{each['score']:+.2f}"
        print_line(f"  {score} {each['headline']}  [{'; '.join(each['cues']) or 'no cue'}]")
    if answer.get("explanation"):
        typer.echo("\nHow far each cue's score falls without one past event (noisy if there are few):")
    for explained in answer.get("explanation", ()):
        print_line(f"{explained['cue']}:" + ("" if explained["events"] else " no single past event lifts it"))
        for event in explained["events"]:
            text = shorten(event["summary"] or event["title"], 70, placeholder="...")
            ago = "the last event" if event["events_ago"] == 1 else f"{event['events_ago']} events ago"
            print_line(
                f"  {event['effect']:+.2f} {event['action']} {event['doc_id']}, {ago}  {text}".rstrip()
            )
