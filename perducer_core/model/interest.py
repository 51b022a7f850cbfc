"""How much a reader wants an article, and which of its words make it so. This is not the paper's.

One scorer serves both, so what clicks teach about articles carries over to cues. Histories and candidates
share one space: a text's *meaning* is the mean of its sentence embeddings, and its *topics* are a learnt
projection of that, of unit length.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from perducer_core.model.encoder import ACTION_COUNT, SKIP_INDEX, SUMM_GEN_INDEX

PARTS = 3  # likeness, attention and prediction
REFERENCE_ARTICLES = 256
# With the rest of this module's constants, these were chosen on the MIND sample's validation readers.
SCALE = 4.0  # from a cosine to log odds, at the start
SPECTRUM_POWER = 0.25  # Topics start as principal components, and the broad ones count for a little more.
STATE_SCALE = 0.1
_SHORTEST = 1e-3  # of a projection; a typical article has no topics


class Memory(NamedTuple):
    """A history, as it stood at each of several points in it."""

    keys: Tensor  # [batch, steps, topics]
    weights: Tensor  # [batch, steps]; 0 for a skip
    known: Tensor  # [batch, points], the number of steps before each point
    sums: Tensor  # [batch, points, 2, sentence_dim + 1]: of opened and of skipped meanings, then the count
    expected: Tensor  # [batch, points, topics], from the predicted b-node

    @classmethod
    def join(cls, memories: Sequence["Memory"]) -> "Memory":
        """Readers' latest points as one batch. Padding has no weight."""
        keys, weights, *rest = zip(*memories, strict=True)
        padded = (pad_sequence([each[0] for each in own], batch_first=True) for own in (keys, weights))
        return Memory(*padded, *map(torch.cat, rest))

    def less(self, centred: Tensor) -> "Memory":
        """With each article's meaning measured from another centre [sentence_dim]."""
        return self._replace(sums=self.sums - self.sums[..., -1:] * functional.pad(centred, (0, 1)))

    def latest(self, steps: int) -> "Memory":
        """With only the last `steps` left to attend over. It must have one point, after them all."""
        keys, weights = self.keys[:, -steps:], self.weights[:, -steps:]
        return self._replace(keys=keys, weights=weights, known=torch.full_like(self.known, keys.shape[1]))


class Steps(NamedTuple):
    """What each step adds to a memory. Each is [batch, steps, ...]."""

    centred: Tensor
    actions: Tensor
    keys: Tensor
    weights: Tensor
    predicted: Tensor


class Seen(NamedTuple):
    """What attention makes of candidates, whoever reads them. A service keeps it between requests."""

    topics: Tensor  # [..., candidates, topics]
    references: Tensor  # [REFERENCE_ARTICLES, topics]
    usual: Tensor  # [..., candidates, REFERENCE_ARTICLES], their logits for those
    baseline: Tensor  # [..., 1, candidates], the log of their mean odds for those


