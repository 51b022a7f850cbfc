from pathlib import Path

import pytest

from perducer_core.baselines.study import studies
from perducer_core.graph.build import build_graph
from perducer_core.graph.documents import by_id
from perducer_core.readers.dataset import read_dataset
from perducer_core.settings import DatasetSettings, load_settings
from perducer_core.task import Task

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def study():
    """A few of the sample's readers and queries. Vary it with `dataclasses.replace`."""
    settings = load_settings(ROOT / "params.yaml")
    dataset = DatasetSettings(
        split="document", max_test_queries=8, max_validation_queries=8, max_training_users=6
    )
    corpus = read_dataset(ROOT / "data/raw/sample", dataset)
    graph = build_graph(corpus, dataset, settings)
    [found] = studies(
        settings,
        Task.of(corpus.format, dataset),
        by_id(graph.documents),
        training=graph.training,
        histories=graph.histories,
        queries=graph.queries,
        slates=graph.slates,
    )
    return found


@pytest.fixture(scope="session")
def tiny_bart(tmp_path_factory):
    """The folder of an untrained BART, 32 wide, whose 600 tokens are learnt from the sample."""
    import torch
    from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

    folder = tmp_path_factory.mktemp("bart")
    special = {token: index for index, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>"])}
    lines = (ROOT / "data/raw/sample/news.tsv").read_text(encoding="utf-8").splitlines()
    tokenizer = BartTokenizer(vocab=special, merges=[])
    tokenizer = tokenizer.train_new_from_iterator(lines, 600, show_progress=False)
    tokenizer.save_pretrained(folder)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    stacks = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
    config = BartConfig(vocab_size=len(tokenizer), d_model=32, dropout=0.0, init_std=0.1, **stacks)
    torch.manual_seed(0)
    BartForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)
