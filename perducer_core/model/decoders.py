"""The two keyphrase decoders: the paper's, over a global vocabulary, and ours, over an article's words."""

import torch
from torch import Tensor, nn

from perducer_core.model.batches import Candidates

VOCABULARY_WIDTH = 512  # W_f in table 11
# The others were chosen on the validation queries of the sample, PersonalSum and SQuALITY.
HIDDEN = 32  # units of a scorer's hidden layer: few, since it may have only hundreds of summaries
CORRECTION = 0.05  # scales the hidden layer's output, so that the linear weights settle first
WHITENING_FLOOR = 0.2  # added to each variance, so that noise is not blown up
BASE_LOGIT = -2.0  # about one word in eight is kept
HALF_TRUST = 2  # the number of events, or of summaries, at which a reader's term counts for half


class VocabularyDecoder(nn.Module):
    """The paper's decoder (section 4.2): one logit for each phrase of a global vocabulary."""

    def __init__(self, width: int, vocabulary_size: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(width, VOCABULARY_WIDTH), nn.GELU())
        self.score = nn.Linear(VOCABULARY_WIDTH, vocabulary_size)
        nn.init.normal_(self.project[0].weight, std=2 / width**0.5)  # type: ignore[arg-type]

    @torch.no_grad()
    def fit(self, rates: Tensor) -> None:
        """Start from the share [vocabulary] of summaries that have each phrase: the best constant answer."""
        self.score.bias.copy_(rates.logit(eps=1e-6))

    def forward(self, predicted: Tensor) -> Tensor:
        """Logits [targets, vocabulary], from predicted b-nodes [targets, width]."""
        return self.score(self.project(predicted))


class DocumentDecoder(nn.Module):
    """Scores the article's own candidates: general salience, plus terms for this reader.

    The reader's terms shrink to zero with the history, so a new reader gets the general ranking.
    """

    def __init__(self, features: tuple[int, ...], *, reader_features: bool) -> None:
        super().__init__()
        self.reader_features = reader_features
        general, clicks, summaries = features
        self.scales = nn.ModuleList(Whiten(size) for size in features)
        self.salience = Scorer(0, general)
        self.from_clicks = Scorer(general, clicks)
        self.from_summaries = Scorer(general, summaries)

    def forward(self, candidates: Candidates[Tensor], from_meaning: Tensor, from_encoder: Tensor) -> Tensor:
        """Logits [3, targets, candidates]: with no history, with its clicks and skips, and with all of it.

        All three are trained, so that each is right on its own when the rest of the history is absent.
        `from_meaning`, which needs no reader, and `from_encoder` are [targets, candidates].
        """
        general, clicks = self.scales[0](candidates.general), self.scales[1](candidates.clicks)
        events_trust, summaries_trust = (candidates.support / (candidates.support + HALF_TRUST)).T[..., None]
        salience = self.salience(general[..., :0], general) + from_meaning + BASE_LOGIT
        from_clicks = self.reader_features * self.from_clicks(general, clicks)
        from_summaries = torch.zeros_like(salience)
        if self.training or salience.is_cuda or summaries_trust.any():  # A GPU would wait for the answer.
            summaries = self.scales[2](candidates.summaries)
            from_summaries = self.reader_features * self.from_summaries(general, summaries)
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
