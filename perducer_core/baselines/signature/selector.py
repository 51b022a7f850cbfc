"""The signature phrase selector: which of an article's phrases a history is about."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from perducer_core.baselines.fitting import Curve, batches, fit
from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.pretrained import load_config
from perducer_core.baselines.signature.phrases import load, tokenize
from perducer_core.baselines.signature.settings import SelectorOptions
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.core.pretrained import revision
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import SKIP, Event

_LENGTH = 20**0.5  # so that a dot product is 20 times the cosine, the scale that Sentence-BERT trains at
_SCALE = math.exp(0.07)  # of the dot products, as in the authors' code
# These are judgements.
_BATCH = 64
_OPENING_WORDS = 20  # that stand in for a missing title
_VALIDATE_ONE_IN = 10


class TextEncoder(nn.Module):
    """DPR's vector is its first token's. Any other model's is the mean over tokens, as in Sentence-BERT.

    Those models are trained on cosines, so their lengths mean nothing, and are made equal.
    """

    def __init__(self, model: str, *, tokens: int) -> None:
        super().__init__()
        config = load_config(model)
        if config.is_encoder_decoder:
            raise PerDucerError(f"{model} is a seq2seq model. Give the selector an encoder, such as DPR.")
        self._is_dpr = config.model_type == "dpr"
        # AutoModel takes every DPR checkpoint for a question encoder, whose weights have other names.
        for_contexts = "DPRContextEncoder" in (config.architectures or ())
        self.network, self.tokenizer = load(model, "DPRContextEncoder" if for_contexts else "AutoModel")
        if getattr(self.network, "pooler", None) is not None:
            self.network.pooler = None  # It is unused, and random where a checkpoint lacks it.
        self.width: int = (self._is_dpr and config.projection_dim) or config.hidden_size
        self.tokens = min(tokens, config.max_position_embeddings)

    def forward(self, texts: Sequence[str]) -> Tensor:
        """[texts, width]"""
        batch = tokenize(self.tokenizer, list(texts), limit=self.tokens)
        output = self.network(**batch)
        if self._is_dpr:
            return output.pooler_output
        mask = batch["attention_mask"][..., None]
        return _LENGTH * nn.functional.normalize((output.last_hidden_state * mask).sum(dim=1), dim=-1)

    @torch.no_grad()
    def vectors(self, texts: Iterable[str]) -> dict[str, Tensor]:
        """Each distinct text's [width], on the CPU."""
        ordered = sorted(set(texts), key=lambda text: (len(text), text))
        found: dict[str, Tensor] = {}
        for batch in tqdm(batches(ordered, _BATCH), desc="selecting", delay=2, leave=None):
            found.update(zip(batch, self(batch).cpu(), strict=True))
        return found

    def count_cut(self, texts: Iterable[str]) -> int:
        return sum(len(self.tokenizer.encode(text, verbose=False)) > self.tokens for text in texts)


class User(NamedTuple):
    """A reader whose one interest is known, because their history was chosen for it."""

    phrase: str
    titles: list[str]


def title_of(document: Document) -> str:
    return document.title or " ".join(document.body.split()[:_OPENING_WORDS])


def read_titles(history: Sequence[Event], documents: Mapping[str, Document]) -> list[str]:
    """One for each article that was opened, in the reader's own words if there are any.

    The newest comes first, so that a token limit drops the oldest.
    """
    opened = [event for event in history if event.action != SKIP]
    own = {event.doc_id: event.summary for event in opened if not event.surrogate and event.summary}
    articles = dict.fromkeys(event.doc_id for event in reversed(opened))
    return [own.get(doc_id) or title_of(documents[doc_id]) for doc_id in articles]


def shared_phrases(
    articles: Iterable[tuple[str, Sequence[str]]], *, min_articles: int
) -> dict[str, list[str]]:
    """From each article's (title, phrases), the titles of every phrase that enough articles have."""
    titles = defaultdict(list)
    for title, phrases in articles:
        for phrase in phrases:
            titles[phrase].append(title)
    return {phrase: each for phrase, each in sorted(titles.items()) if len(each) >= min_articles}


