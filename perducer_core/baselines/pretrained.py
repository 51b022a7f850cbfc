"""Loading the pretrained models that baselines are built on."""

from typing import Any

import torch

from perducer_core.core.device import choose_device
from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate


def load_config(model: str) -> Any:
    from transformers import AutoConfig

    return AutoConfig.from_pretrained(locate(model), trust_remote_code=False)


def load_tokenizer(model: str, **options: object) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(locate(model), trust_remote_code=False, **options)


def load_network(model: str, loader: str, *, dtype: torch.dtype = torch.float32, strict: bool = False) -> Any:
    """On the device, as the class of transformers that `loader` names.

    transformers draws missing weights at random. `strict` refuses that, but for the unread pooler.
    """
    import transformers

    transformers.utils.logging.disable_progress_bar()
    network, report = getattr(transformers, loader).from_pretrained(
        locate(model), dtype=dtype, use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
    if strict and missing:
        raise PerDucerError(f"{model}: it lacks {missing[0]}, which {loader} needs. Choose another model.")
    return network.to(choose_device())
