"""The phrases that a text offers: a keyphrase model's, or else its own noun phrases."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import torch

from perducer_core.baselines.fitting import cached
from perducer_core.baselines.pretrained import load_config, load_network, load_tokenizer
from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.device import choose_device
from perducer_core.core.errors import PerDucerError
from perducer_core.core.generation import sampler
from perducer_core.core.hashing import derive_seed
from perducer_core.core.pretrained import model_key
from perducer_core.text.phrases.candidates import candidates, tidy
from perducer_core.text.tagger import tagger_version

READ_TOKENS, READ_WORDS = 512, 400  # about as much of a text, for a model and for the tagger
_FEWEST_TOKENS, _MOST_TOKENS = 60, 100  # of an article's sampled phrases
_TOP_TOKENS = 50  # among which each is sampled, as transformers does by default


def load(model: str, loader: str) -> tuple[Any, Any]:
    """The network and its tokenizer, to which a "[SEP]" in a title is text."""
    return load_network(model, loader, strict=True), load_tokenizer(model, split_special_tokens=True)


def tokenize(tokenizer: Any, texts: list[str], *, limit: int) -> dict[str, Any]:
    """`input_ids` and `attention_mask`, both [texts, tokens], on the device."""
    limit = min(limit, tokenizer.model_max_length)
    batch = tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
    return {name: batch[name].to(choose_device()) for name in ("input_ids", "attention_mask")}


class NounPhrases:
    """The commonest come first, and then the earliest."""

    def __init__(self, language: str) -> None:
        self.language = language

    def find(self, texts: Iterable[str], *, articles: bool) -> dict[str, list[str]]:
        cache = Cache("noun_phrases", self.language, tagger_version(self.language), code_digest(__name__))
        return _stored(cache, texts, self._tag, chunk=256)

    def _tag(self, texts: list[str]) -> list[list[str]]:
        openings = [" ".join(tidy(text).split(" ")[:READ_WORDS]) for text in texts]
        counts = (
            Counter(each.phrase for each in found) for found in candidates(openings, language=self.language)
        )
        return [[phrase for phrase, _ in each.most_common()] for each in counts]


class GeneratedPhrases:
    """Sampled from a seq2seq model that writes phrases between semicolons."""

    def __init__(self, model: str, *, seed: int) -> None:
        if not load_config(model).is_encoder_decoder:
            raise PerDucerError(f"{model} is not a seq2seq model. Name one that writes keyphrases, or none.")
        self.model, self.seed = model, seed

    def find(self, texts: Iterable[str], *, articles: bool) -> dict[str, list[str]]:
        fewest = _FEWEST_TOKENS if articles else 0  # A headline has too few phrases to fill them.
        cache = Cache("generated_phrases", model_key(self.model), self.seed, fewest, code_digest(__name__))
        return _stored(cache, texts, lambda missing: self._sample(missing, fewest), chunk=32)

    @torch.no_grad()
    def _sample(self, texts: list[str], fewest: int) -> list[list[str]]:
        network, tokenizer = self._parts
        seeds = [derive_seed(self.seed, text) for text in texts]
        rows = network.generate(
            **tokenize(tokenizer, texts, limit=READ_TOKENS),
            min_new_tokens=fewest,
            max_new_tokens=_MOST_TOKENS,
            logits_processor=[sampler(seeds, temperature=1, top_p=1, candidates=_TOP_TOKENS)],
        ).tolist()
        return [
            split_phrases(
                tokenizer.decode(row, skip_special_tokens=True), cut_off=tokenizer.eos_token_id not in row[1:]
            )
            for row in rows
        ]

    @cached_property
    def _parts(self) -> tuple[Any, Any]:
        from transformers import GenerationConfig

        network, tokenizer = load(self.model, "AutoModelForSeq2SeqLM")
        # The checkpoint's beams would defeat sampling, and its forced end would hide a phrase cut in two.
        kept = ("decoder_start_token_id", "forced_bos_token_id", "eos_token_id", "pad_token_id")
        network.generation_config = GenerationConfig(
            **{name: getattr(network.generation_config, name) for name in kept}
        )
        return network, tokenizer


PhraseFinder = NounPhrases | GeneratedPhrases
"""Its `find` gives each text's distinct phrases, in lower case. The texts are `articles`, or headlines."""


def split_phrases(text: str, *, cut_off: bool) -> list[str]:
    parts = text.lower().split(";")
    phrases = (" ".join(part.split()) for part in (parts[:-1] if cut_off else parts))
    return list(dict.fromkeys(filter(None, phrases)))


def _stored(
    cache: Cache, texts: Iterable[str], find: Callable[[list[str]], list[list[str]]], *, chunk: int
) -> dict[str, list[str]]:
    distinct = list(dict.fromkeys(texts))
    stored = cached(cache, find, distinct, key=str, chunk=chunk)
    return {text: phrases for text, (phrases, _) in zip(distinct, stored, strict=True)}
