"""A PENS baseline from start to end: the user encoder, the generator's two stages, and its summaries."""

import json
import time
from collections.abc import Sequence

import torch

from perducer_core.baselines.fitting import folder_digest, weights_digest
from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.options import read_options, size_of
from perducer_core.baselines.pens.data import Batcher, Example, common_words
from perducer_core.baselines.pens.model import PointerGenerator, search
from perducer_core.baselines.pens.rewards import LanguageModel
from perducer_core.baselines.pens.settings import PRESETS, PensOptions
from perducer_core.baselines.pens.train import pretrain, reinforce
from perducer_core.baselines.recommenders.vocabulary import END, build_vocabulary
from perducer_core.baselines.recommenders.words import train_word_recommender
from perducer_core.core.cache import Cache
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.settings import Entry
from perducer_core.graph.queries import Query
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.load import decoding_of

_BATCH = 32


def run(fold_data: FoldData, entry: Entry) -> Predictions:
    options = read_options(PensOptions, entry, PRESETS[size_of(entry, fold_data.settings)])
    network, corpus, notes = train(fold_data, options)
    replies = write(network, corpus, fold_data.queries, beams=options.beams)
    articles = {query.doc_id for query in fold_data.queries}
    if cut := sum(corpus.article(doc_id).cut for doc_id in articles):
        notes.append(f"{cut} of the {len(articles)} query articles were cut to {options.body_tokens} tokens.")
    return Predictions(replies, figures=corpus.recommender.figures, notes=[*corpus.recommender.notes, *notes])


def train(fold_data: FoldData, options: PensOptions) -> tuple[PointerGenerator, Batcher, list[str]]:
    """The generator, what it reads, and notes on its training."""
    # A wrong name is found before anything is trained.
    judge = LanguageModel(options.reinforcement.fluency_model) if options.reinforcement else None
    vocabulary = build_vocabulary(fold_data, options.recommender.vocabulary)
    recommender = train_word_recommender(fold_data, options.recommender, vocabulary)
    corpus = Batcher(
        fold_data,
        options,
        common_words(fold_data, vocabulary, min_articles=options.min_articles),
        recommender,
    )

    torch.manual_seed(derive_seed(fold_data.settings.seed, "pens/network"))
    network = PointerGenerator(
        torch.from_numpy(corpus.vocabulary.embeddings),
        user_width=recommender.width,
        width=options.width,
        injection=options.injection,
        dropout=options.dropout,
    )
    notes = pretrain(network, corpus, options)
    notes.append("Unlike the published pointer-generator, this one can copy words that its vocabulary lacks.")
    if options.reinforcement and judge:
        reinforce(network, corpus, options.reinforcement, judge)
        notes += _judge_notes(judge.model, fold_data.task.language)
    else:
        notes.append("The reinforcement stage was left out.")
    return network, corpus, notes


def _judge_notes(model: str, language: str) -> list[str]:
    notes = []
    if model != PRESETS["paper"]["reinforcement"]["fluency_model"]:
        notes.append(f"{model} stands in for GPT-2 in the fluency reward.")
    if language != "en" and "gpt2" in model:
        notes.append(f"{model} knows English, so its fluency reward means little in {language!r}.")
    return notes


def write(
    network: PointerGenerator, corpus: Batcher, queries: Sequence[Query], *, beams: int
) -> dict[int, Reply]:
    examples = [Example(query.doc_id, events=query.history) for query in queries]
    keys = [digest(each) for each in examples]
    by_key = dict(zip(keys, examples, strict=True))

    def compute(chunk: list[str]) -> list[bytes]:
        started = time.perf_counter()
        batch = [by_key[key] for key in chunk]
        written = search(network, *corpus.inputs(batch), beams=beams, max_tokens=corpus.max_tokens).tolist()
        seconds = (time.perf_counter() - started) / len(batch)
        return [json.dumps([ids, seconds]).encode() for ids in written]

    identity = (
        corpus.fold_data.fingerprint,
        corpus.identity,
        weights_digest(network),
        folder_digest("pens"),
        beams,
    )
    stored = Cache("pens", *identity).map(keys, compute, chunk=_BATCH)
    return {
        query.query_id: _reply(corpus, query.doc_id, *json.loads(each))
        for query, each in zip(queries, stored, strict=True)
    }


def _reply(corpus: Batcher, doc_id: str, ids: list[int], seconds: float) -> Reply:
    article = corpus.article(doc_id)
    decoding = decoding_of(corpus.fold_data.settings, corpus.fold_data.task)
    text = clean(article.text(article.words(ids)), decoding, cut_off=END not in ids)
    return Reply(text, None if text else "empty", prompt_tokens=len(article.ids), seconds=seconds)
