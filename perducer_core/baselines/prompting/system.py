"""A frozen chat model that is given cues, or is shown the history: 0-shot, 2-shot, chained or retrieved.

Each has the same worked examples, article and decoding. They differ only in what they say of a reader.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.prompting import methods
from perducer_core.baselines.prompting.methods import Prompter
from perducer_core.baselines.prompting.prompts import Composer, Demonstration, Item, Material
from perducer_core.baselines.prompting.settings import read_budget, with_context
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import PROMPTED, FrozenEntry
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event, only_clicks
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.chat import Chat
from perducer_core.summarizers.load import decoding_of, open_chat
from perducer_core.summarizers.prompts import DIRECT, Templates
from perducer_core.summarizers.rollout import roll_out
from perducer_core.summarizers.systems import Rankings
from perducer_core.summarizers.variants.examples import Example

_TRIAL = Material(
    "The trial article.",
    history=[Item(CLICK, "Title", ""), Item(SKIP, "Title", ""), Item(SUMMARIZE, "Title", "Summary")],
    examples=[Demonstration("Sentence.", "Summary")],
    profile="Profile",
    points="Points",
)


class Cues(NamedTuple):
    own: Rankings  # empty for a history prompt, as is the next
    swapped: Rankings  # from another reader's history
    generic: Rankings  # a new reader's; empty if there is no written summary to measure a control against


def run(
    fold_data: FoldData,
    entry: FrozenEntry,
    chat: Chat,
    cues: Cues,
    *,
    templates: Path,
    worked: Sequence[Example],
    gold: Mapping[int, str] | None,
) -> Predictions:
    """`gold` holds the references, which join the histories under `rollout: gold`."""
    settings, task, queries = fold_data.settings, fold_data.task, fold_data.queries
    constants = {"style": task.style, "words": task.words, "language": task.language}
    instruction = Templates(templates, **constants).render(DIRECT, article="", cues=[])
    composer = Composer(chat, Templates(templates, instruction=instruction, **constants), worked)
    _try_templates(composer, entry.method)

    prompter = Prompter(fold_data, entry, read_budget(entry), composer)
    if entry.method == "cues":
        (replies,) = prompter.write_cued(queries, cues.own)
    elif settings.rollout == "fixed":
        replies = prompter.write(queries, {each.query_id: each.history for each in queries})
    else:
        replies = _rolled_out(queries, prompter, gold=gold, clicks_only=settings.history == "clicks_only")
    own = Predictions(replies, cues=cues.own, figures=prompter.figures(), notes=prompter.notes())
    return replace(own, controls=_controls(fold_data, prompter, cues)) if cues.generic else own


def _controls(fold_data: FoldData, prompter: Prompter, cues: Cues) -> dict[str, dict[int, Reply]]:
    """They are written last, so that what they share with the system's own prompts saves it no time."""
    queries = fold_data.queries
    if prompter.method != "cues":
        swapped = prompter.write(fold_data.swapped, {x.query_id: x.history for x in fold_data.swapped})
        return {"swapped": swapped, "generic": prompter.write_cued(queries, cues.generic)[0]}
    written = prompter.write_cued(queries, cues.swapped, cues.generic, {key: [] for key in cues.generic})
    return dict(zip(("swapped", "generic", "plain"), written, strict=True))


def _rolled_out(
    queries: Sequence[Query], prompter: Prompter, *, gold: Mapping[int, str] | None, clicks_only: bool
) -> dict[int, Reply]:
    kept: defaultdict[str, list[Event]] = defaultdict(list)
    observed: defaultdict[str, set[Event]] = defaultdict(set)
    replies: dict[int, Reply] = {}

    def answer(turn: Sequence[Query]) -> list[str]:
        for query in turn:
            # Not by position, as each history lacks the events on its own query's article.
            kept[query.user_id] += [event for event in query.history if event not in observed[query.user_id]]
            observed[query.user_id].update(query.history)
        replies.update(prompter.write(turn, {query.query_id: tuple(kept[query.user_id]) for query in turn}))
        return ["" if reply.fault else reply.text for reply in (replies[query.query_id] for query in turn)]

    def record(turn: Sequence[Query], summaries: list[str]) -> None:
        for query, summary in zip(turn, summaries, strict=True):
            events = [Event(SUMMARIZE, query.doc_id, summary)]
            kept[query.user_id] += only_clicks(events) if clicks_only else events

    roll_out(queries, answer=answer, record=record, gold=gold)
    return replies


def open_model(fold_data: FoldData, entry: FrozenEntry, templates: Path) -> Chat:
    summarizer = fold_data.settings.summarizer_of(entry)
    if summarizer.backend not in PROMPTED:
        raise PerDucerError(
            f"params.yaml: {entry.key} needs a model that follows a prompt, and the {summarizer.backend} "
            f"backend takes none. Set {entry.key}.summarizer to an entry of `summarizers` whose backend is "
            "causal, seq2seq or served."
        )
    decoding = decoding_of(fold_data.settings, fold_data.task)
    return open_chat(with_context(summarizer), decoding, Templates(templates))


def _try_templates(composer: Composer, method: str) -> None:
    """A mistake in a chain's last template should not wait for its first steps to finish."""
    for name in {"chaining": methods.TEMPLATES, "cues": (DIRECT,)}.get(method, (method,)):
        prompts = {composer.render(name, each) for each in (_TRIAL, replace(_TRIAL, article="Another."))}
        if len(prompts) == 1 and name != methods.PROFILE:
            path = composer.templates.path(name)
            raise PerDucerError(f"{path} never shows the article. Add {{{{ article }}}} to it.")
