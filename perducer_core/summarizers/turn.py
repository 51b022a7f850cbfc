"""One reply as it is written: a reasoning model's thought, which is left alone, and then its answer."""

from collections.abc import Collection

from perducer_core.summarizers.sampling import Sampler
from perducer_core.summarizers.steering import Guide
from perducer_core.summarizers.thinking import without_thinking
from perducer_core.summarizers.vocabulary import Vocabulary

_TAG_TOKENS = 16  # enough for a tag that is spelt out, and the blank lines after it
_PROMPT_END = 6  # the tokens in which a chat template may open the thought
_PROBE = "¶"


class Turn:
    def __init__(
        self,
        vocabulary: Vocabulary,
        sampler: Sampler,
        guide: Guide | None,
        *,
        ends: Collection[int],
        thinking_tokens: int,
        max_new_tokens: int,
    ) -> None:
        self.decode = vocabulary.tokenizer.decode
        self.sampler = sampler
        self.guide = guide
        self.ends = ends
        self.thinking_tokens = thinking_tokens
        self.max_new_tokens = max_new_tokens
        self.start = None if thinking_tokens else 0  # of the answer, once it has begun

    def pick(self, written: list[int], logits: dict[int, float]) -> int:
        if self.start is None:
            token = self.sampler.draw(logits)
            latest = self.decode([*written[-_TAG_TOKENS:], token])
            if not without_thinking(latest, cut_off=True, reasoning=True):
                return token
            self.start = len(written)
            if not self.guide:
                return token
        answer = written[self.start :]
        return self.sampler.draw(self.guide.steer(answer, logits, self.ends) if self.guide else logits)

    def is_full(self, written: list[int]) -> bool:
        if self.start is None:
            return len(written) > self.thinking_tokens  # The one token more might have begun the answer.
        return len(written) - self.start >= self.max_new_tokens

    def answer(self, prompt: list[int], written: list[int], *, ended: bool) -> tuple[str, bool] | None:
        """The answer, and whether it was cut off; or None if the model never stopped thinking."""
        if self.start is None and not ended:
            return None
        # Whatever is added to an unfinished thought is stripped with it.
        probed = self.decode(prompt[-_PROMPT_END:] + written) + _PROBE
        if not without_thinking(probed, cut_off=not ended, reasoning=False).endswith(_PROBE):
            return None
        tokens = written[self.start :]  # too many only if the model answered without thinking
        text = self.decode(tokens[: self.max_new_tokens], skip_special_tokens=True)
        cut_off = not ended or len(tokens) > self.max_new_tokens
        return without_thinking(text, cut_off=cut_off, reasoning=False), cut_off
