import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import T5Config, T5ForConditionalGeneration

from perducer_core.phrases.prefix_tree import PrefixTree, log_likelihoods


def test_a_tree_worked_by_hand():
    tree = PrefixTree([[0, 5, 6], [0, 7, 6], [0, 5]])
    assert tree.tokens == [0, 5, 6, 7, 6]
    assert tree.paths == [[0, 1, 2], [0, 3, 4], [0, 1]]
    assert tree.depths().tolist() == [0, 1, 2, 1, 2]
    assert tree.visible().int().tolist() == [
        [1, 0, 0, 0, 0],
        [1, 1, 0, 0, 0],
        [1, 1, 1, 0, 0],
        [1, 0, 0, 1, 0],
        [1, 0, 0, 1, 1],
    ]


@pytest.fixture(scope="module", params=[True, False], ids=["original", "version 1.1"])
def t5(request):
    """A tiny T5 with random weights. Only the original scales its decoder's output."""
    torch.manual_seed(0)
    sizes = {"vocab_size": 8, "d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 2, "num_heads": 2}
    return T5ForConditionalGeneration(T5Config(**sizes, tie_word_embeddings=request.param)).eval()


@given(
    st.lists(st.lists(st.integers(0, 3), min_size=2, max_size=24), min_size=1, max_size=8), st.integers(1, 2)
)
@example([[1, 2], [1, 2], [1, 2, 3]], 1)
def test_the_tree_agrees_with_decoding_each_sequence_alone(t5, tails, known):
    source = torch.tensor([[4, 5, 6, 1]])
    sequences = [[0, *tail] for tail in tails]
    with torch.inference_mode():
        expected = []
        for sequence in sequences:
            table = t5(input_ids=source, decoder_input_ids=torch.tensor([sequence])).logits[0].log_softmax(-1)
            expected.append(sum(table[t - 1, sequence[t]].item() for t in range(known, len(sequence))))
        found = log_likelihoods(t5, t5.encoder(input_ids=source).last_hidden_state[0], sequences, given=known)
    assert found == pytest.approx(expected, abs=1e-4)
