import pytest

from perducer_core.core.settings import DatasetSettings
from perducer_core.core.task import Task


@pytest.mark.parametrize(
    ("data_format", "lengths", "settings", "expected"),
    [
        ("mind", [], {}, ("headline", 10, 25)),
        ("pens", [60], {}, ("headline", 10, 25)),
        ("logs", [], {}, ("headline", 10, 32)),
        ("logs", [6, 8, 300], {}, ("headline", 8, 28)),
        ("logs", [30, 40, 90], {}, ("paragraph", 40, 92)),
        ("logs", [], {"style": "paragraph"}, ("paragraph", 50, 112)),
        ("logs", [8], {"words": 100, "max_new_tokens": 150}, ("paragraph", 100, 150)),
    ],
)
def test_own_logs_take_the_length_of_their_summaries(data_format, lengths, settings, expected):
    task = Task.of(data_format, DatasetSettings(**settings), written=["word " * n for n in lengths])
    assert (task.style, task.words, task.max_new_tokens) == expected
