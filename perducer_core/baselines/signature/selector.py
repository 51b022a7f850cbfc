"""The signature phrase selector: which of an article's phrases a history is about."""

import math
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from perducer_core.baselines.fitting import fit
from perducer_core.baselines.signature.encoder import TextEncoder
from perducer_core.baselines.signature.histories import synthetic_users
from perducer_core.baselines.signature.settings import SelectorOptions
from perducer_core.baselines.study import Study
from perducer_core.errors import PerDucerError
from perducer_core.pretrained import revision
from perducer_core.seeds import derive_seed

_SCALE = math.exp(0.07)  # of the dot products, as in the authors' code
_VALIDATE_ONE_IN = 10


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


def train_selector(
    study: Study, selector: Selector, shared: Mapping[str, Sequence[str]]
) -> list[tuple[float, float]]:
    """On synthetic users of the `shared` phrases. A tenth of the phrases only validate."""
    options = selector.options
    rng = np.random.default_rng(derive_seed(study.settings.seed, "signature/users"))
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
        study,
        "signature/selector",
        selector,
        selector.loss,
        training,
        validation,
        options.training,
        depends_on=[revisions, selector.phrase.tokens, selector.history.tokens, training, validation],
    )
