"""The CUDA path: what can be shown of it on a CPU, and then the rest."""

from contextlib import nullcontext

import pytest
import torch

from perducer_core.model import recurrence
from perducer_core.model.training.train_network import network_learner

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def learner_on(device, toy, config):
    made = toy.examples(config, 6, seed=0, longest=60)
    return network_learner(toy.random_network(config), toy.TABLE.to(device), toy.SCHEDULE, made)


def first_update(toy, config, device):
    """The losses and the gradient."""
    learner = learner_on(device, toy, config)
    if learner._scaler.is_enabled():  # Its usual first scale overflows, and so skips some updates.
        learner._scaler = torch.amp.GradScaler(device, init_scale=16)
    losses = learner.step(range(6), range(6))
    return losses.cpu(), torch.cat([each.grad.flatten().cpu() for each in learner.module.parameters()])


def assert_nearly_the_same(update, expected):
    torch.testing.assert_close(update[0], expected[0], rtol=0.03, atol=0)
    assert torch.cosine_similarity(update[1], expected[1], dim=0) > 0.98


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_low_precision_gives_nearly_the_same_update(toy, config, precision, monkeypatch):
    exact = first_update(toy, config, "cpu")
    for module in ("core.device", "model.training.learner"):
        monkeypatch.setattr(f"perducer_core.{module}.low_precision", lambda device: precision)
    rounded = first_update(toy, config, "cpu")
    assert_nearly_the_same(rounded, exact)
    assert not torch.equal(rounded[1], exact[1])


def test_a_step_never_reads_a_tensor_on_the_host(toy, config, monkeypatch):
    """Tensors on the meta device have no values, so any read fails. It has no fused Adam and no autocast."""
    learner = learner_on("meta", toy, config)
    monkeypatch.setattr(learner._optimizer, "step", lambda: None)
    monkeypatch.setattr("perducer_core.model.training.train_network.autocast", nullcontext)
    assert learner.step(range(3), range(3)).is_meta


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine on which no graph can be recorded")
def test_a_scan_that_cannot_be_recorded_runs_as_it_is(capsys):
    def scan(numbers):
        return (numbers + 1,)

    assert recurrence.recorded(scan, ((2,),), torch.float32, torch.device("cpu")) is scan
    assert "training will be slower" in capsys.readouterr().err


@needs_gpu
def test_the_gpu_gives_nearly_the_cpus_update_through_graphs(toy, config, capsys):
    recurrence.recorded.cache_clear()
    assert_nearly_the_same(first_update(toy, config, "cuda"), first_update(toy, config, "cpu"))
    assert recurrence.recorded.cache_info().misses == 4  # two recurrences, forward and backward
    assert "warning" not in capsys.readouterr().err


@needs_gpu
def test_a_step_never_waits_for_the_gpu(toy, config):
    learner = learner_on("cuda", toy, config)
    learner.step(range(6), range(6))  # Recording the graphs does wait.
    torch.cuda.set_sync_debug_mode("error")
    try:
        learner.step(range(6), range(6))
    finally:
        torch.cuda.set_sync_debug_mode("default")


@needs_gpu
def test_training_takes_the_gpu_when_there_is_one(toy, config):
    network, _ = toy.brief_run(config)
    assert network.prediction.weight.is_cuda