class Interest(nn.Module):
    """It starts as the likeness alone, and learns the weight of each of its parts."""

    typical: Tensor
    spread: Tensor
    references: Tensor

    def __init__(
        self,
        sentence_dim: int,
        topics: int,
        width: int,
        *,
        state_weight: float,
        likeness: bool,
        attention: bool,
    ) -> None:
        super().__init__()
        self._likeness, self._attends = likeness, attention
        self.register_buffer("typical", torch.zeros(sentence_dim))
        self.register_buffer("spread", torch.ones(()))
        self.register_buffer("references", torch.zeros(REFERENCE_ARTICLES, sentence_dim))
        self.projection = nn.Parameter(torch.eye(sentence_dim, topics))
        self.from_state = nn.Parameter(torch.zeros(width, topics))
        self.from_prediction = nn.Parameter(torch.zeros(width, topics))
        starts = {
            "opened_and_skipped": [1.0, -1.0],
            "attention": 0.0,
            "states": float(state_weight),
            "sharpness": 0.0,  # This and the next two are logarithms.
            "prior_steps": 0.0,
            "actions": [0.0] * ACTION_COUNT,
        }
        self.scalars = nn.ParameterDict({name: torch.tensor(value) for name, value in starts.items()})

    @torch.no_grad()
    def fit(self, typical: Tensor, opened: Tensor) -> None:
        """From a typical article's meaning, and those of a sample [articles, sentence_dim] of clicks."""
        self.typical.copy_(typical)
        self.spread.copy_((opened - typical).square().sum(1).mean().sqrt().clamp(min=1e-3))
        centred = self.centred(opened)
        self.references.copy_(centred[torch.arange(REFERENCE_ARTICLES) % len(centred)])
        variances, axes = (each.flip(-1) for each in torch.linalg.eigh((centred.T @ centred).double()))
        weights = (variances.clamp(min=0) / variances[0].clamp(min=1e-9)) ** SPECTRUM_POWER
        self.projection.copy_((axes * weights)[:, : self.projection.shape[1]])

    def centred(self, meanings: Tensor) -> Tensor:
        """[..., sentence_dim]: how each differs from a typical article, at about unit length."""
        return (meanings - self.typical) / self.spread

    def topics(self, centred: Tensor) -> Tensor:
        projected = centred @ self.projection
        return projected * projected.float().square().sum(-1, keepdim=True).clamp(min=_SHORTEST**2).rsqrt()

    def read(
        self, centred: Tensor, topics: Tensor, actions: Tensor, states: Tensor, predicted: Tensor
    ) -> Steps:
        """All are [batch, steps, ...]."""
        keys = topics + states @ (self.scalars["states"] * STATE_SCALE * self.from_state)
        weights = functional.embedding(actions, self.scalars["actions"].exp()[:, None])[..., 0]
        return Steps(centred, actions, keys, weights * (actions != SKIP_INDEX), predicted)

    def remember(self, steps: Steps, known: Tensor, before: Memory | None = None) -> Memory:
        """The points that have `known` [batch, points] of these steps before them, and all of `before`."""
        centred, actions, keys, weights, predicted = steps
        skipped = actions == SKIP_INDEX
        kinds = torch.stack([~skipped & (actions != SUMM_GEN_INDEX), skipped], 1)[:, None]
        earlier = torch.arange(actions.shape[1], device=actions.device) < known[..., None, None]
        counted = (kinds & earlier).flatten(1, 2).to(centred.dtype)  # [batch, 2 points, steps]
        sums = (counted @ functional.pad(centred, (0, 1), value=1.0)).unflatten(1, (-1, 2))
        latest = predicted.take_along_dim((known - 1).clamp(min=0)[..., None], 1) * (known > 0)[..., None]
        expected = latest @ (self.scalars["states"] * STATE_SCALE * SCALE * self.from_prediction)
        if before is None:
            return Memory(keys, weights, known, sums, expected)
        keys, weights = torch.cat([before.keys, keys], 1), torch.cat([before.weights, weights], 1)
        return Memory(keys, weights, before.known + known, before.sums + sums, expected)

    def blank(self) -> Memory:
        """That of a reader with no history, in which no article or word gains anything."""
        zeros, (sentence_dim, topics) = self.projection.new_zeros, self.projection.shape
        steps = zeros(1, 1, topics), zeros(1, 1), zeros(1, 1).long()
        return Memory(*steps, zeros(1, 1, 2, sentence_dim + 1), zeros(1, 1, topics))

    def see(self, centred: Tensor, references: Tensor | None = None) -> Seen:
        topics = self.topics(centred)
        references = self.topics(self.references) if references is None else references
        usual = (self._sharpness() * topics @ references.T).float()
        baseline = usual.logsumexp(-1).unsqueeze(-2) - math.log(REFERENCE_ARTICLES)
        return Seen(topics, references, usual, baseline)

    def forward(self, memory: Memory, centred: Tensor, seen: Seen | None = None) -> Tensor:
        """Log odds [batch, points, candidates], from candidates [batch, candidates, sentence_dim].

        Candidates that all rows share come without the first axis.
        """
        likeness = (memory.sums[..., :-1].flatten(1, 2) @ centred.mT).float().unflatten(1, (-1, 2))
        scores = (self._shares(memory) * likeness).sum(-2)
        if not self._attends:
            return scores
        weights, odds, prior = self._attend(memory, seen := seen or self.see(centred))
        attention = ((weights @ odds + prior) / (weights.sum(-1, keepdim=True) + prior)).log()
        return scores + self.scalars["attention"] * attention + memory.expected @ seen.topics.mT

    def slopes(self, memory: Memory, centred: Tensor, references: Tensor | None = None) -> Tensor:
        """[batch, PARTS, sentence_dim]: the gradient of each part of `forward`, for one point and candidate.

        It says which change in an article [batch, sentence_dim] would make the reader want it more.
        """
        likeness = (self._shares(memory) * memory.sums[..., :-1]).sum(-2)
        if not self._attends:
            return functional.pad(likeness, (0, 0, 0, PARTS - 1))
        length = (centred[:, None] @ self.projection).norm(dim=-1, keepdim=True).clamp(min=_SHORTEST)
        topics, references, usual, _ = seen = self.see(centred[:, None], references)  # [batch, 1, ...]
        weights, odds, prior = self._attend(memory, seen)
        shares = weights * odds.mT / (weights @ odds + prior)  # [batch, 1, steps]
        attended = shares @ memory.keys - shares.sum(-1, keepdim=True) * usual.softmax(-1) @ references
        parts = torch.cat([self.scalars["attention"] * self._sharpness() * attended, memory.expected], dim=1)
        turning = (parts - (parts @ topics.mT) * topics) / length  # as topics keep their unit length
        return torch.cat([likeness, turning @ self.projection.T], dim=1)

    def _shares(self, memory: Memory) -> Tensor:
        """[batch, points, 2, 1]: they turn the sums into the opened mean against the skipped mean."""
        counts = memory.sums[..., -1:] + 1  # A mean is shrunk, as if by one typical article.
        return self._likeness * SCALE * self.scalars["opened_and_skipped"][:, None] / counts

    def _attend(self, memory: Memory, seen: Seen) -> tuple[Tensor, Tensor, Tensor]:
        """How much more strongly each candidate attends to each step than to articles at large.

        Without that comparison, a candidate on a common topic would suit everyone. Gives the steps' weights
        [batch, points, steps], their odds [batch, steps, candidates], and the weight of some imagined steps
        that favour nothing.
        """
        logits = (memory.keys @ (self._sharpness() * seen.topics).mT).float() - seen.baseline
        steps = torch.arange(memory.keys.shape[1], device=logits.device)
        weights = memory.weights[:, None] * (steps < memory.known[..., None])
        return weights, logits.clamp(max=30).exp(), (2 * self.scalars["prior_steps"]).exp()

    def _sharpness(self) -> Tensor:
        return SCALE * self.scalars["sharpness"].exp()
