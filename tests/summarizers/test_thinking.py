import pytest

from perducer_core.summarizers.cleaning import without_thinking


@pytest.mark.parametrize(
    ("text", "cut_off", "reasoning", "answer"),
    [
        ("<think>\nHm.\n</think>\n\nFerry stops", False, True, "Ferry stops"),
        ("<think>Hm.</think>Ferry <think>Or?</think>stops", False, False, "Ferry stops"),
        ("[THINK]Hm.[/THINK]Ferry stops", False, True, "Ferry stops"),
        ("Hm.\n</think>\nFerry stops", False, False, "Ferry stops"),
        ("Hm.</think>Ferry st", True, True, "Ferry st"),
        ("<think>Hm, the", True, False, ""),
        ("<think>Hm.", False, True, ""),
        ("Hm, the", True, True, ""),
        ("Ferry st", True, False, "Ferry st"),
        ("I think the ferry stops", False, True, "I think the ferry stops"),
    ],
)
def test_only_the_answer_is_left(text, cut_off, reasoning, answer):
    assert without_thinking(text, cut_off=cut_off, reasoning=reasoning) == answer
