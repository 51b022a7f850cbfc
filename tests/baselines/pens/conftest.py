import pytest
import torch

from perducer_core.baselines.pens.model import PointerGenerator


@pytest.fixture
def tiny_network():
    """Make a generator that knows four special tokens and the six words 4 to 9, for users of width 3."""

    def make(injection=1, seed=0):
        torch.manual_seed(seed)
        return PointerGenerator(
            torch.randn(10, 8), user_width=3, width=16, injection=injection, dropout=0
        ).eval()

    return make


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory, tiny_bart):
    """The folder of an untrained GPT-2."""
    from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel

    folder = tmp_path_factory.mktemp("gpt2")
    tokenizer = AutoTokenizer.from_pretrained(tiny_bart)
    tokenizer.save_pretrained(folder)
    sizes = {"vocab_size": len(tokenizer), "n_positions": 64, "n_embd": 16, "n_layer": 1, "n_head": 2}
    torch.manual_seed(0)
    config = GPT2Config(**sizes, bos_token_id=2, eos_token_id=2, initializer_range=0.3)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return str(folder)
