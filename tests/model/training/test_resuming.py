"""Killed runs and runs in two processes, against an unbroken run in one."""

import json
import os
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest
import torch

from perducer_core.model.network import Network
from perducer_core.model.training import train_network as training

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    """Some CUDA kernels sum in no fixed order."""
    monkeypatch.setattr(training, "choose_device", lambda: torch.device("cpu"))


def start(*arguments, **variables):
    root = Path(__file__).parents[3]
    variables |= {"PYTHONPATH": str(root), "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, root / "tests/toy.py", *arguments]
    return subprocess.Popen(command, env=os.environ | variables)


def resume(toy, config, checkpoint):
    """The first update that the run had to make. Its results must be those of a run with no checkpoint."""
    left = []
    network, curve = toy.brief_run(
        config, checkpoint=checkpoint, progress=lambda each: left.append(each) or each
    )
    expected, expected_curve = toy.brief_run(config)
    torch.testing.assert_close(network.state_dict(), expected.state_dict(), rtol=0, atol=0)
    assert curve == expected_curve
    return left[0].start


def interrupt(toy, config, checkpoint, *, after):
    def progress(updates):
        yield from islice(updates, after)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        toy.brief_run(config, checkpoint=checkpoint, progress=progress)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_run_killed_within_an_epoch_ends_as_an_unbroken_one(toy, tmp_path):
    assert start(tmp_path, "document", "5").wait(timeout=300) == -signal.SIGKILL
    assert resume(toy, toy.DOCUMENT, tmp_path / "document-0/checkpoint") == 5


def test_each_epoch_is_kept_and_a_finished_run_trains_no_more(toy, config, tmp_path):
    interrupt(toy, config, tmp_path / "checkpoint", after=8)
    assert resume(toy, config, tmp_path / "checkpoint") == 6
    assert resume(toy, config, tmp_path / "checkpoint") == 9


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-100], lambda data: data[:-1] + bytes([data[-1] ^ 1])],
    ids=["emptied", "cut", "one bit"],
)
def test_a_damaged_checkpoint_is_ignored_with_a_message(toy, damage, tmp_path, capsys):
    interrupt(toy, toy.DOCUMENT, path := tmp_path / "checkpoint", after=3)
    path.write_bytes(damage(path.read_bytes()))
    assert resume(toy, toy.DOCUMENT, path) == 0
    assert f"{path} is damaged" in capsys.readouterr().err


def test_training_goes_on_if_no_checkpoint_can_be_written(toy, tmp_path, capsys):
    (tmp_path / "a file").touch()
    assert resume(toy, toy.DOCUMENT, tmp_path / "a file/checkpoint") == 0
    assert "without a new checkpoint" in capsys.readouterr().err


def test_two_processes_match_one_and_only_the_first_needs_the_checkpoint(toy, tmp_path):
    interrupt(toy, toy.DOCUMENT, tmp_path / "document-0/checkpoint", after=3)
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    ranks = [start(tmp_path, "vocabulary,document", RANK=rank, GLOO_SOCKET_IFNAME=loopback) for rank in "01"]
    try:
        assert [each.wait(timeout=300) for each in ranks] == [0, 0]
    finally:
        for each in ranks:
            each.kill()
    for decoder, config in toy.CONFIGS.items():
        network, curve = toy.brief_run(config)
        first, second = (Network.load(tmp_path / f"{decoder}-{rank}").state_dict() for rank in "01")
        torch.testing.assert_close(first, second, rtol=0, atol=0)
        torch.testing.assert_close(first, network.state_dict(), rtol=0, atol=2e-5)
        shared_curve = json.loads((tmp_path / f"{decoder}-0/curve.json").read_text())
        torch.testing.assert_close(torch.tensor(shared_curve), torch.tensor(curve), rtol=1e-5, atol=0)
        assert not (tmp_path / f"{decoder}-1/checkpoint").exists()
