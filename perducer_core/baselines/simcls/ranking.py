"""What the scorer is taught: to order candidates as ROUGE does, and to put the reference above them all."""

from collections.abc import Sequence
from statistics import fmean

from torch import Tensor

from perducer_core.text.overlap import Tokens, rouge_l, rouge_n
from perducer_core.text.words import words


def quality(candidate: str, reference: str) -> float:
    """The mean of ROUGE-1, -2 and -L F1, on stems."""
    pair = Tokens(words(candidate)).stems, Tokens(words(reference)).stems
    return fmean((rouge_n(*pair, n=1), rouge_n(*pair, n=2), rouge_l(*pair)))


def best_first(candidates: Sequence[str], reference: str) -> list[str]:
    """Ties keep the summarizer's order."""
    return sorted(candidates, key=lambda candidate: -quality(candidate, reference))


def ranking_loss(candidates: Tensor, reference: Tensor, *, margin: float) -> Tensor:
    """Liu and Liu's loss, for scores: [candidates], best first, and the reference's.

    As in their code, the pairs that lie the same number of places apart are averaged, not summed.
    """
    loss = (candidates - reference).relu().mean()
    for gap in range(1, len(candidates)):
        loss = loss + (candidates[gap:] - candidates[:-gap] + margin * gap).relu().mean()
    return loss
