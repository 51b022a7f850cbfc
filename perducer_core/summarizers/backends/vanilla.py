"""Summarizers that take no instruction, such as BART. Cues reach them as theme sentences."""

import json
import math
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel, PositiveFloat, PositiveInt

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate, model_key
from perducer_core.core.settings import SummarizerSettings, validate
from perducer_core.summarizers.backends.local import FrozenModel
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.coverage import themed
from perducer_core.text.sentences import split
from perducer_core.text.words import words

if TYPE_CHECKING:
    from torch import Tensor

_POSITION_LIMITS = ("max_position_embeddings", "max_encoder_position_embeddings")
_UNSTATED, _USUAL_INPUT = 10**6, 1024  # A tokenizer that knows no limit gives an enormous one.
_LEAST_INPUT = 16  # a judgement
_ENOUGH = 0.75  # of a paragraph's aim; the sentence that passes this share takes it to about the whole
_CLOSING = re.compile(r"""[.!?]["'”’)]*\s*$""")
_NEW_LINE = "<n>"  # as Pegasus writes it
_DETACHED = re.compile(r" (?=[.,](?:\s|$))")  # Some training sets have a space before each full stop.


class GenerationDefaults(BaseModel):
    """How the model's makers run it. The names and defaults are those of transformers."""

    prefix: str = ""  # such as T5's "summarize: "
    num_beams: PositiveInt = 1
    length_penalty: float = 1.0
    early_stopping: bool | Literal["never"] = False
    min_length: int = 0
    no_repeat_ngram_size: int = 0
    repetition_penalty: PositiveFloat = 1.0
    forced_bos_token_id: int | None = None

    @classmethod
    def of(cls, model: str) -> Self:
        """Older models keep them in config.json, and those with several tasks under each task's name."""
        folder = locate(model)
        config = _read(folder / "config.json")
        summarizing = (config.get("task_specific_params") or {}).get("summarization", {})
        found = config | _read(folder / "generation_config.json") | summarizing
        return validate(cls, {key: value for key, value in found.items() if value is not None}, folder)


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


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
    """Nothing is sampled. The model is loaded only if some summary is not in the cache."""

    def __init__(self, entry: SummarizerSettings, decoding: Decoding) -> None:
        super().__init__(str(entry.model), precision=entry.precision, encoder_decoder=True)
        self.entry = entry
        self.decoding = replace(decoding, max_new_tokens=entry.max_new_tokens or decoding.max_new_tokens)
        if entry.context_tokens and entry.context_tokens < self.decoding.max_new_tokens + _LEAST_INPUT:
            raise PerDucerError(
                f"{self.model}: context_tokens is {entry.context_tokens}, too few for an article "
                f"beside a summary of {self.decoding.max_new_tokens} tokens. Raise it in params.yaml."
            )

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        proposals = self._propose(requests, beams=self.entry.beams or self.defaults.num_beams)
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
    def defaults(self) -> GenerationDefaults:
        return GenerationDefaults.of(self.model)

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
            model_key(self.model),
            code_digest(__name__),
            (entry.precision, entry.context_tokens, beams, groups, diversity),
            (decoding.style, decoding.words, decoding.max_new_tokens, decoding.language),
        )

        def compute(batch: list[str]) -> list[bytes]:
            found = self._search(batch, beams=beams, groups=groups, diversity=diversity)
            return [json.dumps(asdict(proposal)).encode() for proposal in found]

        stored = cache.map(asked, compute, chunk=entry.batch_size)
        proposals = {source: Proposal(**json.loads(each)) for source, each in zip(asked, stored, strict=True)}
        return [proposals.get(source, Proposal(source)) for source in sources]

    def _search(self, sources: Sequence[str], *, beams: int, groups: int, diversity: float) -> list[Proposal]:
        import torch
        from transformers.modeling_outputs import BaseModelOutput

        from perducer_core.core.generation import until_end

        network, started = self.network, time.perf_counter()
        texts = [self.defaults.prefix + self.vocabulary.defuse(source) for source in sources]
        encoded = self.vocabulary.tokenizer(texts, truncation=True, max_length=self.max_input_tokens)
        written: list[list[list[int]]] = []  # by group and by source
        with torch.inference_mode():
            states = [
                _encode(network, torch.tensor([ids], device=network.device)) for ids in encoded.input_ids
            ]
            pad = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
            for _ in range(groups):
                rows = network.generate(
                    encoder_outputs=BaseModelOutput(pad(states)),
                    attention_mask=pad([each.new_ones(len(each), dtype=torch.long) for each in states]),
                    logits_processor=[self._end_with_sentence, partial(self._diversify, written, diversity)],
                    **self._options(beams),
                )
                written.append([until_end(row[1:], self._ends) for row in rows.tolist()])
        seconds = (time.perf_counter() - started) / len(sources)
        return [
            Proposal(source, self._texts(own), len(prompt), seconds, bool(prompt.overflowing))
            for source, prompt, *own in zip(sources, encoded.encodings, *written, strict=True)
        ]

    def _options(self, beams: int) -> dict[str, Any]:
        """The model's own, but for the task's length. Its minimum is for the summaries it was trained on."""
        opening = self.defaults.forced_bos_token_id is not None
        longest = self.decoding.max_new_tokens + opening
        unused = {"prefix"} if beams > 1 else {"prefix", "length_penalty", "early_stopping"}
        return self.defaults.model_dump(exclude=unused) | {
            "num_beams": beams,
            "min_length": min(self.defaults.min_length, 1 + opening + self._enough_words),
            "max_new_tokens": min(longest, getattr(self.config, "max_position_embeddings", longest)),
        }

    @property
    def _enough_words(self) -> int:
        return 1 if self.decoding.style == "headline" else math.ceil(_ENOUGH * self.decoding.words)

    @property
    def _ends(self) -> list[int]:
        return self.network.generation_config.eos_token_id

    def _end_with_sentence(self, tokens: "Tensor", scores: "Tensor") -> "Tensor":
        """A logits processor that ends each text which is long enough, where a new sentence would begin."""
        for row, (written, following) in enumerate(
            zip(tokens.tolist(), scores.argmax(1).tolist(), strict=True)
        ):
            if self._is_complete(written[1:], following):
                scores[row] = -math.inf
                scores[row, self._ends[0]] = 0
        return scores

    def _is_complete(self, written: list[int], following: int) -> bool:
        if not _CLOSING.search("".join(map(self.vocabulary.piece, written[-3:]))):
            return False
        text, opening = self._spelled(written), self.vocabulary.piece(following)
        if len(text.split()) < self._enough_words or not (opening[:1].isspace() or opening == _NEW_LINE):
            return False
        # A full stop may only end an abbreviation, in which case a further word joins its sentence.
        return split(f"{text} Smith", self.decoding.language)[-1] == "Smith"

    def _diversify(
        self, earlier: list[list[list[int]]], penalty: float, tokens: "Tensor", scores: "Tensor"
    ) -> "Tensor":
        """Diverse beam search (Vijayakumar et al., 2018) with one beam a group, as a logits processor.

        A token loses `penalty` for each earlier group that took it at this step. transformers has this
        search only as remote code.
        """
        step = tokens.shape[1] - 1
        for group in earlier:
            for row, written in enumerate(group):
                if step < len(written) and written[step] not in self._ends:
                    scores[row, written[step]] -= penalty
        return scores

    def _spelled(self, written: list[int]) -> str:
        text = self.vocabulary.tokenizer.decode(written, skip_special_tokens=True)
        return _DETACHED.sub("", text.replace(_NEW_LINE, " "))

    def _texts(self, found: Sequence[list[int]]) -> list[str]:
        texts = (
            clean(self._spelled(each), self.decoding, cut_off=each[-1] not in self._ends) for each in found
        )
        return [text for text in dict.fromkeys(texts) if words(text)]


def _encode(network: Any, prompt: "Tensor") -> "Tensor":
    """[tokens, dim]. Each prompt is read alone, since padding would move BigBird's blocks."""
    encoder, config = network.get_encoder(), network.config
    if getattr(config, "attention_type", None) == "block_sparse":
        # Left to itself, BigBird turns to full attention at its first short prompt, and never turns back.
        short = prompt.shape[1] <= (5 + 2 * config.num_random_blocks) * config.block_size
        encoder.set_attention_type("original_full" if short else "block_sparse")
    return encoder(input_ids=prompt).last_hidden_state[0]
