"""Instruction-tuned encoder-decoder models, such as FLAN-T5."""

from perducer_core.summarizers.generative import GenerativeSummarizer
from perducer_core.summarizers.prompts import Wording

_LONGEST_INPUT = 1024  # for a tokenizer that states no limit

_WORDINGS = {
    # Shown the whole article, FLAN-T5 writes about its lead whatever the cues are.
    "headline": Wording(
        plain="Write a one-sentence news headline for this article.",
        cued="Keywords: {cues}\n\nWrite a one-sentence news headline with these keywords.",
        passage=1,
        focused=True,
    ),
    "paragraph": Wording(
        plain="Summarize this text in about {words} words.",
        cued="Summarize this text in about {words} words, mentioning {cues}.",
        passage=3,  # Time goes with the length of the input.
    ),
}


class Seq2SeqSummarizer(GenerativeSummarizer):
    encoder_decoder = True
    wordings = _WORDINGS
    batches_per_chunk = 1

    def _place(self, text: str) -> int:
        return len(text)

    def _frame(self, text: str) -> list[int]:
        return self.vocabulary.tokenizer.encode(text)

    def _room(self, max_new_tokens: int) -> int:
        if self.context_tokens:
            return self.context_tokens - max_new_tokens
        return min(self.vocabulary.tokenizer.model_max_length, _LONGEST_INPUT)
