import pytest
import torch

from perducer_core.summarizers.sampling import RowSampler


def draw(seeds, *, temperature=1.0, top_p=1.0):
    logits = torch.tensor([0.1, 0.6, 0.0, 0.3]).log().repeat(len(seeds), 1)
    return RowSampler(seeds, temperature=temperature, top_p=top_p)(None, logits).argmax(-1)


@pytest.mark.parametrize(
    ("temperature", "top_p", "expected"),
    [
        (1.0, 1.0, [0.1, 0.6, 0, 0.3]),
        (1.0, 0.8, [0, 2 / 3, 0, 1 / 3]),
        (0.5, 1.0, [1 / 46, 36 / 46, 0, 9 / 46]),  # the squares, normalized
    ],
)
def test_frequencies_match_probabilities_worked_by_hand(temperature, top_p, expected):
    shares = draw(range(5000), temperature=temperature, top_p=top_p).bincount(minlength=4) / 5000
    assert shares.tolist() == pytest.approx(expected, abs=0.02)
    assert shares[2] == 0


def test_a_rows_draw_follows_its_seed_and_not_its_place():
    assert draw(range(50)).tolist() == [draw([seed]).item() for seed in range(50)]
