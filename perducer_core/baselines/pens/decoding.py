"""Choosing words: by sampling for the reinforcement stage, and by beam search for the summaries."""

from typing import NamedTuple

import torch
from torch import Tensor

from perducer_core.baselines.pens.network import Memory, PointerGenerator, log
from perducer_core.baselines.recommenders.vocabulary import END, START, UNKNOWN


class Rollout(NamedTuple):
    written: Tensor  # [batch, steps], filled out with END
    log_probabilities: Tensor  # [batch, steps]
    outputs: Tensor  # o_t: [batch, steps, width]


def sample(network: PointerGenerator, ids: Tensor, users: Tensor, *, max_tokens: int) -> Rollout:
    """One draw for each article and reader. Gradients flow through its log-probabilities."""
    memory, state = network.read(ids, users)
    written = torch.full_like(ids[:, :1], START)
    chosen, outputs = [], []
    for _ in range(max_tokens):
        probabilities, output, state = network.predict(memory, written[:, -1:], state)
        scores = _scores(probabilities[:, 0], written[:, 1:]).log_softmax(-1)
        word = scores.exp().multinomial(1)
        written = torch.cat([written, word], dim=1)
        chosen.append(scores.gather(1, word))
        outputs.append(output)
        if (word == END).all():
            break
    return Rollout(written[:, 1:], torch.cat(chosen, dim=1), torch.cat(outputs, dim=1))


@torch.no_grad()
def search(network: PointerGenerator, ids: Tensor, users: Tensor, *, beams: int, max_tokens: int) -> Tensor:
    """The headlines with the best mean log-probability, [batch, steps]. One beam is greedy decoding."""
    read, (hidden, cell) = network.read(ids, users)
    memory = Memory(*(each.repeat_interleave(beams, dim=0) for each in read))
    parents = torch.arange(len(ids), device=ids.device).repeat_interleave(beams)
    first_beams = beams * torch.arange(len(ids), device=ids.device)
    written = torch.full_like(memory.ids[:, :1], START)
    totals = torch.full((len(written), 1), -torch.inf, device=ids.device)
    totals[first_beams] = 0  # At first an article's beams are all alike, so only one may branch.

    for _ in range(max_tokens):
        state = hidden[:, parents], cell[:, parents]
        probabilities, _, (hidden, cell) = network.predict(memory, written[:, -1:], state)
        candidates = totals + _scores(probabilities[:, 0], written[:, 1:])  # [batch * beams, words]
        # A plain sum would favour whichever headline stops first.
        means = candidates / (written != END).sum(1, keepdim=True)
        best = means.view(len(ids), -1).topk(beams).indices
        parents = (first_beams[:, None] + best // candidates.shape[1]).flatten()
        word = (best % candidates.shape[1]).flatten()
        totals = candidates[parents, word][:, None]
        written = torch.cat([written[parents], word[:, None]], dim=1)
        if (word == END).all():
            break
    return written[first_beams, 1:]


def _scores(probabilities: Tensor, written: Tensor) -> Tensor:
    """The next word's log-probabilities, [batch, words], with minus infinity for those that cannot come next.

    A headline is not empty, says no word twice running and no pair of words twice, and once ended stays so.
    """
    scores = log(probabilities).masked_fill(probabilities == 0, -torch.inf)
    scores[:, UNKNOWN] = -torch.inf
    if not written.shape[1]:
        scores[:, END] = -torch.inf
        return scores
    last = written[:, -1:]
    followers = torch.where(written[:, :-1] == last, written[:, 1:], last)
    scores = scores.scatter(1, torch.cat([followers, last], dim=1), -torch.inf)
    only_end = torch.full_like(scores[0], -torch.inf)
    only_end[END] = 0
    return torch.where(last == END, only_end, scores)
