"""What the four recommenders share: a click's score is its news vector times its reader's user vector."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Generic, Self, TypeVar

import polars as pl
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from tqdm import tqdm

from perducer_core.baselines.fitting import batches, fit, method_digest, padded, weights_digest
from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.recommenders.clicks import Click, any_skips, histories_before, training_clicks
from perducer_core.baselines.recommenders.settings import ClickOptions
from perducer_core.core.device import choose_device
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.evaluation.metrics.clicks import click_figures, ranking_figures, reader_aucs
from perducer_core.graph.documents import Document
from perducer_core.graph.splits import is_among

_TOKENS_AT_ONCE, _HISTORIES_AT_ONCE, _SCORES_AT_ONCE = 32_768, 256, 16_384  # to bound memory
_LENGTH = 3.0  # of a centred news vector, which gives scores a spread of about one
_VALIDATION_READERS = 2000  # scored after each epoch; a judgement

_Options = TypeVar("_Options", bound=ClickOptions)

Histories = Sequence[Sequence[str]]
"""Lists of articles, oldest first, of which the last `history` are read."""


class Pool(nn.Module):
    """Additive attention: the sum of a_i x_i, with a = softmax(w . tanh(W x_i + b))."""

    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = max(1, width // 2)
        self.score = nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, 1, bias=False))

    def forward(self, items: Tensor, mask: Tensor) -> Tensor:
        """[batch, items, width] to [batch, width]. Padding gets no weight, and padding alone gives zeros."""
        return self.mix(items, self.score(items).squeeze(-1), mask)

    @staticmethod
    def mix(items: Tensor, logits: Tensor, mask: Tensor) -> Tensor:
        weights = logits.masked_fill(~mask, torch.finfo(logits.dtype).min).softmax(dim=-1) * mask
        return (weights.unsqueeze(1) @ items).squeeze(1)


class Recommender(nn.Module, Generic[_Options], ABC):
    """With `start: likeness` it ranks by likeness to the history at once, which few articles cannot teach.

    All texts' mean vectors are much alike. So the training articles' mean is then taken from each news
    vector, and what is left is given one length.

    The `_vectors` methods are for eval mode. They give [rows, width] in float32 on the CPU.
    """

    def __init__(self, fold_data: FoldData, options: _Options, *, width: int) -> None:
        super().__init__()
        self.fold_data, self.options, self.width = fold_data, options, width
        self.articles_at_once = max(1, _TOKENS_AT_ONCE // (options.title_tokens + options.body_tokens))
        self.user_pool = Pool(width)
        self.notes: list[str] = []
        stride = 1 + len(fold_data.training_articles) // self.articles_at_once
        self._usual = fold_data.training_articles[::stride] if options.start == "likeness" else []
        self._centre: Tensor | None = None
        self._known: dict[str, Tensor] = {}

    @abstractmethod
    def read(self, articles: Sequence[Document]) -> Tensor:
        """[articles, width], not yet centred."""

    @property
    @abstractmethod
    def identity(self) -> object:
        """What shapes the loss and the vectors, besides the fold and the weights."""

    @property
    def digest(self) -> str:
        """Of all that the vectors depend on."""
        code = method_digest("recommenders")
        return digest(code, self.fold_data.fingerprint, self.identity, weights_digest(self))

    def train(self, mode: bool = True) -> Self:
        self._centre, self._known = None, {}  # They follow the weights, so each evaluation finds them anew.
        return super().train(mode)

    def freeze(self) -> Self:
        return self.to(choose_device()).eval().requires_grad_(False)

    def start_as_mean(self) -> None:
        """Set the weights so that an article is its tokens' mean, and a reader their articles' mean."""
        for module in self.modules():
            if isinstance(module, Pool):
                nn.init.zeros_(module.score[-1].get_parameter("weight"))

    def news(self, articles: Sequence[Document]) -> Tensor:
        """[articles, width]. As in batch normalization, training centres them on the batch's own mean."""
        news = self._read_in_parts(articles)
        if not self._usual:
            return news
        if not self.training and self._centre is None:
            self._centre = self.read(self._articles(self._usual)).mean(dim=0)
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
        draws = torch.rand(len(clicks), self.options.negatives).tolist()
        offers = [
            [click.opened[click.place], *(click.unclicked[int(each * len(click.unclicked))] for each in row)]
            for click, row in zip(clicks, draws, strict=True)
        ]
        histories = [click.history(self.options.history) for click in clicks]
        index, candidates = _number(chain(*offers, *histories)), list(_number(chain(*offers)))
        news = self.news(self._articles(index))  # Each article is encoded once.
        users = self.users(news, *_rows(histories, index))
        scores = (take(news, _rows(offers, index)[0]).float() * users.float().unsqueeze(1)).sum(dim=-1)
        extra = self.extra_loss(candidates, news[: len(candidates)])
        return -scores.log_softmax(dim=-1)[:, 0].mean() + extra

    def fit(self, name: str) -> None:
        """Keep the epoch with the best `auc` on the validation articles."""
        fold_data, config = self.fold_data, self.options.training
        if not (clicks := training_clicks(fold_data)):
            raise PerDucerError(
                f"{name} cannot be trained on this data set: it needs a reader who opened two training "
                "articles and passed over another. Remove this rival from `rivals`."
            )
        held_out = fold_data.slates.filter(split="validation")
        compared = held_out.filter(outcome="unopened")["user_id"].unique()
        readers = sorted(compared, key=digest)[:_VALIDATION_READERS]
        held_out = held_out.filter(is_among("user_id", readers))
        tested = fold_data.held_out - {query.doc_id for query in fold_data.validation}
        histories = histories_before(fold_data, held_out, without=tested)

        def misordered(user_ids: Sequence[str]) -> Tensor:
            scores = self.click_scores(held_out.filter(is_among("user_id", user_ids)), histories)
            return 1 - reader_aucs(scores, against="unopened")["own"].to_torch().mean()

        fit(
            fold_data,
            f"recommenders/{name}",
            self,
            self.loss,
            clicks,
            readers,
            config,
            depends_on=[self.identity, held_out.rows(), histories],
            validation_loss=misordered,
        )
        self.notes += self._on_training(clicks=len(clicks), validated=bool(readers))

    def evaluate(self) -> tuple[dict[str, float], list[str]]:
        """Its figures on the split that the run evaluates, and all its notes."""
        settings = self.fold_data.settings
        held_out = self.fold_data.slates.filter(split=settings.evaluate_on)
        if held_out.is_empty():
            return {}, [*self.notes, "The recommender has no AUC, since no click is held out for it."]
        scores = self.click_scores(held_out, histories_before(self.fold_data, held_out))
        figures, notes = click_figures(scores, seed=settings.seed)
        return figures and figures | ranking_figures(scores), [*self.notes, *notes]

    def click_scores(self, held_out: pl.DataFrame, histories: Mapping[str, Sequence[str]]) -> pl.DataFrame:
        """The rows of a SLATES table, with each one's score as `own`."""
        readers, articles = _number(held_out["user_id"]), _number(held_out["doc_id"])
        users = self.user_vectors([histories[user_id] for user_id in readers])
        news = self.article_vectors(list(articles))
        places = held_out.select(
            pl.col("user_id").replace_strict(readers), pl.col("doc_id").replace_strict(articles)
        )
        scores = [
            (users[part[:, 0]] * news[part[:, 1]]).sum(dim=1)
            for part in places.to_torch().split(_SCORES_AT_ONCE)
        ]
        return held_out.with_columns(own=pl.Series(torch.cat(scores).numpy()))

    def news_vectors(self, texts: Sequence[str]) -> Tensor:
        """Each text is read as the title of an article with no body or category."""
        return self._encode([Document(text, "") for text in texts])

    def article_vectors(self, doc_ids: Sequence[str]) -> Tensor:
        new = sorted(set(doc_ids) - self._known.keys())
        self._known.update(zip(new, self._encode(self._articles(new)), strict=True))
        return self._join(self._known[doc_id].unsqueeze(0) for doc_id in doc_ids)

    def user_vectors(self, histories: Histories) -> Tensor:
        """An empty history gives zeros."""
        return self._pooled([history[-self.options.history :] for history in histories], self.users)

    def _on_training(self, *, clicks: int, validated: bool) -> Iterator[str]:
        if tokens := self.options.body_tokens:
            yield f"The recommender reads {tokens} tokens of the body after the title."
        if self.options.start == "likeness":
            yield "The recommender starts from likeness to the history, not from random weights."
        if validated and self.fold_data.settings.evaluate_on == "validation":
            yield "The recommender's AUC is flattered: the same clicks chose its epoch."
        if not any_skips(self.fold_data):
            yield "The log has no skips, so the recommender learns from articles that were not opened."
        if (most := self.options.training.max_examples) and most < clicks:
            yield f"The recommender is trained on {most} of the {clicks} clicks."

    def _pooled(self, histories: Histories, pool: Callable[[Tensor, Tensor, Tensor], Tensor]) -> Tensor:
        """Apply `pool(news, rows, mask)`, which takes what `users` does."""
        self.article_vectors(list(_number(chain(*histories))))  # so that they are encoded in full batches
        parts = []
        for part in batches(histories, _HISTORIES_AT_ONCE):
            index = _number(chain(*part))
            news = self.article_vectors(list(index)) if index else torch.zeros(1, self.width)
            parts.append(pool(news.to(choose_device()), *_rows(part, index)))
        return self._join(parts)

    def _articles(self, doc_ids: Iterable[str]) -> list[Document]:
        return [self.fold_data.documents[doc_id] for doc_id in doc_ids]

    def _read_in_parts(self, articles: Sequence[Document]) -> Tensor:
        """Where a batch has too many articles to hold their activations, the backward pass repeats them."""
        if len(parts := batches(articles, self.articles_at_once)) == 1:
            return self.read(articles)
        # Without a tensor on the device among its arguments, it would not replay that device's dropout.
        anchor = torch.empty(0, device=choose_device())
        return torch.cat(
            [checkpoint(lambda part, _: self.read(part), part, anchor, use_reentrant=False) for part in parts]
        )

    def _encode(self, articles: Sequence[Document]) -> Tensor:
        parts = batches(articles, self.articles_at_once)
        return self._join(
            map(self.news, tqdm(parts, desc="news vectors", delay=2, mininterval=2, leave=None))
        )

    def _join(self, parts: Iterable[Tensor]) -> Tensor:
        return torch.cat([torch.zeros(0, self.width), *(part.float().cpu() for part in parts)])


def take(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, whose gradient is summed in the same order on every run."""
    return nn.functional.embedding(rows, table)


def _number(ids: Iterable[str]) -> dict[str, int]:
    """The distinct ids, in order of first appearance."""
    return {each: row for row, each in enumerate(dict.fromkeys(ids))}


def _rows(lists: Histories, index: Mapping[str, int]) -> tuple[Tensor, Tensor]:
    return padded([[index[doc_id] for doc_id in each] for each in lists])
