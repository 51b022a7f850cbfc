"""The two keyphrase decoders. Each turns predicted b-nodes [targets, width] into logits."""

import torch
from torch import Tensor, nn

from perducer_core.model.batches import CandidateBatch

VOCABULARY_WIDTH = 512  # W_f in table 11
GOLD_PHRASES_PRIOR = 10
HIDDEN = 32
HALF_TRUST = 2  # the number of events, or of summaries, at which a reader's term counts for half


class VocabularyDecoder(nn.Module):
    """The paper's decoder (section 4.2): one logit for each phrase of a global vocabulary."""

    def __init__(self, width: int, vocabulary_size: int, *, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(width, VOCABULARY_WIDTH), nn.GELU(), nn.Dropout(dropout))
        self.score = nn.Linear(VOCABULARY_WIDTH, vocabulary_size)
        # Starting at the base rate spares the first epochs the job of learning that most phrases are absent.
        base_rate = torch.tensor(GOLD_PHRASES_PRIOR / vocabulary_size)
        nn.init.constant_(self.score.bias, base_rate.logit(eps=1e-6).clamp(max=0).item())

    def forward(self, predicted: Tensor) -> Tensor:
        """Logits [targets, vocabulary]."""
        return self.score(self.project(predicted))


class DocumentDecoder(nn.Module):
    """Scores the article's own candidates: general salience, plus terms for this reader.

    The reader's terms shrink to zero with the history, so a new reader gets the general ranking.
    """

    def __init__(self, width: int, features: tuple[int, ...], sentence_dim: int, *, dropout: float) -> None:
        super().__init__()
        general, clicks, summaries = features
        self.scales = nn.ModuleList(Standardize(size) for size in features)
        self.salience = _scorer(general, dropout)
        self.from_clicks = _scorer(general + clicks, dropout)
        self.from_summaries = _scorer(general + summaries, dropout)
        self.interest = nn.Linear(width, sentence_dim, bias=False)
        nn.init.zeros_(self.interest.weight)

    def forward(self, predicted: Tensor, candidates: CandidateBatch) -> Tensor:
        """Logits [3, targets, candidates]: with no history, with its clicks and skips, and with all of it.

        All three are trained, so that each is right on its own when the rest of the history is absent.
        """
        general, clicks, summaries = (
            scale(each) for scale, each in zip(self.scales, candidates, strict=False)
        )
        events_trust, summaries_trust = (candidates.support / (candidates.support + HALF_TRUST)).T[..., None]
        salience = self.salience(general)[..., 0]
        from_clicks = self.from_clicks(torch.cat([general, clicks], dim=-1))[..., 0]
        from_summaries = self.from_summaries(torch.cat([general, summaries], dim=-1))[..., 0]
        from_encoder = (candidates.contexts @ self.interest(predicted)[..., None])[..., 0]
        terms = [
            salience,
            events_trust * from_clicks,
            summaries_trust * from_summaries + events_trust * from_encoder,
        ]
        return torch.stack([term.float() for term in terms]).cumsum(0)


class Standardize(nn.Module):
    """Gives each feature zero mean and unit variance, by figures taken once from training data."""

    mean: Tensor
    spread: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def fit(self, features: Tensor) -> None:
        """A feature that never varies in training has untrained weights, so it is silenced."""
        spread = features.std(0, correction=0)
        self.mean, self.spread = features.mean(0), torch.where(spread > 1e-6, spread, torch.inf)

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) / self.spread).clamp(-6, 6)


def _scorer(features: int, dropout: float) -> nn.Module:
    output = nn.Linear(HIDDEN, 1)
    nn.init.zeros_(output.weight)
    return nn.Sequential(nn.Linear(features, HIDDEN), nn.GELU(), nn.Dropout(dropout), output)
