"""What the model back ends share: the cache, batching, steering and sampling."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from perducer_core.cache import Cache, code_digest
from perducer_core.errors import PerDucerError
from perducer_core.pretrained import locate, revision
from perducer_core.seeds import derive_seed, digest
from perducer_core.settings import Precision
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.prompts import Prompt, Wording, draft_prompt
from perducer_core.summarizers.sampling import Sampler
from perducer_core.summarizers.steering import Guide
from perducer_core.summarizers.trail import Trail
from perducer_core.summarizers.vocabulary import Vocabulary
from perducer_core.text.words import words

if TYPE_CHECKING:
    from perducer_core.summarizers.loop import Row

_CODE = (
    "device.py",
    "quantize.py",
    "seeds.py",
    "text/words.py",
    "summarizers/causal.py",
    "summarizers/cleaning.py",
    "summarizers/coverage.py",
    "summarizers/generative.py",
    "summarizers/grounding.py",
    "summarizers/loop.py",
    "summarizers/prompts.py",
    "summarizers/sampling.py",
    "summarizers/seq2seq.py",
    "summarizers/spelling.py",
    "summarizers/steering.py",
    "summarizers/steps.py",
    "summarizers/trail.py",
    "summarizers/vocabulary.py",
)
_DRAFTS_PER_CHUNK = 1000


@dataclass(frozen=True)
class _Job:
    """All that a summary depends on, besides the model and the decoding."""

    prompt: Prompt
    article: str = ""  # what steering holds the summary to, unless it retells a passage


class GenerativeSummarizer(Summarizer):
    """A frozen language model, which is loaded only if some summary is not in the cache."""

    encoder_decoder: ClassVar[bool]
    wordings: ClassVar[Mapping[str, Wording]]  # by style
    batches_per_chunk: ClassVar[int]  # An interruption loses one chunk.

    def __init__(
        self, model: str, *, batch_size: int, decoding: Decoding, precision: Precision = "auto"
    ) -> None:
        self.model = model
        self.precision = precision
        self.batch_size = batch_size
        self.decoding = decoding

    @abstractmethod
    def _frame(self, text: str) -> list[int]:
        """The text's tokens among the special ones that the model expects."""

    @property
    @abstractmethod
    def max_input_tokens(self) -> int: ...

    @abstractmethod
    def _place(self, text: str) -> int | str:
        """A sort key that brings together the prompts which are cheapest to write together."""

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        requests = [self._shown(request) for request in requests]
        # Given nothing to summarize, a model would make something up.
        asked = [request for request in dict.fromkeys(requests) if words(_article(request))]
        jobs = list(map(self._job, asked, self.prompts(asked)))
        keys = [digest(astuple(job)) for job in jobs]
        by_key = dict(zip(keys, jobs, strict=True))
        stored = self._cache("summaries", self.precision, asdict(self.decoding)).map(
            keys,
            lambda missing: [summary.encode() for summary in self._write(by_key[key] for key in missing)],
            chunk=self.batches_per_chunk * self.batch_size,
            order=lambda key: self._place(by_key[key].prompt.text),
        )
        summaries = dict(zip(asked, stored, strict=True))
        return [Reply(summaries.get(request, b"").decode()) for request in requests]

    def prompts(self, requests: Sequence[Request]) -> list[Prompt]:
        """Where each is cut is cached, so that finding a stored summary does not load the tokenizer."""
        wording = self.wordings[self.decoding.style]
        drafts = [draft_prompt(self._shown(request), self.decoding, wording) for request in requests]
        keys = [digest(astuple(draft)) for draft in drafts]
        by_key = dict(zip(keys, drafts, strict=True))

        def fits(text: str) -> bool:
            return len(self.encode(text)) <= self.max_input_tokens

        rooms = self._cache("prompts", self.decoding.max_new_tokens).map(
            keys, lambda missing: [b"%d" % by_key[key].room(fits) for key in missing], chunk=_DRAFTS_PER_CHUNK
        )
        return [draft.prompt(int(room)) for draft, room in zip(drafts, rooms, strict=True)]

    def encode(self, text: str) -> list[int]:
        """The model's input for a prompt's text."""
        return self._frame(self.vocabulary.defuse(text))

    def _shown(self, request: Request) -> Request:
        """What the model may see. For a headline, the editor's title would give the answer away."""
        title = "" if self.decoding.style == "headline" else request.title
        return Request(title, request.body, tuple(cue for cue in request.cues if words(cue)))

    def _cache(self, name: str, *settings: object) -> Cache:
        return Cache(name, revision(self.model), self.encoder_decoder, code_digest(*_CODE), *settings)

    def _job(self, request: Request, prompt: Prompt) -> _Job:
        if not self.decoding.steering:
            return _Job(Prompt(prompt.text))
        return _Job(prompt) if prompt.retold else _Job(prompt, _article(request))

    def _write(self, jobs: Iterable[_Job]) -> list[str]:
        from perducer_core.summarizers.loop import decode

        rows = [self._row(job) for job in jobs]
        decode(self.network, rows, batch_size=self.batch_size, max_new_tokens=self.decoding.max_new_tokens)
        texts = (self.vocabulary.tokenizer.decode(row.written, skip_special_tokens=True) for row in rows)
        return [
            clean(text, self.decoding, cut_off=not row.ended) for text, row in zip(texts, rows, strict=True)
        ]

    def _row(self, job: _Job) -> "Row":
        from perducer_core.summarizers.loop import Row

        decoding, ends = self.decoding, self.network.generation_config.eos_token_id
        seed = derive_seed(decoding.seed, job.prompt.text)
        sampler = Sampler(seed, temperature=decoding.temperature, top_p=decoding.top_p)
        guide = self._guide(job) if decoding.steering else None

        def pick(written: list[int], logits: dict[int, float]) -> int:
            return sampler.draw(guide.steer(written, logits, ends) if guide else logits)

        return Row(self.encode(job.prompt.text), pick)

    def _guide(self, job: _Job) -> Guide | Trail:
        if job.prompt.retold:
            return Trail(job.prompt, self.decoding, self.vocabulary)
        return Guide(job.article, job.prompt, self.decoding, self.vocabulary)

    @cached_property
    def config(self) -> Any:
        from transformers import AutoConfig

        config = AutoConfig.from_pretrained(locate(self.model), trust_remote_code=False)
        if config.is_encoder_decoder != self.encoder_decoder:
            backend = "seq2seq" if config.is_encoder_decoder else "causal"
            raise PerDucerError(f"{self.model}: the wrong kind of model for its backend. Use `{backend}`.")
        return config

    @cached_property
    def vocabulary(self) -> Vocabulary:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(
            locate(self.model), config=self.config, trust_remote_code=False
        )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return Vocabulary(tokenizer)

    @cached_property
    def network(self) -> Any:
        from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig
        from transformers.utils.logging import disable_progress_bar

        from perducer_core.device import choose_device, frozen_dtype
        from perducer_core.quantize import quantize

        disable_progress_bar()
        device = choose_device()
        loader = AutoModelForSeq2SeqLM if self.encoder_decoder else AutoModelForCausalLM
        network = loader.from_pretrained(
            locate(self.model), dtype=frozen_dtype(device), use_safetensors=True, trust_remote_code=False
        )
        # Only the special tokens are kept: a model's own beams or sampling would override ours.
        own = network.generation_config
        network.generation_config = GenerationConfig(
            decoder_start_token_id=own.decoder_start_token_id,
            bos_token_id=own.bos_token_id,
            eos_token_id=own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id],
            pad_token_id=self.vocabulary.tokenizer.pad_token_id,
        )
        if self.precision == "int8" and device.type == "cpu":
            quantize(network)
        return network.to(device).eval().requires_grad_(False)


def _article(request: Request) -> str:
    return f"{request.title}\n{request.body}"
