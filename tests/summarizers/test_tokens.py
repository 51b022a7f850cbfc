from tokenizers import Tokenizer as Backend
from tokenizers import models, normalizers
from transformers import PreTrainedTokenizerFast

from perducer_core.summarizers.decoding.tokens import Tokenizer


def test_a_cue_gets_no_second_space_from_a_tokenizer_that_prepends_one():
    """The tokenizer files of Llama 2's time do so."""
    backend = Backend(models.Unigram([(piece, -1.0) for piece in ("<unk>", "▁", "▁the", "▁otters")], 0))
    backend.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer = Tokenizer(PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>"))
    assert (tokenizer.encode(" otters"), tokenizer.following(" otters")) == ([1, 3], [3])
