"""What a contest will cost, from its real prompts and the time that a few of them take."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from operator import eq
from statistics import fmean
from typing import NamedTuple

from perducer_core.baselines.fold import read_folds
from perducer_core.baselines.frozen import run_frozen
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Settings
from perducer_core.summarizers.chat import Chat, Completion, Conversation

_WRITING = 2  # A token that is written in a batch costs about as much as two that are read.
_FILLED = 0.7  # of its limit, by a typical reply


class Cost(NamedTuple):
    calls: int
    prompt_tokens: int  # in all, as a hosted service would count them
    seconds: float


class _Rehearsal(Chat):
    """Notes each new conversation, and answers it with filler."""

    trims = True

    def __init__(self, chat: Chat) -> None:
        super().__init__(chat.entry, chat.decoding, chat.templates)
        self.chat = chat
        self.rounds: list[tuple[list[Conversation], int]] = []
        self._replies: dict[Conversation, Completion] = {}

    def count_tokens(self, text: str) -> int:
        return self.chat.count_tokens(text)

    def length(self, conversation: Conversation) -> int:
        return self.chat.length(conversation)

    def room(self, max_new_tokens: int) -> int:
        return self.chat.room(max_new_tokens)

    def _complete(self, conversations: Sequence[Conversation], max_new_tokens: int) -> list[Completion]:
        self.rounds.append((new := sorted({*conversations} - self._replies.keys()), max_new_tokens))
        for each in new:
            filler = " word" * round(_FILLED * max_new_tokens)
            self._replies[each] = Completion(f"Reply {len(self._replies)}{filler}")
        return [self._replies[each] for each in conversations]

    def work(self, conversations: Sequence[Conversation], max_new_tokens: int) -> float:
        """In tokens read. What a prompt shares with the one before it is free."""
        texts = ["\n".join(each) for each in conversations]
        unread = (text[sum(takewhile(bool, map(eq, last, text))) :] for last, text in pairwise(["", *texts]))
        written = _FILLED * (max_new_tokens + self.entry.thinking_tokens) * len(texts)
        return sum(map(self.count_tokens, unread)) + _WRITING * written


def forecast(settings: Settings) -> dict[str, Cost]:
    """For each of `compare`, all of which have one chat model. The trial's replies are kept for the run."""
    rehearsals: list[_Rehearsal] = []

    def rehearse(chat: Chat) -> Chat:
        rehearsals[:] = rehearsals or [_Rehearsal(chat)]
        return rehearsals[0]

    folds, rounds = list(read_folds(settings)), {}
    for name in settings.compare:
        for fold in folds:
            run_frozen(fold, settings.systems[name], through=rehearse)
        rounds[name], rehearsals[0].rounds = [each for each in rehearsals[0].rounds if each[0]], []
    (model,) = rehearsals
    rate = _seconds_for_a_token(model, *next(each for own in rounds.values() for each in own))
    return {
        name: Cost(
            sum(len(asked) for asked, _ in own),
            sum(model.length(each) for asked, _ in own for each in asked),
            rate * sum(model.work(*each) for each in own),
        )
        for name, own in rounds.items()
    }


def _seconds_for_a_token(model: _Rehearsal, asked: list[Conversation], max_new_tokens: int) -> float:
    """From the first summaries of the first system, which is `cued`."""
    trial = asked[: model.entry.batch_size]
    replies = model.chat.answer([each[-1] for each in trial], after=trial[0][:-1])
    seconds = [each.seconds for each in replies if each.seconds is not None]
    if not seconds or all(each.fault for each in replies):
        raise PerDucerError(
            f"the model answered none of {len(trial)} trial prompts ({replies[0].fault}). "
            "docs/parameters.md says what to change."
        )
    return fmean(seconds) * len(trial) / model.work(trial, max_new_tokens)
