"""Summarizers that take no instruction, such as BART. Cues reach them as theme sentences."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from perducer_core.cache import Cache, code_digest
from perducer_core.errors import PerDucerError
from perducer_core.pretrained import revision
from perducer_core.settings import SummarizerSettings
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.beams import Search, Written, beam_search
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.frozen import FrozenModel
from perducer_core.summarizers.habits import Habits
from perducer_core.summarizers.themes import themed
from perducer_core.text.words import words

_CODE = (
    "device.py",
    "quantize.py",
    "text/sentences.py",
    "text/words.py",
    "summarizers/beam_steps.py",
    "summarizers/beams.py",
    "summarizers/cleaning.py",
    "summarizers/frozen.py",
    "summarizers/habits.py",
    "summarizers/offers.py",
    "summarizers/spelling.py",
    "summarizers/vanilla.py",
    "summarizers/vocabulary.py",
)
_POSITION_LIMITS = ("max_position_embeddings", "max_encoder_position_embeddings")
_UNSTATED, _USUAL_INPUT = 10**6, 1024  # A tokenizer that knows no limit gives an enormous one.
_LEAST_INPUT = 16


@dataclass(frozen=True)
class Proposal:
    """What the model wrote for one input."""

    source: str  # the theme sentences and the article
    texts: Sequence[str] = ()  # distinct, and none is empty
    prompt_tokens: int | None = None
    seconds: float | None = None
    truncated: bool = False  # whether the end of `source` went unread

    def reply(self, choice: int = 0) -> Reply:
        text = self.texts[choice] if self.texts else ""
        return Reply(text, None if text else "empty", self.prompt_tokens, self.seconds)


class VanillaSummarizer(FrozenModel, Summarizer):
    """Nothing is sampled or steered. The model is loaded only if some summary is not in the cache."""

    encoder_decoder = True

    def __init__(self, entry: SummarizerSettings, decoding: Decoding) -> None:
        super().__init__(str(entry.model), precision=entry.precision)
        self.entry = entry
        self.decoding = replace(decoding, max_new_tokens=entry.max_new_tokens or decoding.max_new_tokens)
        if entry.context_tokens and entry.context_tokens < self.decoding.max_new_tokens + _LEAST_INPUT:
            raise PerDucerError(
                f"{self.model}: context_tokens is {entry.context_tokens}, too few for an article "
                f"beside a summary of {self.decoding.max_new_tokens} tokens. Raise it in params.yaml."
            )

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        proposals = self._propose(requests, beams=self.entry.beams or self.habits.num_beams)
        for note in self.notes(proposals):
            print(f"warning: {note}", file=sys.stderr)
        return [proposal.reply() for proposal in proposals]

    def candidates(self, requests: Sequence[Request], *, count: int, diversity: float) -> list[Proposal]:
        """Up to `count` summaries each, from as many groups of one beam. The first is the greedy one."""
        return self._propose(requests, beams=1, groups=count, diversity=diversity)

    def notes(self, proposals: Sequence[Proposal]) -> list[str]:
        cut = sum(proposal.truncated for proposal in proposals)
        note = f"{cut} of {len(proposals)} inputs were too long for {self.model}, and lost their ends."
        return [note] if cut else []

    @cached_property
    def habits(self) -> Habits:
        return Habits.of(self.model)

    @cached_property
    def max_input_tokens(self) -> int:
        limits = [getattr(self.config, name, None) for name in _POSITION_LIMITS]
        limits.append(self.vocabulary.tokenizer.model_max_length)
        own = min((limit for limit in limits if limit and limit < _UNSTATED), default=None)
        if context := self.entry.context_tokens:
            return min(own or context, context - self.decoding.max_new_tokens)
        return own or _USUAL_INPUT

    def _propose(
        self, requests: Sequence[Request], *, beams: int, groups: int = 1, diversity: float = 0.0
    ) -> list[Proposal]:
        entry, decoding = self.entry, self.decoding
        sources = [themed(request, decoding, most=entry.theme_sentences) for request in requests]
        # Given nothing to summarize, a model would make something up.
        asked = [source for source in dict.fromkeys(sources) if words(source)]
        cache = Cache(
            "vanilla",
            revision(self.model),
            code_digest(*_CODE),
            (entry.precision, entry.context_tokens, beams, groups, diversity),
            (decoding.style, decoding.words, decoding.max_new_tokens, decoding.language),
        )

        def compute(batch: list[str]) -> list[bytes]:
            found = self._search(batch, self._plan(beams=beams, groups=groups, diversity=diversity))
            return [json.dumps(asdict(proposal)).encode() for proposal in found]

        stored = cache.map(asked, compute, chunk=entry.batch_size)
        proposals = {source: Proposal(**json.loads(each)) for source, each in zip(asked, stored, strict=True)}
        return [proposals.get(source, Proposal(source)) for source in sources]

    def _plan(self, *, beams: int, groups: int, diversity: float) -> Search:
        longest = self.decoding.max_new_tokens + (self.habits.forced_bos_token_id is not None)
        return Search(
            self.network.generation_config.eos_token_id,
            min(longest, getattr(self.config, "max_position_embeddings", longest)),
            beams,
            groups,
            diversity,
            self.habits.length_penalty,
            self.habits.early_stopping,
        )

    def _search(self, sources: Sequence[str], search: Search) -> list[Proposal]:
        import torch

        from perducer_core.summarizers.offers import Offers

        network, vocabulary = self.network, self.vocabulary
        started = time.perf_counter()
        texts = [self.habits.prefix + vocabulary.defuse(source) for source in sources]
        encoded = vocabulary.tokenizer(texts, truncation=True, max_length=self.max_input_tokens)
        with torch.inference_mode():
            offers = Offers(
                network, vocabulary, encoded.input_ids, habits=self.habits, decoding=self.decoding
            )
            found = beam_search(offers, len(sources), search)
        seconds = (time.perf_counter() - started) / len(sources)
        return [
            Proposal(source, self._texts(written, search), len(prompt), seconds, bool(prompt.overflowing))
            for source, prompt, written in zip(sources, encoded.encodings, found, strict=True)
        ]

    def _texts(self, found: Sequence[Written], search: Search) -> list[str]:
        from perducer_core.summarizers.offers import spelled

        texts = (
            clean(spelled(each, self.vocabulary), self.decoding, cut_off=each[-1] not in search.ends)
            for each in found
        )
        return [text for text in dict.fromkeys(texts) if words(text)]
