from copy import deepcopy

import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from transformers import T5Config, T5ForConditionalGeneration

from perducer_core.text.phrases.promptrank.t5 import (
    Packed,
    PrefixTree,
    encode,
    log_likelihoods,
    skip_idle_units,
)


def test_a_tree_worked_by_hand():
    tree = PrefixTree([[0, 5, 6], [0, 7, 6], [0, 5]])
    assert tree.tokens == [0, 5, 6, 7, 6]
    assert tree.paths == [[0, 1, 2], [0, 3, 4], [0, 1]]
    assert tree.depths() == [0, 1, 2, 1, 2]
    assert tree.visible(5).astype(int).tolist() == [
        [1, 0, 0, 0, 0],
        [1, 1, 0, 0, 0],
        [1, 1, 1, 0, 0],
        [1, 0, 0, 1, 0],
        [1, 0, 0, 1, 1],
    ]


@pytest.fixture(scope="module", params=[True, False], ids=["original", "version 1.1"])
def t5(request):
    """A tiny T5 with random weights. Only the original scales its decoder's output, and has a plain ReLU."""
    torch.manual_seed(0)
    sizes = {"vocab_size": 2100, "d_model": 16, "d_kv": 4, "d_ff": 4, "num_layers": 2, "num_heads": 2}
    kind = {
        "tie_word_embeddings": request.param,
        "feed_forward_proj": "relu" if request.param else "gated-gelu",
    }
    return T5ForConditionalGeneration(T5Config(**sizes, **kind)).eval().requires_grad_(False)


def alone(t5, source, sequence, known):
    logits = t5(input_ids=torch.tensor([source]), decoder_input_ids=torch.tensor([sequence])).logits
    table = logits[0].double().log_softmax(-1)
    return sum(table[t - 1, sequence[t]].item() for t in range(known, len(sequence)))


def together(t5, sources, groups, known):
    source = Packed(sources, torch.device("cpu"))
    return log_likelihoods(t5, source, encode(t5, source), groups, given=known)


TOKENS = st.sampled_from([0, 1, 2, 2099])
SOURCES = st.lists(TOKENS, min_size=1, max_size=40)
SEQUENCES = st.lists(TOKENS, min_size=2, max_size=24).map(lambda tail: [0, *tail])


@pytest.mark.slow
@settings(max_examples=20)
@given(
    st.lists(st.tuples(SOURCES, st.lists(SEQUENCES, max_size=4)), min_size=1, max_size=3), st.integers(1, 2)
)
@example(
    [([4], []), ([4, 5, 6, 1], [[0, 1, 2], [0, 1, 2], [0, 1, 2, 3]]), ([5, 1], [[0, 1, 2]]), ([6], [])], 1
)
def test_a_batch_of_trees_agrees_with_decoding_each_sequence_alone(t5, batch, known):
    sparse = deepcopy(t5)
    skip_idle_units(sparse)
    expected = [
        pytest.approx([alone(t5, source, each, known) for each in group], abs=1e-4) for source, group in batch
    ]
    for network in (t5, sparse):
        assert together(network, *zip(*batch, strict=True), known) == expected


@pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))],
)
def test_bfloat16_is_close(t5, device):
    sources, groups = [[4, 5, 6, 1], [7, 1], [1]], [[[0, 1, 2], [0, 1, 3, 4]], [], [[0, 5]]]
    halved, source = deepcopy(t5).to(device, torch.bfloat16), Packed(sources, torch.device(device))
    found = log_likelihoods(halved, source, encode(halved, source), groups, given=1)
    assert found == [pytest.approx(own, rel=0.03) for own in together(t5, sources, groups, 1)]
