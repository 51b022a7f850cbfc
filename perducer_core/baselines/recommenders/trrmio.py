"""TrRMIo: GTP's recommender, and the control code that it gives a reader (Song et al. 2023)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from perducer_core.baselines.bart import Bart
from perducer_core.baselines.recommenders.clicks import opened
from perducer_core.baselines.recommenders.network import ClickNetwork, Pool, take
from perducer_core.baselines.recommenders.recommender import Histories, Recommender, train
from perducer_core.baselines.recommenders.settings import Code, TrRMIoOptions
from perducer_core.baselines.study import Study
from perducer_core.graph.documents import Document
from perducer_core.seeds import derive_seed


class TitleNetwork(ClickNetwork):
    def __init__(self, study: Study, options: TrRMIoOptions, counts: Mapping[str, int]) -> None:
        bart = Bart(options.model, source_tokens=options.title_tokens + options.body_tokens, target_tokens=2)
        super().__init__(study.documents, options, width=bart.network.config.d_model)
        self.bart, self._options = bart.requires_grad_(False), options
        self.news_pool = Pool(self.width)
        self._states = {}

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.bart.eval()
        return self

    def news(self, articles: Sequence[Document]) -> Tensor:
        for each in articles:
            if each not in self._states:
                self._states[each] = self.bart.read([f"{each.title}\n{each.body}"]).states[0]
        rows = [self._states[each] for each in articles]
        states = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        return self.news_pool(states, states.any(dim=-1))


class TrRMIo(Recommender):
    def __init__(
        self,
        study: Study,
        network: TitleNetwork,
        options: TrRMIoOptions,
        counts: Counter[str],
        *,
        notes: Sequence[str],
    ) -> None:
        super().__init__(study, network, identity=[network.bart.identity, options.model_dump()], notes=notes)
        self._options, self._counts = options, counts

    def control_codes(self, histories: Histories, *, code: Code | None = None) -> Tensor:
        """The mean news vector of the `interested` articles or of the whole `history`, or the `user` vector."""
        code = code or self._options.code
        if code == "user":
            return self.user_vectors(histories)
        recent = self._recent(histories)
        if code == "interested":
            recent = [interested(each, self._counts, quantile=self._options.quantile) for each in recent]
        return self._over(recent, _mean)


def click_counts(study: Study) -> Counter[str]:
    """The training readers who opened each article. The paper's "CTR" is one more than this."""
    return Counter(doc_id for trajectory in study.training for doc_id in set(opened(trajectory.events)))


def interested(history: Sequence[str], counts: Mapping[str, int], *, quantile: float) -> list[str]:
    """The interested-only filter: drop the history's popular articles, which say little about their reader."""
    if not history:
        return []
    own = [counts.get(doc_id, 0) for doc_id in history]
    limit = np.quantile(own, quantile)
    return [doc_id for doc_id, count in zip(history, own, strict=True) if count <= limit]


def train_trrmio(study: Study, options: TrRMIoOptions) -> TrRMIo:
    torch.manual_seed(derive_seed(study.settings.seed, "trrmio"))
    counts = click_counts(study)
    network = TitleNetwork(study, options, counts)
    notes = []
    if options.trained:
        identity = [network.bart.identity, options.model_dump(exclude={"code", "quantile"})]
        notes = train(study, "trrmio", network, options.training, depends_on=identity)
    return TrRMIo(study, network, options, counts, notes=notes)


def _mean(news: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
    return Pool.mix(take(news, rows), torch.zeros_like(mask, dtype=news.dtype), mask)
