"""A PENS baseline from start to end: the user encoder, the generator's two stages, and its summaries."""

from collections.abc import Iterator, Sequence

import torch

from perducer_core.baselines.fitting import cached, fit, method_digest, weights_digest
from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.options import read_options, size_of
from perducer_core.baselines.pens.data import Batcher, Example, common_words, pretraining_examples
from perducer_core.baselines.pens.model import PointerGenerator, search
from perducer_core.baselines.pens.reinforcement import LanguageModel, reinforce
from perducer_core.baselines.pens.settings import PRESETS, PensOptions
from perducer_core.baselines.recommenders.vocabulary import END, build_vocabulary, tokens
from perducer_core.baselines.recommenders.words import train_word_recommender
from perducer_core.core.cache import Cache
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.settings import Entry
from perducer_core.graph.queries import Query
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.load import decoding_of

_BATCH = 32  # queries that are written for at once; a judgement


def run(fold_data: FoldData, entry: Entry) -> Predictions:
    options = read_options(PensOptions, entry, PRESETS[size_of(entry, fold_data.settings)])
    network, corpus, notes = train(fold_data, options)
    replies = write(network, corpus, fold_data.queries, beams=options.beams)
    articles = {query.doc_id for query in fold_data.queries}
    if cut := sum(corpus.article(doc_id).cut for doc_id in articles):
        notes.append(f"{cut} of the {len(articles)} query articles were cut to {options.body_tokens} tokens.")
    figures, on_recommender = corpus.recommender.evaluate()
    return Predictions(replies, figures=figures, notes=[*on_recommender, *notes])


def train(fold_data: FoldData, options: PensOptions) -> tuple[PointerGenerator, Batcher, list[str]]:
    """The generator, what it reads, and notes on its training."""
    # A wrong name is found before anything is trained.
    judge = LanguageModel(options.reinforcement.fluency_model) if options.reinforcement else None
    vocabulary = build_vocabulary(fold_data, options.recommender.vocabulary)
    recommender = train_word_recommender(fold_data, options.recommender, vocabulary)
    common = common_words(fold_data, vocabulary, min_articles=options.min_articles)
    corpus = Batcher(fold_data, options, common, recommender)

    torch.manual_seed(derive_seed(fold_data.settings.seed, "pens/network"))
    network = PointerGenerator(
        torch.from_numpy(corpus.vocabulary.embeddings),
        user_width=recommender.width,
        width=options.width,
        injection=options.injection,
        dropout=options.dropout,
    )
    training, validation = pretraining_examples(fold_data, own_summaries=options.own_summaries)
    if any(each.events is not None for each in training):
        network.standardize(corpus.readers)
    fit(
        fold_data,
        "pens/pretraining",
        network,
        lambda examples: network.likelihood_loss(*corpus.inputs(examples), corpus.targets(examples)),
        training,
        validation,
        options.pretraining,
        depends_on=[corpus.identity, options.own_summaries, options.dropout],
    )
    notes = list(_on_examples(corpus, training, most=options.pretraining.max_examples))
    notes.append("Unlike the published pointer-generator, this one can copy words that its vocabulary lacks.")
    if options.reinforcement and judge:
        reinforce(network, corpus, options.reinforcement, judge)
        notes += _on_judge(judge.model, fold_data.task.language)
    else:
        notes.append("The reinforcement stage was left out.")
    return network, corpus, notes


def write(
    network: PointerGenerator, corpus: Batcher, queries: Sequence[Query], *, beams: int
) -> dict[int, Reply]:
    fold_data, limit = corpus.fold_data, corpus.max_tokens
    model = method_digest("pens"), weights_digest(network)
    stored = cached(
        Cache("pens", model, fold_data.fingerprint, corpus.identity, beams),
        lambda batch: search(network, *corpus.inputs(batch), beams=beams, max_tokens=limit).tolist(),
        [Example(query.doc_id, events=query.history) for query in queries],
        key=digest,
        chunk=_BATCH,
    )
    decoding, replies = decoding_of(fold_data.settings, fold_data.task), {}
    for query, (ids, seconds) in zip(queries, stored, strict=True):
        article = corpus.article(query.doc_id)
        text = clean(article.text(article.words(ids)), decoding, cut_off=END not in ids)
        replies[query.query_id] = Reply(text, None if text else "empty", len(article.ids), seconds)
    return replies


def _on_examples(corpus: Batcher, examples: Sequence[Example], *, most: int | None) -> Iterator[str]:
    writable = [
        list(map(corpus.article(each.doc_id).can_write, tokens(each.summary or ""))) for each in examples
    ]
    total, kept = sum(map(len, writable)), [sum(each) for each in writable]
    yield (
        f"The pointer-generator had {len(examples)} summaries to learn from. {total - sum(kept)} of their "
        f"{total} tokens were dropped, being in neither its vocabulary nor the article, and "
        f"{sum(each >= corpus.max_tokens for each in kept)} summaries were cut to {corpus.max_tokens} tokens."
    )
    if own := sum(each.events is not None for each in examples):
        yield (
            f"{own} of those summaries are readers' own, each learnt with its reader's vector. The published "
            "model learns from editors' headlines alone."
        )
    if most and most < len(examples):
        yield f"Pre-training used a sample of {most} of them."


def _on_judge(model: str, language: str) -> Iterator[str]:
    if model != PRESETS["paper"]["reinforcement"]["fluency_model"]:
        yield f"{model} stands in for GPT-2 in the fluency reward."
    if language != "en" and "gpt2" in model:
        yield f"{model} knows English, so its fluency reward means little in {language!r}."
