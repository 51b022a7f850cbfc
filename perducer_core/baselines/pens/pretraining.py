"""The first stage: the likelihood of headlines that people wrote."""

from collections.abc import Sequence

from torch import Tensor

from perducer_core.baselines.fitting import fit
from perducer_core.baselines.pens.article import padded
from perducer_core.baselines.pens.examples import Corpus, Example, pretraining_examples
from perducer_core.baselines.pens.network import PointerGenerator
from perducer_core.baselines.pens.settings import PensOptions
from perducer_core.baselines.recommenders.vocabulary import END, tokens


def pretrain(network: PointerGenerator, corpus: Corpus, options: PensOptions) -> list[str]:
    """Train `network` in place. Returns notes on what it learnt from."""

    def loss(examples: Sequence[Example]) -> Tensor:
        targets = [
            corpus.article(each.doc_id).target(each.summary or "", max_tokens=corpus.max_tokens)
            for each in examples
        ]
        return network.likelihood_loss(*corpus.inputs(examples), padded(targets, fill=END))

    training, validation = pretraining_examples(corpus.study, own_summaries=options.own_summaries)
    if any(each.events is not None for each in training):
        network.standardize(corpus.readers)
    fit(
        corpus.study,
        "pens/pretraining",
        network,
        loss,
        training,
        validation,
        options.pretraining,
        depends_on=[corpus.identity, options.own_summaries, options.dropout],
    )
    return _notes(corpus, training, most=options.pretraining.max_examples)


def _notes(corpus: Corpus, examples: Sequence[Example], *, most: int | None) -> list[str]:
    total = dropped = cut = 0
    for each in examples:
        words = tokens(each.summary or "")
        kept = sum(map(corpus.article(each.doc_id).can_write, words))
        total, dropped, cut = (
            total + len(words),
            dropped + len(words) - kept,
            cut + (kept >= corpus.max_tokens),
        )
    notes = [
        f"The pointer-generator had {len(examples)} summaries to learn from. {dropped} of their {total} "
        f"tokens were dropped, being in neither its vocabulary nor the article, and {cut} summaries were "
        f"cut to {corpus.max_tokens} tokens."
    ]
    if own := sum(each.events is not None for each in examples):
        notes.append(
            f"{own} of those summaries are readers' own, each learnt with its reader's vector. The published "
            "model learns from editors' headlines alone."
        )
    if most and most < len(examples):
        notes.append(f"Pre-training used a sample of {most} of them.")
    return notes
