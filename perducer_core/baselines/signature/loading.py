"""Loading the pretrained parts that need not be BARTs."""

from typing import Any

from perducer_core.device import choose_device
from perducer_core.errors import PerDucerError
from perducer_core.pretrained import locate


def load_config(model: str) -> Any:
    from transformers import AutoConfig

    return AutoConfig.from_pretrained(locate(model), trust_remote_code=False)


def load(model: str, loader: str) -> tuple[Any, Any]:
    """The network, as the class of transformers that `loader` names, and its tokenizer."""
    import transformers

    transformers.utils.logging.disable_progress_bar()
    folder = locate(model)
    network, report = getattr(transformers, loader).from_pretrained(
        folder, dtype="float32", use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )
    # transformers would draw the missing weights at random. No part here reads a pooler.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise PerDucerError(f"{model}: it lacks {missing[0]}, which {loader} needs. Choose another model.")
    # Split, so that a "[SEP]" in a title stays text.
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, split_special_tokens=True, trust_remote_code=False
    )
    return network.to(choose_device()), tokenizer


def tokenize(tokenizer: Any, texts: list[str], *, limit: int) -> dict[str, Any]:
    """`input_ids` and `attention_mask`, both [texts, tokens], on the device."""
    limit = min(limit, tokenizer.model_max_length)
    batch = tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
    return {name: batch[name].to(choose_device()) for name in ("input_ids", "attention_mask")}
