"""What the local back ends share: they summarize by cues, and they answer any prompt."""

from collections.abc import Sequence
from typing import ClassVar

from perducer_core.summarizers.base import Reply, Request, Summarizer
from perducer_core.summarizers.completion import Completer, Job
from perducer_core.summarizers.prompts import Prompt, Wording, draft_prompt, shown
from perducer_core.text.words import words

_DRAFTS_PER_CHUNK = 1000


class GenerativeSummarizer(Completer, Summarizer):
    """A `Summarizer` and a `Chat`."""

    wording: ClassVar[Wording]

    @property
    def max_input_tokens(self) -> int:
        return self._room(self.decoding.max_new_tokens)

    def count_tokens(self, text: str) -> int:
        return len(self.vocabulary.encode(text))

    def fits(self, prompt: str) -> bool:
        return len(self.encode(prompt)) <= self.max_input_tokens

    def answer(self, prompts: Sequence[str]) -> list[Reply]:
        return self._complete([Job(Prompt(text)) for text in prompts])

    def ask(self, prompts: Sequence[str], *, max_new_tokens: int) -> list[Reply]:
        return self._complete([Job(Prompt(text)) for text in prompts], free_tokens=max_new_tokens)

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        requests = [shown(request, self.decoding) for request in requests]
        # Given nothing to summarize, a model would make something up.
        asked = [request for request in dict.fromkeys(requests) if words(_article(request))]
        jobs = list(map(self._job, asked, self.prompts(asked)))
        replies = dict(zip(asked, self._complete(jobs), strict=True))
        return [replies.get(request, Reply("")) for request in requests]

    def prompts(self, requests: Sequence[Request]) -> list[Prompt]:
        """Where each is cut is cached, so that finding a stored summary does not load the tokenizer."""
        drafts = [
            draft_prompt(shown(request, self.decoding), self.decoding, self.wording, self.templates)
            for request in requests
        ]
        keys = [draft.key for draft in drafts]
        by_key = dict(zip(keys, drafts, strict=True))
        rooms = self._cache("prompts", self.decoding.max_new_tokens).map(
            keys,
            lambda missing: [b"%d" % by_key[key].room(self.fits) for key in missing],
            chunk=_DRAFTS_PER_CHUNK,
        )
        return [draft.prompt(int(room)) for draft, room in zip(drafts, rooms, strict=True)]

    def _job(self, request: Request, prompt: Prompt) -> Job:
        if not self.decoding.steering:
            return Job(Prompt(prompt.text))
        return Job(prompt, steered=True, article=_article(request))


def _article(request: Request) -> str:
    return f"{request.title}\n{request.body}"
