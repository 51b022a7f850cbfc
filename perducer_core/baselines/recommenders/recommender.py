"""Training a recommender, and using it once it is frozen."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from perducer_core.baselines.fitting import fit, folder_digest, weights_digest
from perducer_core.baselines.recommenders.clicks import Slate, any_skips, held_out_slates, training_clicks
from perducer_core.baselines.recommenders.network import ClickNetwork, number, rows_of
from perducer_core.baselines.recommenders.ranking import auc, ranking_figures
from perducer_core.baselines.recommenders.settings import ClickOptions
from perducer_core.baselines.study import Study
from perducer_core.device import choose_device
from perducer_core.errors import PerDucerError
from perducer_core.graph.documents import Document
from perducer_core.seeds import digest

Histories = Sequence[Sequence[str]]
"""Lists of articles, oldest first, of which the last `history` are read."""

_Item = TypeVar("_Item")
_HISTORIES_AT_ONCE = 256


class Recommender:
    """A frozen network. Vectors are [rows, width], float32, on the CPU; an empty history gives zeros."""

    def __init__(
        self, study: Study, network: ClickNetwork, *, identity: object, notes: Sequence[str]
    ) -> None:
        self._study, self._identity, self._notes = study, identity, notes
        self._network = network.to(choose_device()).eval().requires_grad_(False)
        self._known: dict[str, Tensor] = {}
        self.width = network.width

    @cached_property
    def digest(self) -> str:
        """Of all that the vectors depend on."""
        weights = weights_digest(self._network)
        return digest(folder_digest("recommenders"), self._study.fingerprint, self._identity, weights)

    def news_vectors(self, texts: Sequence[str]) -> Tensor:
        """Each text is read as the title of an article with no body or category."""
        return self._encode([Document(text, "") for text in texts])

    def article_vectors(self, doc_ids: Sequence[str]) -> Tensor:
        new = sorted(set(doc_ids) - self._known.keys())
        self._known.update(zip(new, self._encode([self._study.documents[each] for each in new]), strict=True))
        return self._join([self._known[doc_id].unsqueeze(0) for doc_id in doc_ids])

    def user_vectors(self, histories: Histories) -> Tensor:
        return self._over(self._recent(histories), self._network.users)

    @cached_property
    def figures(self) -> dict[str, float]:
        """On the slates of the split that the run evaluates."""
        slates, settings = self._slates, self._study.settings
        users = self.user_vectors([slate.history for slate in slates])
        self.article_vectors([doc_id for slate in slates for doc_id in slate.candidates])
        scores = [
            (self.article_vectors(slate.candidates) * user).sum(dim=1).numpy()
            for slate, user in zip(slates, users, strict=True)
        ]
        return ranking_figures(slates, scores, seed=settings.seed)

    @property
    def notes(self) -> list[str]:
        notes, split = list(self._notes), self._study.settings.evaluate_on
        if not self._slates:
            notes.append(f"The recommender has no AUC: no {split} impression has both a click and a skip.")
        elif not self._study.slates.filter(split=split, outcome="unopened").is_empty():
            notes.append(
                "The recommender's AUC sets clicks against unopened articles, since none was skipped."
            )
        return notes

    @cached_property
    def _slates(self) -> list[Slate]:
        return held_out_slates(self._study, self._study.settings.evaluate_on)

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
    study: Study, name: str, network: ClickNetwork, options: ClickOptions, *, depends_on: object
) -> list[str]:
    """Keep the epoch with the best AUC on the validation slates. Returns notes."""
    clicks, regime = training_clicks(study), options.training
    if not clicks:
        raise PerDucerError(
            f"{name} cannot be trained on this data set: it needs a reader who opened two training articles "
            "and passed over another. Remove this rival from `rivals`."
        )
    tested = study.held_out - {query.doc_id for query in study.validation}
    slates: Sequence[Any] = [  # `fit` is typed for one kind of example.
        slate._replace(history=[doc_id for doc_id in slate.history if doc_id not in tested])
        for slate in held_out_slates(study, "validation")
    ]
    fit(
        study,
        f"recommenders/{name}",
        network,
        network.loss,
        clicks,
        slates,
        regime,
        depends_on=[depends_on, [(*slate[:3], slate.clicked.tolist()) for slate in slates]],
        validation_loss=partial(_misordered, network),
    )
    notes = []
    if options.body_tokens:
        notes.append(f"The recommender reads {options.body_tokens} tokens of the body after the title.")
    if options.start == "likeness":
        notes.append("The recommender starts from likeness to the history, not from random weights.")
    if slates and study.settings.evaluate_on == "validation":
        notes.append("The recommender's AUC is flattered: the same impressions chose its epoch.")
    if not any_skips(study):
        notes.append("The log has no skips, so the recommender learns from articles that were not opened.")
    if regime.max_examples and len(clicks) > regime.max_examples:
        notes.append(f"The recommender is trained on {regime.max_examples} of the {len(clicks)} clicks.")
    return notes


def _misordered(network: ClickNetwork, slates: Sequence[Slate]) -> Tensor:
    """One minus the mean AUC."""
    scores, _ = network.scores([each.history for each in slates], [each.candidates for each in slates])
    rows = zip(scores.cpu().numpy(), slates, strict=True)
    return torch.tensor(1 - np.mean([auc(row[: len(each.clicked)], each.clicked) for row, each in rows]))


def _batches(items: Sequence[_Item], size: int) -> Iterator[Sequence[_Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
