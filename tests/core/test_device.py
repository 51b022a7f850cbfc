import logging

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core import device
from perducer_core.core.errors import plain_errors


@given(st.lists(st.integers(0, 50), max_size=30))
def test_batches_hold_each_text_once_and_fit_their_budget(lengths):
    batches = list(device.like_lengths(lengths, 40))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 40 for batch in batches)


def test_the_device_is_named_and_torch_gets_the_cores_only_when_a_command_says_so(caplog):
    before = torch.get_num_threads()
    device.announce.cache_clear()
    with caplog.at_level(logging.INFO, "perducer"):
        device.choose_device()
    assert "Device: " in caplog.text and torch.get_num_threads() == before
    try:
        device.use_cores(lambda: 2)
        device.choose_device()
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_a_gpu_without_memory_gets_a_message():
    with pytest.raises(SystemExit, match="ran out of memory"), plain_errors():
        raise torch.OutOfMemoryError
