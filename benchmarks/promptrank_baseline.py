"""PromptRank as Kong et al. (2023) compute it, with a pass for each occurrence; and with one encoding."""

import math
from collections.abc import Sequence

import torch
from tqdm import tqdm
from transformers import AutoTokenizer, T5ForConditionalGeneration

from perducer_core.core.pretrained import locate
from perducer_core.text.phrases.candidates import Candidate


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


class EncodeOnce(PublishedPromptRank):
    """The strongest plain use of transformers: one encoding, and each distinct phrase decoded once.

    They are laid along one row, under a block mask, so the article's keys and values are made only once.
    T5's positions are relative, so each phrase sees what it would see alone.
    """

    PHRASES = 32  # in a row

    @torch.inference_mode()
    def scores(self, text: str, occurrences: Sequence[Candidate]) -> dict[str, float]:
        source = self.tokenizer(f'Book:"{text}"', max_length=512, truncation=True, return_tensors="pt")
        encoded, words = self.t5.encoder(**source), len(text.split())
        first = {each.phrase: each.position for each in reversed(occurrences)}
        about, scores, phrases = self.tokenizer.convert_tokens_to_ids("▁about"), {}, list(first)
        for start in range(0, len(phrases), self.PHRASES):
            batch = phrases[start : start + self.PHRASES]
            topics = [f"This book mainly talks about {phrase} ." for phrase in batch]
            rows = [
                [0, *ids[1:-2]] for ids in self.tokenizer(topics, max_length=30, truncation=True).input_ids
            ]
            seen = torch.block_diag(*(torch.ones(len(ids) - 1, len(ids) - 1).tril() for ids in rows))
            logits = self.t5(
                encoder_outputs=encoded,
                decoder_input_ids=torch.tensor([[token for ids in rows for token in ids[:-1]]]),
                decoder_attention_mask=seen.log()[None, None],
                use_cache=False,
            ).logits[0]
            for phrase, ids, own in zip(
                batch, rows, logits.split([len(ids) - 1 for ids in rows]), strict=True
            ):
                given = ids.index(about)
                terms = own[given - 1 :].log_softmax(-1)[range(len(ids) - given), ids[given:]]
                likelihood = terms.sum().item() / len(terms) ** 0.6
                scores[phrase] = (first[phrase] / words + 1.2e8 / words**3) * likelihood
        return scores
