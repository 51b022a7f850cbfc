"""Decoder-only chat models, such as SmolLM2."""

from perducer_core.errors import PerDucerError
from perducer_core.summarizers.generative import GenerativeSummarizer
from perducer_core.summarizers.prompts import CHAT

_LONGEST_INPUT = 2048  # Longer contexts cost a batch more memory than a small machine has.


class CausalSummarizer(GenerativeSummarizer):
    encoder_decoder = False
    wording = CHAT
    batches_per_chunk = 4  # An article is read once in each chunk that holds any of its readers.

    def _place(self, text: str) -> str:
        return text  # The article comes first.

    def _frame(self, text: str) -> list[int]:
        tokenizer = self.vocabulary.tokenizer
        if not tokenizer.chat_template:
            raise PerDucerError(
                f"{self.model}: it has no chat template. Choose its instruction-tuned version."
            )
        chat = [{"role": "user", "content": text}]
        return tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)

    def _room(self, max_new_tokens: int) -> int:
        context = getattr(self.config, "max_position_embeddings", self.vocabulary.tokenizer.model_max_length)
        context = min(context, self.context_tokens or context)
        room = context - self.thinking_tokens - max_new_tokens
        if room < 1:
            raise PerDucerError(
                f"{self.model}: a context of {context} tokens leaves no room for a prompt, beside "
                f"{self.thinking_tokens} to think and {max_new_tokens} to reply. "
                "Raise `context_tokens` or lower `thinking_tokens` in its entry of `summarizers`."
            )
        return room if self.context_tokens else min(room, _LONGEST_INPUT)
