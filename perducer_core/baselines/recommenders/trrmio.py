"""TrRMIo: GTP's recommender, and the control code that it gives a reader (Song et al. 2023)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from perducer_core.baselines.bart import Bart
from perducer_core.baselines.fitting import padded
from perducer_core.baselines.fold import FoldData, opened
from perducer_core.baselines.recommenders.recommender import Histories, Pool, Recommender, take
from perducer_core.baselines.recommenders.settings import Code, TrRMIoOptions
from perducer_core.core.hashing import derive_seed
from perducer_core.graph.documents import Document

# About 5,400 articles under `quick`. Any others are encoded again at each update, which needs a GPU.
_REMEMBERED_TOKENS = 2**20  # of a frozen encoder's states, in float16: 1.6 GB at BART-base's width


class TrRMIo(Recommender[TrRMIoOptions]):
    """A news vector pools BART's encoder states. If it is frozen, a linear layer learns in its place."""

    def __init__(self, fold_data: FoldData, options: TrRMIoOptions, counts: Mapping[str, int]) -> None:
        tokens = options.title_tokens + options.body_tokens
        bart = Bart(options.model, source_tokens=tokens, target_tokens=0)
        super().__init__(fold_data, options, width=bart.network.config.d_model)
        del bart.network.model.decoder
        self.bart = bart.requires_grad_(options.tune_encoder)
        self._counts, self._most = counts, max(counts.values(), default=1)
        self._remembered = lru_cache(_REMEMBERED_TOKENS // tokens)(self._frozen_states)
        width = self.width
        self.news_pool = Pool(width)
        if not options.tune_encoder:
            self.adapter = nn.Parameter(torch.zeros(width, width))
        if options.ctr_weight:
            self.ctr_head = nn.Sequential(
                nn.Linear(width, width // 2),
                nn.ReLU(),
                nn.Linear(width // 2, width // 4),
                nn.Tanh(),
                nn.Linear(width // 4, 1),  # The authors' last ReLU can start dead, and then never learns.
            )

    @property
    def identity(self) -> object:
        return [self.bart.identity, self.options.model_dump(exclude={"code", "quantile"})]

    def read(self, articles: Sequence[Document]) -> Tensor:
        texts = [self._text(each) for each in articles]
        if self.options.tune_encoder:
            return self.news_pool(*self.bart.read(texts))
        rows = [self._remembered(text) for text in texts]
        _, mask = padded([range(len(row)) for row in rows])
        return self.news_pool(pad_sequence(rows, batch_first=True).float(), mask)

    def news(self, articles: Sequence[Document]) -> Tensor:
        news = super().news(articles)
        return news if self.options.tune_encoder else news + news @ self.adapter

    def extra_loss(self, doc_ids: Sequence[str], news: Tensor) -> Tensor:
        """The squared error in predicting each article's log CTR, as a share of the highest."""
        if not self.options.ctr_weight:
            return super().extra_loss(doc_ids, news)
        targets = [math.log1p(self._counts.get(doc_id, 0)) / math.log1p(self._most) for doc_id in doc_ids]
        predicted = self.ctr_head(news).squeeze(-1).float()
        return self.options.ctr_weight * nn.functional.mse_loss(predicted, predicted.new_tensor(targets))

    def control_codes(self, histories: Histories, *, code: Code) -> Tensor:
        """The mean news vector of the `interested` articles or the whole `history`, or the `user` vector."""
        if code == "user":
            return self.user_vectors(histories)
        recent = [history[-self.options.history :] for history in histories]
        if code == "interested":
            recent = [interested(each, self._counts, quantile=self.options.quantile) for each in recent]
        return self._pooled(recent, _mean)

    def _text(self, article: Document) -> str:
        """An article without a title is known by its opening."""
        if self.options.body_tokens or not article.title:
            return f"{article.title}\n{article.body}".strip()
        return article.title

    @torch.no_grad()
    def _frozen_states(self, text: str) -> Tensor:
        """[tokens, width], the same whether or not training asks first."""
        with torch.autocast(self.bart.network.device.type, enabled=False):
            return self.bart.eval().read([text]).states[0].half()


def click_counts(fold_data: FoldData) -> Counter[str]:
    """The training readers who opened each article. The paper's "CTR" is one more than this."""
    return Counter(doc_id for trajectory in fold_data.training for doc_id in set(opened(trajectory.events)))


def interested(history: Sequence[str], counts: Mapping[str, int], *, quantile: float) -> list[str]:
    """The interested-only filter. A history's popular articles say little about their reader."""
    if not history:
        return []
    own = [counts.get(doc_id, 0) for doc_id in history]
    limit = np.quantile(own, quantile)
    return [doc_id for doc_id, count in zip(history, own, strict=True) if count <= limit]


def train_trrmio(fold_data: FoldData, options: TrRMIoOptions) -> TrRMIo:
    torch.manual_seed(derive_seed(fold_data.settings.seed, "trrmio"))
    recommender = TrRMIo(fold_data, options, click_counts(fold_data))
    notes = recommender.notes
    if options.start == "likeness" or not options.trained:
        recommender.start_as_mean()
    if not options.trained:
        notes.append("The recommender is untrained: a news vector is the mean of plain BART's states.")
    else:
        recommender.fit("trrmio")
        if not options.tune_encoder:
            notes.append("The recommender's BART encoder is frozen, and a linear layer learns in its place.")
    return recommender.freeze()


def _mean(news: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
    return Pool.mix(take(news, rows), torch.zeros_like(mask, dtype=news.dtype), mask)
