"""SimCLS (Liu and Liu, 2021): a frozen summarizer proposes candidates, and a trained scorer picks one.

The scorer learns without readers or cues, so every source of cues shares it. Both parts read the theme
sentences before the article, as they would read any text.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from statistics import fmean
from typing import Annotated, Any, NamedTuple, Self

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from transformers.masking_utils import create_bidirectional_mask

from perducer_core.baselines.fitting import cached, fit, method_digest, weights_digest
from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.options import read_options, size_of
from perducer_core.baselines.pretrained import load_network, load_tokenizer
from perducer_core.core.cache import Cache
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.pretrained import revision
from perducer_core.core.settings import FrozenEntry, NonNegative, Section, TrainConfig
from perducer_core.core.tokens import Tokenizer
from perducer_core.evaluation.metrics.overlap import Tokens, rouge_l, rouge_n
from perducer_core.summarizers.backends.vanilla import Proposal, VanillaSummarizer
from perducer_core.summarizers.base import Reply, Request
from perducer_core.summarizers.load import decoding_of
from perducer_core.summarizers.systems import Rankings, cued_requests
from perducer_core.text.words import words

_MAX_TOKENS = 512  # RoBERTa's limit
_REMEMBERED = 256  # readings by the frozen layers, each of at most 1.5 MB an article in roberta-base
_CHOICES_PER_CHUNK = 16  # that are stored together; a judgement

Propose = Callable[[Sequence[Request]], list[Proposal]]


class Options(Section):
    scorer: str = "FacebookAI/roberta-base"  # a RoBERTa, XLM-R, CamemBERT or BERT
    candidates: Annotated[int, Field(ge=2)]
    diversity: Annotated[float, Field(gt=0)] = 1.0  # what a token loses for each earlier beam that took it
    margin: NonNegative = 0.01  # for each place between two candidates
    trained_layers: PositiveInt | None  # the scorer's top ones; None trains all of it
    training: TrainConfig


PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "candidates": 4,
        "trained_layers": 2,
        "training": {
            "epochs": 3,
            "batch_size": 4,
            "learning_rate": 2e-4,
            "warmup": 4,
            "decay": "linear",
            "max_examples": 32,
            "max_validation": 8,
        },
    },
    "paper": {
        "candidates": 16,
        "trained_layers": None,
        "training": {
            "epochs": 5,
            "batch_size": 12,
            "pass_size": 4,
            "learning_rate": 2e-5,  # the peak of 0.002 * min(update^-0.5, update * 10000^-1.5)
            "warmup": 10_000,
            "decay": "inverse_sqrt",
            "max_gradient_norm": 0,
        },
    },
}


class Scorer(nn.Module):
    """How near a candidate's first state is to its article's."""

    def __init__(self, model: str, *, trained_layers: int | None) -> None:
        super().__init__()
        self.vocabulary, self.lower = Tokenizer(load_tokenizer(model)), load_network(model, "AutoModel")
        layers = getattr(getattr(self.lower, "encoder", None), "layer", None)
        if self.lower.config.model_type not in ("roberta", "xlm-roberta", "camembert", "bert") or not layers:
            raise PerDucerError(f"{model} cannot be SimCLS's scorer. Set `scorer` to a RoBERTa or a BERT.")
        self.lower.pooler = None  # It is unused, and RoBERTa's would be random.
        split = max(0, len(layers) - (trained_layers or len(layers)))
        self.lower.encoder.layer, self.upper = layers[:split], layers[split:]
        self.frozen = trained_layers is not None
        self.lower.requires_grad_(not self.frozen)
        # What frozen layers make of a text is the same in every epoch.
        self.read = lru_cache(_REMEMBERED)(self._read) if self.frozen else self._read
        self.max_tokens = min(_MAX_TOKENS, self.lower.config.max_position_embeddings - 2)

    def train(self, mode: bool = True) -> Self:
        """With frozen layers there is no dropout, so that their states can be reused."""
        return super().train(mode and not self.frozen)

    def forward(self, source: str, summaries: Sequence[str]) -> Tensor:
        """Each summary's cosine with the source: [summaries]."""
        return torch.cosine_similarity(self._embed((source,)), self._embed(tuple(summaries)))

    def _embed(self, texts: tuple[str, ...]) -> Tensor:
        """The first token's last state: [texts, dim]."""
        states, present = self.read(texts)
        mask = create_bidirectional_mask(
            config=self.lower.config, inputs_embeds=states, attention_mask=present
        )
        for layer in self.upper:
            states = layer(states, mask)
        return states[:, 0].float()

    def _read(self, texts: tuple[str, ...]) -> tuple[Tensor, Tensor]:
        """The lower layers' states, [texts, tokens, dim], and which are not padding, [texts, tokens]."""
        inputs = self.vocabulary.tokenizer(
            [self.vocabulary.defuse(text) for text in texts],
            padding=True,
            truncation=True,
            max_length=self.max_tokens,
            return_tensors="pt",
        ).to(self.lower.device)
        return self.lower(**inputs).last_hidden_state, inputs["attention_mask"]


def quality(candidate: str, reference: str) -> float:
    """The mean of ROUGE-1, -2 and -L F1, on stems."""
    pair = Tokens(words(candidate)).stems, Tokens(words(reference)).stems
    return fmean((rouge_n(*pair, n=1), rouge_n(*pair, n=2), rouge_l(*pair)))


def best_first(candidates: Sequence[str], reference: str) -> list[str]:
    """Ties keep the summarizer's order."""
    return sorted(candidates, key=lambda candidate: -quality(candidate, reference))


def ranking_loss(candidates: Tensor, reference: Tensor, *, margin: float) -> Tensor:
    """Liu and Liu's loss, for scores: [candidates], best first, and the reference's.

    As in their code, the pairs that lie the same number of places apart are averaged, not summed.
    """
    loss = (candidates - reference).relu().mean()
    for gap in range(1, len(candidates)):
        loss = loss + (candidates[gap:] - candidates[:-gap] + margin * gap).relu().mean()
    return loss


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
    config = options.training
    training = _examples(fold_data, fold_data.general_targets(), propose, most=config.max_examples)
    validation = _examples(
        fold_data, fold_data.general_targets(validation=True), propose, most=config.max_validation
    )

    def loss(examples: Sequence[Example]) -> Tensor:
        scores = (scorer(each.source, [each.reference, *each.candidates]) for each in examples)
        return torch.stack([ranking_loss(each[1:], each[0], margin=options.margin) for each in scores]).mean()

    identity = options.margin, digest(training, validation)
    fit(fold_data, "simcls/scorer", scorer, loss, training, validation, config, depends_on=identity)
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
    def best(proposal: Proposal) -> int:
        return int(scorer(proposal.source, proposal.texts).argmax()) if len(proposal.texts) > 1 else 0

    stored = cached(
        Cache("simcls", revision(model), method_digest("simcls"), weights_digest(scorer)),
        lambda missing: list(map(best, missing)),
        proposals,
        key=lambda proposal: digest(proposal.source, proposal.texts),
        chunk=_CHOICES_PER_CHUNK,
    )
    return [
        replace(proposal.reply(choice), seconds=(proposal.seconds or 0.0) + seconds)
        for proposal, (choice, seconds) in zip(proposals, stored, strict=True)
    ]
