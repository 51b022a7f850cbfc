"""The decoding loop against `transformers.generate`, on tiny untrained networks of several kinds."""

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig

from perducer_core.summarizers.decoding.loop import CausalSteps, Row, decode

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
LLAMA = SIZES | {"intermediate_size": 32, "num_key_value_heads": 2}
KINDS = {
    "llama": LLAMA,
    "gpt2": SIZES,  # learned positions
    "mistral": LLAMA | {"sliding_window": 4},
    "bloom": SIZES,  # takes no positions
    "t5": SIZES | {"d_ff": 32, "d_kv": 8, "num_decoder_layers": 2},
    "bart": {
        "d_model": 32,
        "encoder_layers": 1,
        "decoder_layers": 2,
        "encoder_ffn_dim": 8,
        "decoder_ffn_dim": 8,
    },
}
ARTICLE = list(range(20, 32))
PROMPTS = [[*ARTICLE, 40, 41, 42], [50], [*ARTICLE, 43], ARTICLE, [51, 52, 53], ARTICLE, [20, 54], [55, 56]]
ENDS = list(range(1, 9))  # so many that rows end at different steps
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def untrained(kind):
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=60, bos_token_id=0, eos_token_id=1, **KINDS[kind])
    network = (AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM).from_config(
        config
    )
    for weight in network.parameters():  # The usual small weights would write one token over and over.
        if weight.ndim > 1:
            torch.nn.init.normal_(weight, std=0.3)
    network.generation_config = GenerationConfig(decoder_start_token_id=0, eos_token_id=ENDS, pad_token_id=0)
    return network.eval()


def greedy(written, logits):
    return max(logits, key=logits.get)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_row_is_what_generate_writes_for_it_alone(kind, device):
    network = untrained(kind).to(device)
    expected = []
    for prompt in PROMPTS:
        output = network.generate(torch.tensor([prompt], device=device), max_new_tokens=8)[0].tolist()
        expected.append(output[1 if network.config.is_encoder_decoder else len(prompt) :])
    assert len(set(map(len, expected))) > 1

    rows = [Row(prompt, greedy) for prompt in PROMPTS]
    decode(network, rows, batch_size=7, max_new_tokens=8)
    assert [row.written for row in rows] == [[each for each in row if each not in ENDS] for row in expected]
    assert [row.ended for row in rows] == [row[-1] in ENDS for row in expected]


def test_which_networks_share_an_article():
    assert [kind for kind in list(KINDS)[:4] if CausalSteps.suits(untrained(kind))] == ["llama", "gpt2"]


def test_an_article_is_read_once_across_batches_and_a_finished_row_is_dropped():
    network, read = untrained("llama"), []
    network.get_input_embeddings().register_forward_pre_hook(lambda _, given: read.append(given[0].numel()))

    def ending_after(length):
        return lambda written, *_: ENDS[0] if len(written) == length else 30

    rows = [Row([*ARTICLE, 40 + length], ending_after(length)) for length in (2, 0, 1)]
    decode(network, rows, batch_size=2, max_new_tokens=8)
    assert sum(read) == len(ARTICLE) + 3 + (2 + 0 + 1)
