"""What the four recommenders share: a click's score is its news vector times its reader's user vector."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint
from tqdm import tqdm

from perducer_core.baselines.fitting import fit, folder_digest, weights_digest
from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.recommenders.clicks import Click, any_skips, held_out_slates, training_clicks
from perducer_core.baselines.recommenders.settings import ClickOptions
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.graph.documents import Document
from perducer_core.metrics.clicks import Slate, auc, ranking_figures
from perducer_core.runtime.device import choose_device

_TOKENS_AT_ONCE = 32_768
_LENGTH = 3.0  # of a centred news vector, which gives scores a spread of about one

_HISTORIES_AT_ONCE = 256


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

    def __init__(self, fold_data: FoldData, options: ClickOptions, *, width: int) -> None:
        super().__init__()
        self.documents, self.width = fold_data.documents, width
        self.history, self.negatives = options.history, options.negatives
        self.articles_at_once = max(1, _TOKENS_AT_ONCE // (options.title_tokens + options.body_tokens))
        self.user_pool = Pool(width)
        stride = 1 + len(fold_data.training_articles) // self.articles_at_once
        self._usual = fold_data.training_articles[::stride] if options.start == "likeness" else []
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


Histories = Sequence[Sequence[str]]
"""Lists of articles, oldest first, of which the last `history` are read."""

_Item = TypeVar("_Item")


class Recommender:
    """A frozen network. Vectors are [rows, width], float32, on the CPU; an empty history gives zeros."""

    def __init__(
        self, fold_data: FoldData, network: ClickNetwork, *, identity: object, notes: Sequence[str]
    ) -> None:
        self._fold_data, self._identity, self._notes = fold_data, identity, notes
        self._network = network.to(choose_device()).eval().requires_grad_(False)
        self._known: dict[str, Tensor] = {}
        self.width = network.width

    @cached_property
    def digest(self) -> str:
        """Of all that the vectors depend on."""
        weights = weights_digest(self._network)
        return digest(folder_digest("recommenders"), self._fold_data.fingerprint, self._identity, weights)

    def news_vectors(self, texts: Sequence[str]) -> Tensor:
        """Each text is read as the title of an article with no body or category."""
        return self._encode([Document(text, "") for text in texts])

    def article_vectors(self, doc_ids: Sequence[str]) -> Tensor:
        new = sorted(set(doc_ids) - self._known.keys())
        self._known.update(
            zip(new, self._encode([self._fold_data.documents[each] for each in new]), strict=True)
        )
        return self._join([self._known[doc_id].unsqueeze(0) for doc_id in doc_ids])

    def user_vectors(self, histories: Histories) -> Tensor:
        return self._over(self._recent(histories), self._network.users)

    @cached_property
    def figures(self) -> dict[str, float]:
        """On the slates of the split that the run evaluates."""
        slates, settings = self._slates, self._fold_data.settings
        users = self.user_vectors([slate.history for slate in slates])
        self.article_vectors([doc_id for slate in slates for doc_id in slate.candidates])
        scores = [
            (self.article_vectors(slate.candidates) * user).sum(dim=1).numpy()
            for slate, user in zip(slates, users, strict=True)
        ]
        return ranking_figures(slates, scores, seed=settings.seed)

    @property
    def notes(self) -> list[str]:
        notes, split = list(self._notes), self._fold_data.settings.evaluate_on
        if not self._slates:
            notes.append(f"The recommender has no AUC: no {split} impression has both a click and a skip.")
        elif not self._fold_data.slates.filter(split=split, outcome="unopened").is_empty():
            notes.append(
                "The recommender's AUC sets clicks against unopened articles, since none was skipped."
            )
        return notes

    @cached_property
    def _slates(self) -> list[Slate]:
        return held_out_slates(self._fold_data, self._fold_data.settings.evaluate_on)

    def _recent(self, histories: Histories) -> Histories:
        return [history[-self._network.history :] for history in histories]

    def _over(self, histories: Histories, pool: Callable[[Tensor, Tensor, Tensor], Tensor]) -> Tensor:
        """Apply `pool(news, rows, mask)`, which takes what `ClickNetwork.users` does."""
        self.article_vectors(list(number(chain(*histories))))
        device, parts = self._network.device, []
        for part in _batches(histories, _HISTORIES_AT_ONCE):
            index = number(chain(*part))
            news = self.article_vectors(list(index)) if index else torch.zeros(1, self.width)
            parts.append(pool(news.to(device), *rows_of(part, index, device)))
        return self._join(parts)

    def _encode(self, articles: Sequence[Document]) -> Tensor:
        batches = list(_batches(articles, self._network.articles_at_once))
        shown = tqdm(batches, desc="news vectors", unit="batch", delay=2, mininterval=2, leave=None)
        return self._join([self._network.news(batch).cpu() for batch in shown])

    def _join(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat([torch.zeros(0, self.width), *(part.float().cpu() for part in parts)])


def train(
    fold_data: FoldData, name: str, network: ClickNetwork, options: ClickOptions, *, depends_on: object
) -> list[str]:
    """Keep the epoch with the best AUC on the validation slates. Returns notes."""
    clicks, train_config = training_clicks(fold_data), options.training
    if not clicks:
        raise PerDucerError(
            f"{name} cannot be trained on this data set: it needs a reader who opened two training articles "
            "and passed over another. Remove this rival from `rivals`."
        )
    tested = fold_data.held_out - {query.doc_id for query in fold_data.validation}
    slates: Sequence[Any] = [  # `fit` is typed for one kind of example.
        slate._replace(history=[doc_id for doc_id in slate.history if doc_id not in tested])
        for slate in held_out_slates(fold_data, "validation")
    ]
    fit(
        fold_data,
        f"recommenders/{name}",
        network,
        network.loss,
        clicks,
        slates,
        train_config,
        depends_on=[depends_on, [(*slate[:3], slate.clicked.tolist()) for slate in slates]],
        validation_loss=partial(_misordered, network),
    )
    notes = []
    if options.body_tokens:
        notes.append(f"The recommender reads {options.body_tokens} tokens of the body after the title.")
    if options.start == "likeness":
        notes.append("The recommender starts from likeness to the history, not from random weights.")
    if slates and fold_data.settings.evaluate_on == "validation":
        notes.append("The recommender's AUC is flattered: the same impressions chose its epoch.")
    if not any_skips(fold_data):
        notes.append("The log has no skips, so the recommender learns from articles that were not opened.")
    if train_config.max_examples and len(clicks) > train_config.max_examples:
        notes.append(
            f"The recommender is trained on {train_config.max_examples} of the {len(clicks)} clicks."
        )
    return notes


def _misordered(network: ClickNetwork, slates: Sequence[Slate]) -> Tensor:
    """One minus the mean AUC."""
    scores, _ = network.scores([each.history for each in slates], [each.candidates for each in slates])
    rows = zip(scores.cpu().numpy(), slates, strict=True)
    return torch.tensor(1 - np.mean([auc(row[: len(each.clicked)], each.clicked) for row, each in rows]))


def _batches(items: Sequence[_Item], size: int) -> Iterator[Sequence[_Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
