"""What the four recommenders share: a click's score is its news vector times its reader's user vector."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from perducer_core.baselines.recommenders.clicks import Click
from perducer_core.baselines.recommenders.settings import ClickOptions
from perducer_core.baselines.study import Study
from perducer_core.graph.documents import Document

_TOKENS_AT_ONCE = 32_768
_LENGTH = 3.0  # of a centred news vector, which gives scores a spread of about one


class Pool(nn.Module):
    """Additive attention: the sum of a_i x_i, with a = softmax(w . tanh(W x_i + b))."""

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = max(1, width // 2)
        self.score = nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False))

    def forward(self, items: Tensor, mask: Tensor) -> Tensor:
        """[batch, items, width] to [batch, width]. Padding gets no weight, and padding alone gives zeros."""
        return self.mix(items, self.score(items).squeeze(-1), mask)

    def start_as_mean(self) -> None:
        nn.init.zeros_(self.score[-1].get_parameter("weight"))

    @staticmethod
    def mix(items: Tensor, logits: Tensor, mask: Tensor) -> Tensor:
        weights = logits.masked_fill(~mask, torch.finfo(logits.dtype).min).softmax(dim=-1) * mask
        return (weights.unsqueeze(1) @ items).squeeze(1)


class ClickNetwork(nn.Module, ABC):
    """With `start: likeness` it ranks by likeness to the history at once, which few articles cannot teach.

    All texts' mean vectors are much alike. So the training articles' mean is then taken from each news
    vector, and what is left is given one length.
    """

    def __init__(self, study: Study, options: ClickOptions, *, width: int) -> None:
        super().__init__()
        self.documents, self.width = study.documents, width
        self.history, self.negatives = options.history, options.negatives
        self.articles_at_once = max(1, _TOKENS_AT_ONCE // (options.title_tokens + options.body_tokens))
        self.user_pool = Pool(width)
        stride = 1 + len(study.training_articles) // self.articles_at_once
        self._usual = study.training_articles[::stride] if options.start == "likeness" else []
        self._centre: Tensor | None = None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def train(self, mode: bool = True) -> Self:
        self._centre = None  # It follows the weights, so each spell of evaluation finds it anew.
        return super().train(mode)

    def start_as_mean(self) -> None:
        """Set the weights so that an article is its tokens' mean, and a reader their articles' mean."""
        for module in self.modules():
            if isinstance(module, Pool):
                module.start_as_mean()

    @abstractmethod
    def read(self, articles: Sequence[Document]) -> Tensor:
        """[articles, width], not yet centred."""

    def news(self, articles: Sequence[Document]) -> Tensor:
        """[articles, width]. As in batch normalization, training centres them on the batch's own mean."""
        news = self._read_in_parts(articles)
        if not self._usual:
            return news
        if not self.training and self._centre is None:
            self._centre = self.read([self.documents[doc_id] for doc_id in self._usual]).mean(dim=0)
        centre = news.mean(dim=0) if self._centre is None else self._centre
        return _LENGTH * nn.functional.normalize(news - centre, dim=-1)

    def users(self, news: Tensor, rows: Tensor, mask: Tensor) -> Tensor:
        """[batch, width], from histories given as `rows` of `news`, [batch, clicks], padded on the right."""
        # An article's logit is the same in every history, so it is computed once.
        logits = take(self.user_pool.score(news), rows).squeeze(-1)
        return self.user_pool.mix(take(news, rows), logits, mask)

    def extra_loss(self, doc_ids: Sequence[str], news: Tensor) -> Tensor:
        """Any further loss on the candidates and their vectors."""
        return news.new_zeros(())

    def loss(self, clicks: Sequence[Click]) -> Tensor:
        """Softmax cross-entropy of each click against `negatives` unclicked articles, drawn afresh."""
        draws = torch.rand(len(clicks), self.negatives).tolist()
        slates = [
            [click.opened[click.place], *(click.unclicked[int(each * len(click.unclicked))] for each in row)]
            for click, row in zip(clicks, draws, strict=True)
        ]
        scores, extra = self.scores([click.history(self.history) for click in clicks], slates)
        return -scores.log_softmax(dim=-1)[:, 0].mean() + extra

    def scores(
        self, histories: Sequence[Sequence[str]], slates: Sequence[Sequence[str]]
    ) -> tuple[Tensor, Tensor]:
        """[batch, candidates], padded on the right, and the extra loss. Each article is encoded once."""
        histories = [history[-self.history :] for history in histories]
        index = number(chain(*slates, *histories))
        news = self.news([self.documents[doc_id] for doc_id in index])
        users = self.users(news, *rows_of(histories, index, self.device))
        rows, _ = rows_of(slates, index, self.device)
        scores = (take(news, rows).float() * users.float().unsqueeze(1)).sum(dim=-1)
        candidates = list(number(chain(*slates)))
        return scores, self.extra_loss(candidates, news[: len(candidates)])

    def _read_in_parts(self, articles: Sequence[Document]) -> Tensor:
        """Where a batch has too many articles to hold their activations, the backward pass repeats them."""
        size = self.articles_at_once
        if len(articles) <= size:
            return self.read(articles)
        parts = (articles[start : start + size] for start in range(0, len(articles), size))
        # Without a tensor on the device among its arguments, it would not replay that device's dropout.
        anchor = torch.empty(0, device=self.device)
        return torch.cat(
            [checkpoint(lambda part, _: self.read(part), part, anchor, use_reentrant=False) for part in parts]
        )


def number(doc_ids: Iterable[str]) -> dict[str, int]:
    """The distinct ids, in order of first appearance."""
    return {doc_id: row for row, doc_id in enumerate(dict.fromkeys(doc_ids))}


def rows_of(
    lists: Sequence[Sequence[str]], index: Mapping[str, int], device: torch.device
) -> tuple[Tensor, Tensor]:
    return padded([[index[doc_id] for doc_id in each] for each in lists], device)


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Numbers and their mask, both [rows, longest], with zeros on the right and at least one column."""
    values = pad_sequence([torch.tensor(row or [0]) for row in rows], batch_first=True)
    mask = torch.arange(values.shape[1]) < torch.tensor([len(row) for row in rows]).unsqueeze(1)
    return values.to(device), mask.to(device)


def take(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, whose gradient is summed in the same order on every run."""
    return nn.functional.embedding(rows, table)
