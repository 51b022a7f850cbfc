"""An entry of `systems`, on one fold of the project: where its cues come from, and what writes from them."""

from collections.abc import Callable

from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.frequent import frequent_rankings
from perducer_core.baselines.options import read_options
from perducer_core.baselines.prompting import system as prompting
from perducer_core.core import paths
from perducer_core.core.settings import PROMPTED, FrozenEntry, Section
from perducer_core.graph.queries import is_log_of_clicks, read_queries, references
from perducer_core.summarizers.chat import Chat
from perducer_core.summarizers.load import decoding_of, open_summarizer
from perducer_core.summarizers.systems import Rankings, cued_requests, fixed_rankings
from perducer_core.summarizers.variants.examples import Example, project_examples

_WORKED = 4  # examples, with which headlines kept to their length


def run_frozen(
    data: FoldData, entry: FrozenEntry, *, through: Callable[[Chat], Chat] = lambda chat: chat
) -> Predictions:
    """`through` may put something else in a chat model's place."""
    settings, asked = data.settings, read_queries(data.settings.evaluate_on)

    def top(source: str, *, swapped: bool = False) -> Rankings:
        queries = data.swapped if swapped else data.queries
        if source == "frequent":
            found = frequent_rankings(queries, data.documents, language=data.task.language)
        else:
            found = fixed_rankings(
                "swapped" if swapped and source == "perducer" else source, asked, data.task
            )
        return {each.query_id: found[each.query_id][: settings.k] for each in queries}

    if entry.method == "simcls":
        from perducer_core.baselines import simcls

        return simcls.run(data, entry, top(entry.cues))
    if entry.method == "cues" and settings.summarizer_of(entry).backend not in PROMPTED:
        return _unprompted(data, entry, top(entry.cues))
    is_cued = entry.method == "cues"
    # With no history, a history prompt is the plain one, and a reader has no frequent phrases.
    generic = "generic" if is_cued and entry.cues not in ("frequent", "plain") else "plain"
    cues = prompting.Cues(
        own=top(entry.cues) if is_cued else {},
        swapped=top(entry.cues, swapped=True) if is_cued and entry.cues != "oracle" else {},
        generic={} if is_log_of_clicks(asked) else top(generic),
    )
    return prompting.run(
        data,
        entry,
        through(prompting.open_model(data, entry, paths.PROMPTS)),
        cues,
        templates=paths.PROMPTS,
        worked=_worked_examples(data, entry),
        gold=references(asked) if settings.rollout == "gold" else None,
    )


def _unprompted(data: FoldData, entry: FrozenEntry, cues: Rankings) -> Predictions:
    settings = data.settings
    read_options(Section, entry)  # It has none, so any is an error.
    summarizer = open_summarizer(settings.summarizer_of(entry), decoding_of(settings, data.task))
    replies = summarizer.write(cued_requests(data.documents, data.queries, cues, k=settings.k))
    return Predictions({each.query_id: x for each, x in zip(data.queries, replies, strict=True)}, cues=cues)


def _worked_examples(data: FoldData, entry: FrozenEntry) -> list[Example]:
    """The house style's, wherever the run's own headlines have them. An encoder has no room for them."""
    settings, is_encoder = data.settings, data.settings.summarizer_of(entry).backend == "seq2seq"
    if settings.writing == "direct" or data.task.style != "headline" or is_encoder:
        return []
    return [each for each in project_examples(settings, data.task) if not each.story][:_WORKED]
