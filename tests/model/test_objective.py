import json
import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import train_baseline as baseline
from benchmarks.train import needed_flops
from perducer_core.model import losses
from perducer_core.model.dropout import Dropout, Site
from perducer_core.model.losses import BLOCK, Drawn, batch_losses


def test_losses_worked_by_hand():
    logits = torch.tensor([[[0.0, math.log(3), 7.0]]])  # probabilities 1/2 and 3/4, then padding
    listwise, binary = math.log(4), math.log(2) + math.log(4)  # The kept word has odds of 1 to 3.
    loss = losses.candidate_loss(logits, torch.tensor([[1.0, 0.0, -1.0]]))
    assert loss.item() == pytest.approx(listwise + 0.01 * binary)
    positions = torch.tensor([[[0.5, 0.25, 0.25], [0.5, 0.25, 0.25], [0.9, 0.09, 0.01]]]).log()
    mask = torch.tensor([[True, True, False]])
    assert losses.position_loss(positions, mask).item() == pytest.approx(math.log(2) + math.log(4))
    assert losses.position_loss(positions, mask, start=1).item() == pytest.approx(2 * math.log(4))


@pytest.mark.parametrize("gold", [[[0, 149, 70], [70, -1, -1], [-1, -1, -1]], [[], [], []]])
def test_the_chunked_vocabulary_loss_and_its_gradients_equal_torchs(gold, monkeypatch):
    monkeypatch.setattr(losses, "_CPU_CHUNK", 1)  # chunks of 64, 64 and 22 phrases
    torch.manual_seed(0)
    score, hidden = torch.nn.Linear(5, 150).double(), (30 * torch.randn(3, 5).double()).requires_grad_()
    multi_hot = torch.tensor([[phrase in row for phrase in range(150)] for row in gold]).double()
    both = (
        losses.vocabulary_loss(hidden, score, torch.tensor(gold, dtype=torch.int64)),
        functional.binary_cross_entropy_with_logits(score(hidden), multi_hot, reduction="sum"),
    )
    torch.testing.assert_close(*both)
    torch.testing.assert_close(
        *(torch.autograd.grad(each / 3, [hidden, *score.parameters()]) for each in both)
    )


def test_one_pass_gives_the_losses_and_gradients_of_a_step_loop_over_prefixes(toy):
    network, made = (
        toy.random_network(toy.VOCABULARY).double(),
        toy.examples(toy.VOCABULARY, 4, seed=3, longest=60),
    )
    batch = toy.collate(made)
    assert min(batch.lengths) < BLOCK < max(batch.lengths)
    ours = batch_losses(network, batch._replace(nodes=batch.nodes.double()), None)
    keyphrase, _ = baseline.losses(network, baseline.prefixes(made), toy.TABLE, dropout=0.0)
    _, position = baseline.losses(network, made, toy.TABLE, dropout=0.0)
    both = ours.levels / len(batch.labels) + ours.position / sum(batch.lengths), keyphrase + position
    torch.testing.assert_close(*both)
    torch.testing.assert_close(*(torch.autograd.grad(each, list(network.parameters())) for each in both))


def test_an_examples_losses_and_dropout_ignore_its_company_and_padding(toy, config):
    network, made = toy.random_network(config), toy.examples(config, 5, seed=3, longest=60)

    def summed(indices, *, shift=0, multiple=1):
        batch = toy.collate([made[index] for index in indices], multiple=multiple)
        dropout = Dropout.by_step(0.3, torch.tensor(indices).int() + shift, steps=batch.nodes.shape[1])
        return torch.stack(
            batch_losses(network, batch, dropout, drawn=Drawn(torch.arange(9), toy.TABLE[:9, 4:].float()))
        )

    together = summed([3, 0, 4, 1, 2], multiple=BLOCK)
    torch.testing.assert_close(together, sum(summed([index]) for index in range(5)), rtol=1e-5, atol=0)
    assert not torch.allclose(together, summed([3, 0, 4, 1, 2], shift=1), rtol=1e-4)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_has_its_rate_and_no_pattern(rate):
    dropout = Dropout.by_step(rate, torch.arange(64).int(), steps=64)
    kept = dropout.kept(64, Site.LOCAL).float()
    assert kept.mean() == pytest.approx(1 - rate, abs=0.004)
    assert dropout(torch.ones(64, 64, 64), Site.LOCAL).mean() == pytest.approx(1, abs=0.008)
    for axis in range(3):  # examples, steps and units: 4,096 draws each, so chance gives 0.016
        correlations = np.corrcoef(kept.movedim(axis, 0).flatten(1)) - np.eye(64)
        assert np.abs(correlations).max() < 0.08
    assert abs(np.corrcoef(kept.flatten(), dropout.kept(64, Site.DECODER).flatten())[0, 1]) < 0.01


def test_the_benchmark_counts_no_more_products_than_torch_sees(toy):
    config = replace(toy.VOCABULARY, width=64, vocabulary_size=100)
    made = toy.examples(config, 1, seed=0, longest=BLOCK)
    in_place = {torch.ops.aten.addmm_: lambda _, left, right, **__: 2 * math.prod(left) * right[1]}
    with FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        sum(batch_losses(toy.random_network(config), toy.collate(made), None)).backward()
    # torch does not count the CPU's fused attention, which is about 2%.
    assert needed_flops(config, made) == pytest.approx(counter.get_total_flops(), rel=0.03)


@pytest.mark.slow
def test_the_benchmark_runs_with_only_torch_numpy_and_safetensors():
    absent = ["polars", "pydantic", "yaml", "transformers", "platformdirs", "tqdm", "joblib", "threadpoolctl"]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "from benchmarks import train; train.product_rate = lambda device: [1, 1];"
        "train.main('--decoder vocabulary --width 8 --steps 9 --summaries 2 --phrases 20 --batch 2'.split())"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert json.loads(output.splitlines()[-1])["gradient_difference"] < 1e-4
