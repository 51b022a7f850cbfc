"""SimCLS (Liu and Liu, 2021): a frozen summarizer proposes candidates, and a trained scorer picks one.

The scorer learns without readers or cues, so every source of cues shares it. Both parts read the theme
sentences before the article, as they would read any text.
"""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from perducer_core.baselines.fitting import fit, folder_digest, weights_digest
from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.options import read_options, size_of
from perducer_core.baselines.simcls.model import Scorer, best_first, ranking_loss
from perducer_core.baselines.simcls.settings import PRESETS, Options
from perducer_core.core.cache import Cache
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.settings import FrozenEntry
from perducer_core.runtime.pretrained import revision
from perducer_core.summarizers.backends.vanilla import Proposal, VanillaSummarizer
from perducer_core.summarizers.base import Reply, Request
from perducer_core.summarizers.load import decoding_of
from perducer_core.summarizers.systems import Rankings, cued_requests

_CHOICES_PER_CHUNK = 16

Propose = Callable[[Sequence[Request]], list[Proposal]]


class Example(NamedTuple):
    source: str
    reference: str
    candidates: list[str]  # best first


def run(fold_data: FoldData, entry: FrozenEntry, rankings: Rankings) -> Predictions:
    settings = fold_data.settings
    options = read_options(Options, entry, PRESETS[size_of(entry, settings)])
    summarizer = _summarizer(fold_data, entry)
    propose = partial(summarizer.candidates, count=options.candidates, diversity=options.diversity)
    scorer = Scorer(options.scorer, trained_layers=options.trained_layers)
    trained_on = _train(scorer, fold_data, propose, options)

    requests = cued_requests(fold_data.documents, fold_data.queries, rankings, k=settings.k)
    proposals = propose(requests)
    ids = [query.query_id for query in fold_data.queries]
    part = "all its layers" if options.trained_layers is None else f"its top {len(scorer.upper)} layers"
    return Predictions(
        dict(zip(ids, _choose(scorer, proposals, model=options.scorer), strict=True)),
        cues={query_id: request.cues for query_id, request in zip(ids, requests, strict=True)},
        notes=[
            f"SimCLS picks one of up to {options.candidates} candidates from {summarizer.model}. Its "
            f"scorer is {options.scorer} with {part} trained on {trained_on} summaries of this data set, "
            "and not the published weights.",
            *summarizer.notes(proposals),
        ],
    )


def _summarizer(fold_data: FoldData, entry: FrozenEntry) -> VanillaSummarizer:
    chosen = fold_data.settings.summarizer_of(entry)
    if chosen.backend != "vanilla":
        raise PerDucerError(
            f"params.yaml: {entry.key}.summarizer has the {chosen.backend} backend, and SimCLS needs a "
            "vanilla one. Name an entry of `summarizers` with `backend: vanilla`, such as bart_cnn."
        )
    return VanillaSummarizer(chosen, decoding_of(fold_data.settings, fold_data.task))


def _train(scorer: Scorer, fold_data: FoldData, propose: Propose, options: Options) -> int:
    """Returns the number of training examples."""
    train_config = options.training
    training = _examples(fold_data, fold_data.general_targets(), propose, most=train_config.max_examples)
    validation = _examples(
        fold_data, fold_data.general_targets(validation=True), propose, most=train_config.max_validation
    )

    def loss(examples: Sequence[Example]) -> Tensor:
        scores = (scorer(each.source, [each.reference, *each.candidates]) for each in examples)
        return torch.stack([ranking_loss(each[1:], each[0], margin=options.margin) for each in scores]).mean()

    identity = options.margin, digest(training, validation)
    fit(fold_data, "simcls/scorer", scorer, loss, training, validation, train_config, depends_on=identity)
    return len(training)


def _examples(
    fold_data: FoldData, targets: Sequence[tuple[str, str]], propose: Propose, *, most: int | None
) -> list[Example]:
    """The sample is drawn here, and not left to `fit`, because candidates are slow to write."""
    targets = sorted(targets, key=lambda target: derive_seed(fold_data.settings.seed, *target))[:most]
    documents = (fold_data.documents[doc_id] for doc_id, _ in targets)
    proposals = propose([Request(document.title, document.body, ()) for document in documents])
    return [
        Example(proposal.source, reference, best_first(proposal.texts, reference))
        for (_, reference), proposal in zip(targets, proposals, strict=True)
        if proposal.texts
    ]


def _choose(scorer: Scorer, proposals: Sequence[Proposal], *, model: str) -> list[Reply]:
    """Each proposal's best-scoring candidate. Its time is that of writing and scoring together."""

    @torch.no_grad()
    def choose(key: str) -> bytes:
        started = time.perf_counter()
        source, texts = json.loads(key)
        choice = int(scorer(source, texts).argmax()) if len(texts) > 1 else 0
        return json.dumps([choice, time.perf_counter() - started]).encode()

    cache = Cache("simcls", revision(model), folder_digest("simcls"), weights_digest(scorer))
    keys = [json.dumps([proposal.source, proposal.texts]) for proposal in proposals]
    stored = cache.map(keys, lambda missing: list(map(choose, missing)), chunk=_CHOICES_PER_CHUNK)
    return [
        replace(proposal.reply(choice), seconds=(proposal.seconds or 0.0) + seconds)
        for proposal, (choice, seconds) in zip(proposals, map(json.loads, stored), strict=True)
    ]
