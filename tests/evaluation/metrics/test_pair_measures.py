import math

import pytest
import torch
from transformers import (
    BartConfig,
    BartForConditionalGeneration,
    BertConfig,
    BertForSequenceClassification,
    BertTokenizer,
)

from perducer_core.core.errors import PerDucerError
from perducer_core.evaluation.metrics.learned.similarity import BartScore
from perducer_core.evaluation.metrics.quality import Quality

pytestmark = pytest.mark.slow

TOKENS = "[PAD] [UNK] [CLS] [SEP] [MASK] storm halts mountain trains snow closes the pass baker wins"
TOKENIZER = BertTokenizer(vocab={token: number for number, token in enumerate(TOKENS.split())})
PAIRS = [
    ("storm halts mountain trains", "snow closes the pass"),
    ("baker wins", "snow closes the mountain pass"),
    ("storm halts mountain trains", "baker wins"),
    ("", "storm"),
]


def saved(folder, network):
    network.save_pretrained(folder)
    TOKENIZER.save_pretrained(folder)
    return str(folder)


def scored(measure, model):
    summaries, references = map(list, zip(*PAIRS, strict=True))
    quality = Quality({measure: model}, language="en")
    scores = quality.score(summaries, [[]] * len(PAIRS), articles=[""] * len(PAIRS), references=references)
    assert quality.settings[measure]["model"] == model
    return scores[measure].to_list()


def ids(text):
    return TOKENIZER(text, return_tensors="pt").input_ids


@pytest.fixture
def bart():
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    stacks = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
    config = BartConfig(vocab_size=len(TOKENIZER), d_model=16, init_std=0.5, pad_token_id=0, **stacks)
    return BartForConditionalGeneration(config).eval()


def test_bartscore_is_minus_the_models_own_loss_on_the_reference(tmp_path, bart):
    expected = [-bart(ids(summary), labels=ids(reference)).loss.item() for summary, reference in PAIRS]
    assert scored("bartscore", saved(tmp_path / "bart", bart)) == pytest.approx(expected, abs=1e-4)


def test_bartscore_of_a_model_that_knows_nothing_is_the_log_of_a_uniform_guess(tmp_path, bart):
    torch.nn.init.zeros_(bart.lm_head.weight)
    assert scored("bartscore", saved(tmp_path / "bart", bart)) == pytest.approx([-math.log(15)] * 4)


def test_bartscore_encodes_a_summary_once_and_keeps_its_pairs(tmp_path, bart):
    model = saved(tmp_path / "bart", bart)
    pairs = [(summary, "snow " * size) for size in range(8) for summary in ("storm", "baker")]
    first, encoded = BartScore(model), []
    first._network.get_encoder().register_forward_hook(lambda _, __, output: encoded.append(len(output[0])))
    scores = first.score(pairs)
    assert sum(encoded) == 2

    again = BartScore(model)
    assert again.score(pairs) == scores
    assert "_network" not in vars(again)


def test_bleurt_is_the_models_output_with_the_reference_first(tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(TOKENIZER), num_labels=1, initializer_range=0.5, **sizes)
    network = BertForSequenceClassification(config).eval()

    def output(first, second):
        return network(**TOKENIZER([first], [second], return_tensors="pt")).logits.item()

    found = scored("bleurt", saved(tmp_path / "bleurt", network))
    assert found == pytest.approx([output(reference, summary) for summary, reference in PAIRS], abs=1e-4)
    assert found != pytest.approx([output(*pair) for pair in PAIRS], abs=1e-2)


@pytest.mark.parametrize(
    ("measure", "config", "message"),
    [
        ("bartscore", {"model_type": "bert"}, "needs an encoder and a decoder"),
        ("bleurt", {"model_type": "bert"}, "single output"),
        ("bleurt", {"model_type": "bert", "id2label": {"0": "no", "1": "yes"}}, "single output"),
        ("bleurt", {"model_type": "bleurt", "id2label": {"0": "LABEL_0"}}, "code that transformers lacks"),
    ],
)
def test_the_wrong_kind_of_model_is_refused_with_its_key(tmp_path, hollow_model, measure, config, message):
    hollow_model(tmp_path, config)
    with pytest.raises(PerDucerError, match=f"{message}.*measure_models.{measure}"):
        Quality({measure: str(tmp_path)}, language="en")
