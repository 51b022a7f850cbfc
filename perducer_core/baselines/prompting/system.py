"""A frozen model that is shown the reader's history: 0-shot, 2-shot, chained or retrieved."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast

from perducer_core.baselines.prompting import chaining
from perducer_core.baselines.prompting.composer import Composer, Material
from perducer_core.baselines.prompting.history import Example, Item
from perducer_core.baselines.prompting.prompter import Prompter
from perducer_core.baselines.prompting.settings import read_budget
from perducer_core.baselines.study import Outcome, Study
from perducer_core.errors import PerDucerError
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE
from perducer_core.settings import FrozenEntry
from perducer_core.summarizers.base import Chat
from perducer_core.summarizers.generative import GenerativeSummarizer
from perducer_core.summarizers.load import decoding_of, open_summarizer
from perducer_core.summarizers.prompts import CHAT
from perducer_core.summarizers.templates import Templates

_CHAT_BACKENDS = ("causal", "seq2seq", "served")
_TRIAL = Material(
    "The trial article.",
    history=[Item(CLICK, "Title", ""), Item(SKIP, "Title", ""), Item(SUMMARIZE, "Title", "Summary")],
    examples=[Example(((0, "Sentence."),), "Summary")],
    profile="Profile",
    points="Points",
)


def run(study: Study, entry: FrozenEntry, *, templates: Path, gold: Mapping[int, str] | None) -> Outcome:
    """`gold` holds the references, which join the histories under `rollout: gold`."""
    settings, task = study.settings, study.task
    budget, chat = read_budget(entry, settings), _open_chat(study, entry)
    wording = chat.wording if isinstance(chat, GenerativeSummarizer) else CHAT
    constants = {"style": task.style, "words": task.words}
    instruction = Templates(templates, **constants).render(wording.template, article="", cues=[])
    composer = Composer(chat, Templates(templates, instruction=instruction, **constants))
    _try_templates(composer, entry.method)

    prompter = Prompter(study, entry.method, budget, composer)
    if settings.rollout == "fixed":
        replies = prompter.write(study.queries, {query.query_id: query.history for query in study.queries})
    else:
        from perducer_core.baselines.prompting.rollout import roll_out  # It brings in torch.

        clicks_only = settings.history == "clicks_only"
        replies = roll_out(study.queries, prompter.write, gold=gold, clicks_only=clicks_only)
    return Outcome(replies, notes=prompter.notes())


def _open_chat(study: Study, entry: FrozenEntry) -> Chat:
    summarizer = study.settings.summarizer_of(entry)
    if summarizer.backend not in _CHAT_BACKENDS:
        raise PerDucerError(
            f"params.yaml: {entry.key} needs a model that follows a prompt, and the {summarizer.backend} "
            f"backend takes none. Set {entry.key}.summarizer to an entry of `summarizers` whose backend is "
            "causal, seq2seq or served."
        )
    return cast(Chat, open_summarizer(summarizer, decoding_of(study.settings, study.task)))


def _try_templates(composer: Composer, method: str) -> None:
    """A mistake in a chain's last template should not wait for its first steps to finish."""
    trials, sizes = (_TRIAL, replace(_TRIAL, article="Another.")), [each.length for each in _TRIAL.examples]
    for name in chaining.TEMPLATES if method == "chaining" else (method,):
        prompts = {composer.render(name, trial, sizes) for trial in trials}
        if len(prompts) == 1 and name != chaining.PROFILE:
            path = composer.templates.path(name)
            raise PerDucerError(f"{path} never shows the article. Add {{{{ article }}}} to it.")
