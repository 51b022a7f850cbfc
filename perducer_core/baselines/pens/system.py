"""A PENS baseline from start to end: the user encoder, the generator's two stages, and its summaries."""

import torch

from perducer_core.baselines.options import read_options, size_of
from perducer_core.baselines.pens.article import common_words
from perducer_core.baselines.pens.examples import Corpus
from perducer_core.baselines.pens.language_model import LanguageModel
from perducer_core.baselines.pens.network import PointerGenerator
from perducer_core.baselines.pens.pretraining import pretrain
from perducer_core.baselines.pens.reinforcement import reinforce
from perducer_core.baselines.pens.settings import PRESETS, PensOptions
from perducer_core.baselines.pens.writing import write
from perducer_core.baselines.recommenders.vocabulary import build_vocabulary
from perducer_core.baselines.recommenders.words import train_word_recommender
from perducer_core.baselines.study import Outcome, Study
from perducer_core.seeds import derive_seed
from perducer_core.settings import Entry


def run(study: Study, entry: Entry) -> Outcome:
    options = read_options(PensOptions, entry, PRESETS[size_of(entry, study.settings)])
    network, corpus, notes = train(study, options)
    replies = write(network, corpus, study.queries, beams=options.beams)
    articles = {query.doc_id for query in study.queries}
    if cut := sum(corpus.article(doc_id).cut for doc_id in articles):
        notes.append(f"{cut} of the {len(articles)} query articles were cut to {options.body_tokens} tokens.")
    return Outcome(replies, figures=corpus.recommender.figures, notes=[*corpus.recommender.notes, *notes])


def train(study: Study, options: PensOptions) -> tuple[PointerGenerator, Corpus, list[str]]:
    """The generator, what it reads, and notes on its training."""
    # A wrong name is found before anything is trained.
    judge = LanguageModel(options.reinforcement.fluency_model) if options.reinforcement else None
    vocabulary = build_vocabulary(study, options.recommender.vocabulary)
    recommender = train_word_recommender(study, options.recommender, vocabulary)
    corpus = Corpus(
        study, options, common_words(study, vocabulary, min_articles=options.min_articles), recommender
    )

    torch.manual_seed(derive_seed(study.settings.seed, "pens/network"))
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
        notes += _judge_notes(judge.model, study.task.language)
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
