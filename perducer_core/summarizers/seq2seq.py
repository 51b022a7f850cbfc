"""Instruction-tuned encoder-decoder models, such as FLAN-T5."""

from perducer_core.summarizers.generative import GenerativeSummarizer
from perducer_core.summarizers.prompts import SEQ2SEQ

_LONGEST_INPUT = 1024  # for a tokenizer that states no limit


class Seq2SeqSummarizer(GenerativeSummarizer):
    encoder_decoder = True
    wording = SEQ2SEQ
    batches_per_chunk = 1

    def _place(self, text: str) -> int:
        return len(text)

    def _frame(self, text: str) -> list[int]:
        return self.vocabulary.tokenizer.encode(text)

    def _room(self, max_new_tokens: int) -> int:
        if self.context_tokens:
            return self.context_tokens - max_new_tokens
        return min(self.vocabulary.tokenizer.model_max_length, _LONGEST_INPUT)
