"""PromptRank as Kong et al. (2023) compute it: one forward pass of T5 for each occurrence of a candidate."""

import math
from collections.abc import Sequence

import torch
from tqdm import tqdm
from transformers import AutoTokenizer, T5ForConditionalGeneration

from perducer_core.phrases.candidates import Candidate
from perducer_core.runtime.pretrained import locate


class PublishedPromptRank:
    def __init__(self, model: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(locate(model))
        self.t5 = T5ForConditionalGeneration.from_pretrained(locate(model), use_safetensors=True).eval()

    def scores(self, text: str, occurrences: Sequence[Candidate]) -> dict[str, float]:
        """Each phrase's best score, for a text of at most 512 words."""
        words = len(text.split())
        best: dict[str, float] = {}
        for each in tqdm(occurrences, desc="baseline", delay=5, mininterval=5):
            score = (each.position / words + 1.2e8 / words**3) * self.likelihood(text, each.phrase)
            best[each.phrase] = max(score, best.get(each.phrase, -math.inf))
        return best

    @torch.inference_mode()
    def likelihood(self, text: str, phrase: str) -> float:
        source = self.tokenizer(f'Book:"{text}"', max_length=512, truncation=True, return_tensors="pt")
        ids = self.tokenizer(
            f"This book mainly talks about {phrase} .", max_length=30, truncation=True
        ).input_ids
        ids[0] = 0  # The start token overwrites the first word.
        logits = self.t5(**source, decoder_input_ids=torch.tensor([ids]), use_cache=False).logits
        table = logits[0].double().log_softmax(dim=-1)  # In float32, its long sum alone is 2e-5 out.
        span = range(ids.index(self.tokenizer.convert_tokens_to_ids("▁about")), len(ids) - 2)
        return sum(table[t - 1, ids[t]].item() for t in span) / len(span) ** 0.6
