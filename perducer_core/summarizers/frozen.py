"""A frozen language model's parts, each loaded when it is first needed."""

from functools import cached_property
from typing import Any, ClassVar

from perducer_core.errors import PerDucerError
from perducer_core.pretrained import locate
from perducer_core.settings import Precision
from perducer_core.summarizers.vocabulary import Vocabulary


class FrozenModel:
    encoder_decoder: ClassVar[bool]

    def __init__(self, model: str, *, precision: Precision) -> None:
        self.model = model
        self.precision = precision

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
