"""Signature-Phrase: select the article's phrases that suit a history, and write a headline around them."""

import random
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from perducer_core.baselines.bart import Bart
from perducer_core.baselines.fitting import Curve
from perducer_core.baselines.fold import FoldData, Predictions
from perducer_core.baselines.options import read_options, size_of
from perducer_core.baselines.signature.phrases import READ_WORDS, GeneratedPhrases, NounPhrases, PhraseFinder
from perducer_core.baselines.signature.selector import (
    Selector,
    read_titles,
    shared_phrases,
    title_of,
    train_selector,
)
from perducer_core.baselines.signature.settings import GeneratorOptions, Options, preset
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import Entry
from perducer_core.graph.queries import Query
from perducer_core.summarizers.coverage import cue_words
from perducer_core.summarizers.load import decoding_of
from perducer_core.text.words import words


class _Choice(NamedTuple):
    titles: list[str]  # the reader's history
    ranking: list[str]  # all of the article's phrases


def run(fold_data: FoldData, entry: Entry) -> Predictions:
    settings, holistic = fold_data.settings, (entry.model_extra or {}).get("selection") == "holistic"
    options = read_options(Options, entry, preset(size_of(entry, settings), holistic=holistic))
    # All models load before any trains, so that a wrong name costs no wait.
    finder: PhraseFinder = (
        GeneratedPhrases(options.keyphrase_model, seed=settings.seed)
        if options.keyphrase_model
        else NounPhrases(fold_data.task.language)
    )
    selector = Selector(options.selector, holistic=holistic)
    generator = load_generator(fold_data, options.generator)

    shared = _shared(fold_data, finder, min_articles=options.selector.min_articles, key=entry.key)
    train_selector(fold_data, selector, shared)
    train_generator(fold_data, generator, finder, options.generator)

    choices = _choose(fold_data, fold_data.queries, finder, selector)
    cues = {query_id: each.ranking[: options.k] for query_id, each in choices.items()}
    sources = [source(cues[query.query_id], fold_data.source(query.doc_id)) for query in fold_data.queries]
    replies = generator.write(sources, decoding_of(settings, fold_data.task), beams=options.generator.beams)

    validated = _choose(fold_data, fold_data.validation, finder, selector)
    references = [fold_data.validation_references[query_id] for query_id in validated]
    rankings = [each.ranking for each in validated.values()]
    return Predictions(
        dict(zip(cues, replies, strict=True)),
        cues=cues,
        figures=hit_rates(rankings, references, k=options.k, language=fold_data.task.language),
        notes=[
            *_stand_ins(options),
            f"The selector's synthetic users draw on {len(shared)} phrases that "
            f"{options.selector.min_articles} or more training articles share.",
            *_shortfalls(list(choices.values()), selector, cut_sources=generator.count_cut(sources)),
        ],
    )


def hit_rates(
    rankings: Sequence[Sequence[str]], references: Sequence[str], *, k: int, language: str
) -> dict[str, float]:
    """The share of the top `k` phrases whose words are all in the reference, and that of a random choice."""
    hits = [
        [set(cue_words(phrase, language)) <= written for phrase in ranking]
        for ranking, written in zip(rankings, (set(words(each)) for each in references), strict=True)
        if ranking
    ]
    if not hits:
        return {}
    return {
        "selector_hit_rate": fmean(fmean(each[:k]) for each in hits),
        "selector_hit_chance": fmean(map(fmean, hits)),
    }


def _shared(
    fold_data: FoldData, finder: PhraseFinder, *, min_articles: int, key: str
) -> dict[str, list[str]]:
    articles = [fold_data.documents[doc_id] for doc_id in fold_data.training_articles]
    found = finder.find((each.body for each in articles), articles=True)
    shared = shared_phrases(
        ((title_of(each), found[each.body]) for each in articles), min_articles=min_articles
    )
    if len(shared) < 2:
        raise PerDucerError(
            f"fewer than two phrases are in {min_articles} of the {len(articles)} training articles, so the "
            f"selector has nothing to tell apart. Lower {key}.selector.min_articles in params.yaml."
        )
    return shared


def _choose(
    fold_data: FoldData, queries: Sequence[Query], finder: PhraseFinder, selector: Selector
) -> dict[int, _Choice]:
    bodies = [fold_data.documents[query.doc_id].body for query in queries]
    found = finder.find(bodies, articles=True)
    histories = [read_titles(query.history, fold_data.documents) for query in queries]
    rankings = selector.rank([found[body] for body in bodies], histories)
    return {
        query.query_id: _Choice(titles, ranking)
        for query, titles, ranking in zip(queries, histories, rankings, strict=True)
    }


def _stand_ins(options: Options) -> Iterator[str]:
    paper = Options.model_validate(preset("paper", holistic=False))
    if not options.keyphrase_model:
        yield (
            f"Its candidates are the noun phrases of an article's first {READ_WORDS} words, "
            f"in place of the keyphrases of {paper.keyphrase_model}."
        )
    for part, used, published in (
        ("keyphrase model", options.keyphrase_model, paper.keyphrase_model),
        ("phrase encoder", options.selector.phrase_model, paper.selector.phrase_model),
        ("history encoder", options.selector.history_model, paper.selector.history_model),
        ("generator", options.generator.model, paper.generator.model),
    ):
        if used and used != published:
            yield f"Its {part} is {used}; the published one is {published}."


def _shortfalls(choices: Sequence[_Choice], selector: Selector, *, cut_sources: int) -> list[str]:
    counts = {
        "had no history, and got the article's first phrases": sum(not each.titles for each in choices),
        "had an article with no phrases": sum(not each.ranking for each in choices),
        f"had history cut at {selector.history.tokens} tokens": sum(
            selector.history.count_cut(selector.views(each.titles)) > 0 for each in choices
        ),
        "had an article too long for the generator, which read its start": cut_sources,
    }
    return [f"Of {len(choices)} queries, {count} {fate}." for fate, count in counts.items() if count]


def source(phrases: Sequence[str], body: str) -> str:
    """The phrases come first, so that a token limit cuts only the article."""
    return f"{'; '.join(phrases)} | {body}"


def load_generator(fold_data: FoldData, options: GeneratorOptions) -> Bart:
    return Bart(
        options.model,
        source_tokens=options.source_tokens,
        target_tokens=fold_data.task.max_new_tokens + 2,
        frozen_layers=options.frozen_layers,
    )


def training_targets(fold_data: FoldData) -> list[tuple[str, str]]:
    """(doc_id, text). Readers' own headlines join the editors': they show one article under other phrases."""
    return sorted(fold_data.own_summaries.union(fold_data.general_targets()))


def train_generator(
    fold_data: FoldData, generator: Bart, finder: PhraseFinder, options: GeneratorOptions
) -> Curve:
    """Each target is asked for by its own phrases."""

    def chosen(phrases: list[str], target: str) -> list[str]:
        if options.training_phrases == "all" or not phrases:
            return phrases
        return [random.Random(derive_seed(fold_data.settings.seed, target)).choice(phrases)]

    def pairs(targets: list[tuple[str, str]]) -> list[tuple[str, str]]:
        found = finder.find((target for _, target in targets), articles=False)
        return [
            (source(chosen(found[target], target), fold_data.source(doc_id)), target)
            for doc_id, target in targets
        ]

    training, validation = (
        pairs(training_targets(fold_data)),
        pairs(fold_data.general_targets(validation=True)),
    )
    return generator.fit(fold_data, "signature/generator", training, validation, options.training)
