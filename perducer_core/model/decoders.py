"""The two keyphrase decoders. Each turns predicted b-nodes [targets, width] into logits."""

import torch
from torch import Tensor, nn

from perducer_core.model.batches import CandidateBatch

VOCABULARY_WIDTH = 512  # W_f in table 11
GOLD_PHRASES_PRIOR = 10  # about how many gold phrases a summary has
HIDDEN = 32  # units of a scorer's hidden layer: few, since it may have only hundreds of summaries
CORRECTION = 0.05  # scales the hidden layer's say, so that the linear weights settle first
WHITENING_FLOOR = 0.2  # added to each variance, so that noise is not blown up
BASE_LOGIT = -2.0  # about one word in eight is kept
HALF_TRUST = 2  # the number of events, or of summaries, at which a reader's term counts for half


class VocabularyDecoder(nn.Module):
    """The paper's decoder (section 4.2): one logit for each phrase of a global vocabulary."""

    def __init__(self, width: int, vocabulary_size: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(width, VOCABULARY_WIDTH), nn.GELU())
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
    `flexibility`, from 0 to 1, scales the encoder's term, which at full strength memorizes a small data set.
    """

    def __init__(
        self, width: int, features: tuple[int, ...], sentence_dim: int, *, flexibility: float
    ) -> None:
        super().__init__()
        self.flexibility = flexibility
        general, clicks, summaries = features
        self.scales = nn.ModuleList(Whiten(size) for size in features)
        self.salience = Scorer(0, general)
        self.from_clicks = Scorer(general, clicks)
        self.from_summaries = Scorer(general, summaries)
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
        salience = self.salience(general[..., :0], general) + BASE_LOGIT
        from_clicks = self.from_clicks(general, clicks)
        from_summaries = self.from_summaries(general, summaries)
        interest = self.interest(predicted) * self.flexibility / predicted.shape[-1]
        from_encoder = (candidates.contexts @ interest[..., None])[..., 0]
        terms = [
            salience,
            events_trust * from_clicks,
            summaries_trust * from_summaries + events_trust * from_encoder,
        ]
        return torch.stack([term.float() for term in terms]).cumsum(0)


class Whiten(nn.Module):
    """Centres, scales and decorrelates features, by figures taken once from training data.

    Many features say nearly the same thing, and without this Adam needs many more steps to tell them apart.
    """

    mean: Tensor
    transform: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("transform", torch.eye(size))

    def fit(self, features: Tensor) -> None:
        """A feature that never varies in training has untrained weights, so it is silenced."""
        spread = features.std(0, correction=0)
        self.mean, scale = features.mean(0), torch.where(spread > 1e-6, 1 / spread, 0)
        standard = (features - self.mean) * scale
        variances, axes = torch.linalg.eigh(standard.T @ standard / len(features))
        self.transform = scale[:, None] * (axes * (variances + WHITENING_FLOOR).rsqrt()) @ axes.T

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) @ self.transform).clamp(-6, 6)


class Scorer(nn.Module):
    """A linear score, which little data can teach, plus a small network's correction. Both start at zero."""

    def __init__(self, context: int, features: int) -> None:
        super().__init__()
        self.linear = nn.Linear(features, 1)
        self.hidden = nn.Sequential(nn.Linear(context + features, HIDDEN), nn.ReLU())
        self.correction = nn.Linear(HIDDEN, 1, bias=False)
        for parameter in (*self.linear.parameters(), self.correction.weight):
            nn.init.zeros_(parameter)

    def forward(self, context: Tensor, features: Tensor) -> Tensor:
        """[..., context] and [..., features] to [...]. Only the correction sees the context."""
        hidden = self.hidden(torch.cat([context, features], dim=-1))
        return (self.linear(features) + CORRECTION * self.correction(hidden))[..., 0]
