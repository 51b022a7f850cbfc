"""An encoder-decoder model's best few headlines for a prompt, by CTranslate2's beam search."""

import ctypes
import json
import math
import re
import sys
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from importlib.metadata import distributions
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from anyascii import anyascii

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic
from perducer_core.core.paths import resource_folder
from perducer_core.runtime.device import announce, choose_device
from perducer_core.runtime.parallel import usable_cores
from perducer_core.runtime.pretrained import locate, revision

BEAMS = 4
_LONGEST = 36  # tokens
_LONGEST_PROMPT = 512
_CHUNK = 256  # prompts between commits to the cache
_BATCH = {"cpu": 8, "cuda": 128}  # On a CPU, each core takes batches of its own.
_EDGES = """.,;:!?"'“”‘’()[]"""


class Draft(NamedTuple):
    text: str
    fault: str | None = None


class BeamSearch:
    """The model is converted to 8-bit integers once, and loaded only if some prompt is not in the cache."""

    def __init__(self, model: str) -> None:
        self.model = model

    def draft(self, prompts: Sequence[tuple[str, str]], *, shortest: int) -> list[list[Draft]]:
        """For each prompt and the words that its headlines must begin with, the likeliest first.

        None has fewer than `shortest` tokens. Left to itself, a beam prefers a label of two or three words.
        """
        search = partial(self._search, shortest=shortest)
        stored = self._cache(shortest).map(list(map(json.dumps, prompts)), search, chunk=_CHUNK)
        return [[Draft(*each) for each in json.loads(drafts)] for drafts in stored]

    def likelihoods(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each prompt and headline, the mean log probability of the headline's tokens."""

        def score(keys: list[str]) -> list[bytes]:
            prompts, headlines = zip(*map(json.loads, keys), strict=True)
            results = self._translator.score_batch(
                [self._tokens(prompt, framed=True) for prompt in prompts],
                [self._tokens(headline, framed=False) for headline in headlines],
                max_batch_size=self._batch_size(len(keys)),
                max_input_length=_LONGEST_PROMPT,
            )
            return [b"%.2f" % fmean(result.log_probs) for result in results]

        return list(
            map(float, self._cache("likelihood").map(list(map(json.dumps, pairs)), score, chunk=_CHUNK))
        )

    def _batch_size(self, count: int) -> int:
        return min(_BATCH[self._translator.device], math.ceil(count / self._translator.num_translators))

    def _cache(self, *settings: object) -> Cache:
        return Cache("drafts", revision(self.model), *settings, code_digest(__name__))

    def _search(self, keys: list[str], *, shortest: int) -> list[bytes]:
        prompts, openings = zip(*map(json.loads, keys), strict=True)
        results = self._translator.translate_batch(
            [self._tokens(prompt, framed=True) for prompt in prompts],
            target_prefix=[self._tokens(opening, framed=False) for opening in openings],
            max_batch_size=self._batch_size(len(keys)),
            beam_size=BEAMS,
            num_hypotheses=BEAMS,
            min_decoding_length=shortest,
            max_decoding_length=_LONGEST,
            max_input_length=_LONGEST_PROMPT,
            no_repeat_ngram_size=4,
            disable_unk=True,
        )
        return [
            json.dumps([self._read(tokens, prompt) for tokens in result.hypotheses]).encode()
            for prompt, result in zip(prompts, results, strict=True)
        ]

    def _read(self, tokens: list[str], prompt: str) -> Draft:
        text = self._tokenizer.decode(list(map(self._tokenizer.token_to_id, tokens)))
        fault = "cut_off" if len(tokens) >= _LONGEST else None
        return Draft(self._respelt(text, prompt), fault)

    def _tokens(self, text: str, *, framed: bool) -> list[str]:
        """A special token's string, such as </s>, is dropped, so that an article cannot end its prompt."""
        special = {
            each.content for each in self._tokenizer.get_added_tokens_decoder().values() if each.special
        }
        encoding = self._tokenizer.encode(self._spellable(text), add_special_tokens=framed)
        marked = zip(encoding.tokens, encoding.sequence_ids, strict=True)
        return [token for token, sequence in marked if sequence is None or token.strip() not in special]

    def _spellable(self, text: str) -> str:
        """T5's vocabulary lacks −, ₹, ñ and much else. It reads the nearest characters that it has."""
        lacking = {sign: anyascii(sign) for sign in set(text) if not sign.isspace() and not self._knows(sign)}
        return text.translate(
            {ord(sign): "".join(filter(self._knows, near)) for sign, near in lacking.items()}
        )

    @cached_property
    def _knows(self) -> Callable[[str], bool]:
        tokenizer = self._tokenizer
        return cache(lambda sign: tokenizer.decode(tokenizer.encode(f"a{sign}a").ids) == f"a{sign}a")

    def _respelt(self, text: str, prompt: str) -> str:
        """With the prompt's own spelling of each word that the model had to read in another."""
        originals = {re.sub(r"['’]s$", "", word.strip(_EDGES)) for word in prompt.split()}
        for original in sorted(originals, key=lambda word: (-len(word), word)):
            if (read := self._spellable(original)) and read not in originals:
                text = re.sub(
                    rf"(?<![^\s'\"(]){re.escape(read)}(?!\w|[.,]\d)", original.replace("\\", r"\\"), text
                )
        return text

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(locate(self.model), trust_remote_code=False).backend_tokenizer

    @cached_property
    def _translator(self) -> Any:
        import ctranslate2
        import torch

        folder = str(self._converted())
        if choose_device().type == "cuda":
            # CTranslate2 is built for CUDA 12, and torch may bring only a later one.
            if file := _cublas_12():
                ctypes.CDLL(file, ctypes.RTLD_GLOBAL)
                return ctranslate2.Translator(folder, "cuda", device_index=torch.cuda.current_device())
            announce("CPU, for the beam search. Install perducer[cuda] to run it on the GPU")
        return ctranslate2.Translator(folder, inter_threads=usable_cores(), intra_threads=1)

    def _converted(self) -> Path:
        from ctranslate2.converters import TransformersConverter
        from transformers.utils.logging import disable_progress_bar

        folder = resource_folder() / "ctranslate2" / revision(self.model)
        if not folder.is_dir():
            print(f"Converting {self.model} for CTranslate2, once, into {folder}", file=sys.stderr)
            disable_progress_bar()
            try:
                with atomic(folder) as temporary:
                    TransformersConverter(str(locate(self.model))).convert(
                        str(temporary), quantization="int8"
                    )
            except ValueError as error:
                raise PerDucerError(
                    f"{self.model}: CTranslate2 cannot run this kind of model. Choose a T5 or BART model, "
                    "or set `writing` to direct."
                ) from error
            except OSError:
                if not folder.is_dir():  # If it is there, another process finished first.
                    raise
        return folder


def _cublas_12() -> str | None:
    files = (file for package in distributions(name="nvidia-cublas-cu12") for file in package.files or ())
    return next((str(file.locate()) for file in files if file.name == "libcublas.so.12"), None)