def synthetic_users(
    shared: Mapping[str, Sequence[str]], options: SelectorOptions, rng: np.random.Generator, *, count: int
) -> list[User]:
    """Each has a phrase, drawn by the logarithm of its number of articles, and some of their titles."""
    if not shared:
        return []
    phrases, weights = list(shared), np.log([len(titles) for titles in shared.values()])
    users = []
    for index in rng.choice(len(phrases), count, p=weights / weights.sum()):
        titles = shared[phrases[index]]
        length = min(len(titles), int(rng.integers(options.min_titles, options.max_titles + 1)))
        users.append(
            User(phrases[index], [titles[each] for each in rng.choice(len(titles), length, replace=False)])
        )
    return users


class Selector(nn.Module):
    """score(z) = max over views v of f(z) · h(v), where f encodes a phrase and h a view of the history.

    A holistic selector has one view, of all the titles together. An individual one has each title alone.
    """

    def __init__(self, options: SelectorOptions, *, holistic: bool) -> None:
        super().__init__()
        self.options, self.holistic = options, holistic
        self.phrase = TextEncoder(options.phrase_model, tokens=options.phrase_tokens)
        self.history = TextEncoder(options.history_model, tokens=options.history_tokens)
        if self.phrase.width != self.history.width:
            raise PerDucerError(
                f"{options.phrase_model} is {self.phrase.width} wide, and {options.history_model} "
                f"{self.history.width}. Give the selector two encoders of one width."
            )
        self.eval()

    def views(self, titles: Sequence[str]) -> list[str]:
        return ["; ".join(titles)] if self.holistic and titles else list(titles)

    def loss(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """Each (phrase, view) pair's view must pick its own phrase out of the batch's."""
        phrases, views = zip(*pairs, strict=True)
        h, f = self.history(views).float(), self.phrase(phrases).float()
        with torch.autocast(h.device.type, enabled=False):  # DPR's products are too large for bfloat16.
            logits = _SCALE * h @ f.T  # [views, phrases]
        return nn.functional.cross_entropy(logits, torch.arange(len(pairs), device=logits.device))

    def rank(self, offers: Sequence[Sequence[str]], histories: Sequence[Sequence[str]]) -> list[list[str]]:
        """Each query's phrases, best first, by its history's titles. With none they keep their order."""
        views = [self.views(titles) for titles in histories]
        f = self.phrase.vectors(chain.from_iterable(offers))
        h = self.history.vectors(chain.from_iterable(views))

        def ranked(phrases: Sequence[str], own: list[str]) -> list[str]:
            if not phrases or not own:
                return list(phrases)
            scores = torch.stack([f[each] for each in phrases]) @ torch.stack([h[each] for each in own]).T
            order = scores.amax(dim=1).argsort(descending=True, stable=True)  # [phrases]
            return [phrases[index] for index in order.tolist()]

        return [ranked(*each) for each in zip(offers, views, strict=True)]


def train_selector(fold_data: FoldData, selector: Selector, shared: Mapping[str, Sequence[str]]) -> Curve:
    """On synthetic users of the `shared` phrases. A tenth of the phrases only validate."""
    options = selector.options
    rng = np.random.default_rng(derive_seed(fold_data.settings.seed, "signature/users"))
    phrases = list(shared)
    shuffled = [phrases[index] for index in rng.permutation(len(phrases))]
    held_out = len(phrases) // _VALIDATE_ONE_IN

    def pairs(interests: list[str], count: int) -> list[tuple[str, str]]:
        users = synthetic_users({each: shared[each] for each in interests}, options, rng, count=count)
        found = [(user.phrase, view) for user in users for view in selector.views(user.titles)]
        # Validation takes them in this order, and one user's views would be each other's negatives.
        return [found[index] for index in rng.permutation(len(found))]

    training = pairs(shuffled[held_out:], options.users)
    validation = pairs(shuffled[:held_out], options.users // _VALIDATE_ONE_IN)
    revisions = [revision(options.phrase_model), revision(options.history_model)]
    return fit(
        fold_data,
        "signature/selector",
        selector,
        selector.loss,
        training,
        validation,
        options.training,
        depends_on=[revisions, selector.phrase.tokens, selector.history.tokens, training, validation],
    )
