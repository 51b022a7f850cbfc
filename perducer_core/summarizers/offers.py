"""The tokens that beam search may choose from: by the model's own rules, but to the task's length."""

import math
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import (
    ForcedBOSTokenLogitsProcessor,
    LogitsProcessorList,
    MinLengthLogitsProcessor,
    NoRepeatNGramLogitsProcessor,
    RepetitionPenaltyLogitsProcessor,
)

from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.beam_steps import BeamSteps
from perducer_core.summarizers.beams import Prefix, Written
from perducer_core.summarizers.habits import Habits
from perducer_core.summarizers.vocabulary import Vocabulary
from perducer_core.text.sentences import sentences

_ENOUGH = 0.75  # of a paragraph's aim; the sentence that passes this share takes it to about the whole
_CLOSING = re.compile(r"""[.!?]["'”’)]*\s*$""")
_NEW_LINE = "<n>"  # as Pegasus writes it
_DETACHED = re.compile(r" (?=[.,](?:\s|$))")  # Some training sets have a space before each full stop.


class Offers:
    """An `Offer` for one batch of prompts."""

    def __init__(
        self,
        network: Any,
        vocabulary: Vocabulary,
        prompts: Sequence[list[int]],
        *,
        habits: Habits,
        decoding: Decoding,
    ) -> None:
        self.steps = BeamSteps(network, prompts)
        self.vocabulary, self.language, self.device = vocabulary, decoding.language, network.device
        special = network.generation_config
        self.ends = special.eos_token_id
        self.opener = special.decoder_start_token_id
        self.opener = special.bos_token_id if self.opener is None else self.opener
        self.enough_words = 1 if decoding.style == "headline" else math.ceil(_ENOUGH * decoding.words)

        # A model's own minimum, such as 56 tokens, is for the summaries that it was trained on.
        unwritten = 1 + (habits.forced_bos_token_id is not None)
        least = min(habits.min_length, unwritten + self.enough_words)
        self.rules = LogitsProcessorList([MinLengthLogitsProcessor(least, self.ends, device=self.device)])
        if habits.repetition_penalty != 1:
            self.rules.append(RepetitionPenaltyLogitsProcessor(habits.repetition_penalty))
        if habits.no_repeat_ngram_size:
            self.rules.append(NoRepeatNGramLogitsProcessor(habits.no_repeat_ngram_size))
        if habits.forced_bos_token_id is not None:
            self.rules.append(ForcedBOSTokenLogitsProcessor(habits.forced_bos_token_id))

    def __call__(self, prefixes: Sequence[Prefix], count: int) -> list[dict[int, float]]:
        tokens = torch.tensor([(self.opener, *written) for _, written in prefixes], device=self.device)
        scores: Tensor = self.rules(
            tokens, self.steps.advance(prefixes, tokens[:, -1:]).float().log_softmax(1)
        )
        best = scores.topk(min(count, scores.shape[1]))
        return [
            {self.ends[0]: 0.0}
            if self._is_complete(written, following=likeliest[0])
            else {token: score for token, score in zip(likeliest, values, strict=True) if score > -math.inf}
            for (_, written), likeliest, values in zip(
                prefixes, best.indices.tolist(), best.values.tolist(), strict=True
            )
        ]

    def _is_complete(self, written: Written, *, following: int) -> bool:
        """Whether the text is long enough, and the model would now begin another sentence."""
        if not _CLOSING.search("".join(map(self.vocabulary.piece, written[-3:]))):
            return False
        text, opening = spelled(written, self.vocabulary), self.vocabulary.piece(following)
        if len(text.split()) < self.enough_words or not (opening[:1].isspace() or opening == _NEW_LINE):
            return False
        # A full stop may only end an abbreviation, in which case a further word joins its sentence.
        return sentences(f"{text} A", self.language)[-1] == "A"


def spelled(written: Written, vocabulary: Vocabulary) -> str:
    text = vocabulary.tokenizer.decode(list(written), skip_special_tokens=True)
    return _DETACHED.sub("", text.replace(_NEW_LINE, " "))
