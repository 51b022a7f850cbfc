"""A frozen model that is shown the reader's history: 0-shot, 2-shot, chained or retrieved."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.prompting import methods
from perducer_core.baselines.prompting.methods import Prompter
from perducer_core.baselines.prompting.prompts import Composer, Demonstration, Item, Material
from perducer_core.baselines.prompting.settings import read_budget
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import PROMPTED, FrozenEntry
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event, only_clicks
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.chat import Chat
from perducer_core.summarizers.load import decoding_of, open_chat
from perducer_core.summarizers.prompts import DIRECT, Templates
from perducer_core.summarizers.rollout import roll_out

_TRIAL = Material(
    "The trial article.",
    history=[Item(CLICK, "Title", ""), Item(SKIP, "Title", ""), Item(SUMMARIZE, "Title", "Summary")],
    examples=[Demonstration(((0, "Sentence."),), "Summary")],
    profile="Profile",
    points="Points",
)


def run(
    fold_data: FoldData, entry: FrozenEntry, *, templates: Path, gold: Mapping[int, str] | None
) -> Predictions:
    """`gold` holds the references, which join the histories under `rollout: gold`."""
    settings, task = fold_data.settings, fold_data.task
    budget, chat = read_budget(entry, settings), _open_chat(fold_data, entry, templates)
    constants = {"style": task.style, "words": task.words}
    instruction = Templates(templates, **constants).render(DIRECT, article="", cues=[])
    composer = Composer(chat, Templates(templates, instruction=instruction, **constants))
    _try_templates(composer, entry.method)

    prompter = Prompter(fold_data, entry.method, budget, composer)
    if settings.rollout == "fixed":
        replies = prompter.write(
            fold_data.queries, {query.query_id: query.history for query in fold_data.queries}
        )
    else:
        replies = _rolled_out(
            fold_data.queries, prompter, gold=gold, clicks_only=settings.history == "clicks_only"
        )
    return Predictions(replies, notes=prompter.notes())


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


def _open_chat(fold_data: FoldData, entry: FrozenEntry, templates: Path) -> Chat:
    summarizer = fold_data.settings.summarizer_of(entry)
    if summarizer.backend not in PROMPTED:
        raise PerDucerError(
            f"params.yaml: {entry.key} needs a model that follows a prompt, and the {summarizer.backend} "
            f"backend takes none. Set {entry.key}.summarizer to an entry of `summarizers` whose backend is "
            "causal, seq2seq or served."
        )
    return open_chat(summarizer, decoding_of(fold_data.settings, fold_data.task), Templates(templates))


def _try_templates(composer: Composer, method: str) -> None:
    """A mistake in a chain's last template should not wait for its first steps to finish."""
    trials, sizes = (_TRIAL, replace(_TRIAL, article="Another.")), [each.length for each in _TRIAL.examples]
    for name in methods.TEMPLATES if method == "chaining" else (method,):
        prompts = {composer.render(name, trial, sizes) for trial in trials}
        if len(prompts) == 1 and name != methods.PROFILE:
            path = composer.templates.path(name)
            raise PerDucerError(f"{path} never shows the article. Add {{{{ article }}}} to it.")
