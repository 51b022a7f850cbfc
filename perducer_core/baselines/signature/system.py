"""Signature-Phrase: select the article's phrases that suit a history, and write a headline around them."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from perducer_core.baselines.options import read_options, size_of
from perducer_core.baselines.signature.candidates import (
    READ_WORDS,
    GeneratedPhrases,
    NounPhrases,
    PhraseFinder,
)
from perducer_core.baselines.signature.generator import load_generator, source, train_generator
from perducer_core.baselines.signature.histories import read_titles, shared_phrases, title_of
from perducer_core.baselines.signature.selector import Selector, train_selector
from perducer_core.baselines.signature.settings import Options, preset
from perducer_core.baselines.study import Outcome, Study
from perducer_core.errors import PerDucerError
from perducer_core.graph.queries import Query
from perducer_core.settings import Entry
from perducer_core.summarizers.coverage import cue_words
from perducer_core.summarizers.load import decoding_of
from perducer_core.text.words import words


class _Choice(NamedTuple):
    titles: list[str]  # the reader's history
    ranking: list[str]  # all of the article's phrases


def run(study: Study, entry: Entry) -> Outcome:
    settings, holistic = study.settings, (entry.model_extra or {}).get("selection") == "holistic"
    options = read_options(Options, entry, preset(size_of(entry, settings), holistic=holistic))
    # All models load before any trains, so that a wrong name costs no wait.
    finder: PhraseFinder = (
        GeneratedPhrases(options.keyphrase_model, seed=settings.seed)
        if options.keyphrase_model
        else NounPhrases(study.task.language)
    )
    selector, generator = (
        Selector(options.selector, holistic=holistic),
        load_generator(study, options.generator),
    )

    shared = _shared(study, finder, min_articles=options.selector.min_articles, key=entry.key)
    train_selector(study, selector, shared)
    train_generator(study, generator, finder, options.generator)

    choices = _choose(study, study.queries, finder, selector)
    cues = {query_id: each.ranking[: options.k] for query_id, each in choices.items()}
    sources = [source(cues[query.query_id], study.source(query.doc_id)) for query in study.queries]
    replies = generator.write(sources, decoding_of(settings, study.task), beams=options.generator.beams)

    validated = _choose(study, study.validation, finder, selector)
    references = [study.validation_references[query_id] for query_id in validated]
    rankings = [each.ranking for each in validated.values()]
    return Outcome(
        dict(zip(cues, replies, strict=True)),
        cues=cues,
        figures=hit_rates(rankings, references, k=options.k, language=study.task.language),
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


def _shared(study: Study, finder: PhraseFinder, *, min_articles: int, key: str) -> dict[str, list[str]]:
    articles = [study.documents[doc_id] for doc_id in study.training_articles]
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
    study: Study, queries: Sequence[Query], finder: PhraseFinder, selector: Selector
) -> dict[int, _Choice]:
    bodies = [study.documents[query.doc_id].body for query in queries]
    found = finder.find(bodies, articles=True)
    histories = [read_titles(query.history, study.documents) for query in queries]
    rankings = selector.rank([found[body] for body in bodies], histories)
    return {
        query.query_id: _Choice(titles, ranking)
        for query, titles, ranking in zip(queries, histories, rankings, strict=True)
    }


def _stand_ins(options: Options) -> list[str]:
    paper, notes = Options.model_validate(preset("paper", holistic=False)), []
    if not options.keyphrase_model:
        notes.append(
            f"Its candidates are the noun phrases of an article's first {READ_WORDS} words, "
            f"in place of the keyphrases of {paper.keyphrase_model}."
        )
    parts = {
        "keyphrase model": (options.keyphrase_model, paper.keyphrase_model),
        "phrase encoder": (options.selector.phrase_model, paper.selector.phrase_model),
        "history encoder": (options.selector.history_model, paper.selector.history_model),
        "generator": (options.generator.model, paper.generator.model),
    }
    return notes + [
        f"Its {part} is {used}; the published one is {published}."
        for part, (used, published) in parts.items()
        if used and used != published
    ]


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
