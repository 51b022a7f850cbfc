import json

import pytest
import torch

from perducer_core.baselines.options import read_options
from perducer_core.baselines.signature.settings import Options, preset
from perducer_core.core.settings import TrainedEntry
from perducer_core.text.words import words


@pytest.fixture(scope="session")
def encoders(tmp_path_factory, fold_data):
    """Folders of untrained encoders by class name, each with a tokenizer stored as DPR's is."""
    import transformers

    known = sorted({word for each in fold_data.documents.values() for word in words(each.body)})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ";", "[", "]", *known]
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    folders = {}
    for seed, name in enumerate(("BertModel", "DPRQuestionEncoder", "DPRContextEncoder")):
        kind, folder = getattr(transformers, name), tmp_path_factory.mktemp(name)
        torch.manual_seed(seed)
        kind(kind.config_class(vocab_size=len(tokens), initializer_range=0.3, **sizes)).save_pretrained(
            folder
        )
        (folder / "vocab.txt").write_text("\n".join(tokens), encoding="utf-8")
        (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": True}))
        folders[name] = str(folder)
    return folders


@pytest.fixture(scope="session")
def entry(encoders, tiny_bart):
    """Make an entry on tiny models. `selector` and `generator` hold changes to those sections."""

    def make(selector=(), generator=(), **changes):
        bert = encoders["BertModel"]
        brief = {
            "model": tiny_bart,
            "source_tokens": 48,
            "frozen_layers": None,
            "training": {"max_examples": 8},
        }
        return TrainedEntry(
            key="trained.sp",
            method="signature",
            size="quick",
            selector={"phrase_model": bert, "history_model": bert, "users": 20} | dict(selector),
            generator=brief | dict(generator),
            **changes,
        )

    return make


@pytest.fixture(scope="session")
def options(entry):
    return lambda **changes: read_options(Options, entry(**changes), preset("quick", holistic=False))
