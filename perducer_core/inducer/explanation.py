"""Why a reader got a cue: how far its logit falls when one past event is left out of the history."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.drivers import DRIVERS, EVENTS, PHRASES
from perducer_core.inducer.library import Library
from perducer_core.inducer.queries import Inducer
from perducer_core.inducer.ranking import Reader
from perducer_core.phrases.nodes import SeededDocument
from perducer_core.text.words import content_words

_UNSUMMARIZED = 0.1  # the likeness of a click or a skip counts for less, as it says less about the reader


def explain(queries: Sequence[Query], inducer: Inducer, *, events: int = EVENTS) -> pl.DataFrame:
    """The DRIVERS table. Each of a query's `events` costs one more pass over its history."""
    rows = [row for query in queries for row in _drivers(query, inducer, events)]
    return pl.DataFrame(rows, DRIVERS, orient="row")


def _drivers(query: Query, inducer: Inducer, events: int) -> list[tuple[object, ...]]:
    network, library = inducer.folds[query.fold]
    history = {
        len(query.history) - index: seen
        for index, event in enumerate(query.history)
        for seen in inducer.visible([event])
    }  # by how many events ago

    def logits(*, without: int | None) -> dict[str, float]:
        reader = Reader(network, library)
        reader.observe(event for ago, event in history.items() if ago != without)
        ranking = reader.rank(query.doc_id)
        return dict(zip(ranking.phrases, _logit(ranking.scores), strict=True))

    whole = logits(without=None)
    phrases = list(whole)[:PHRASES]
    # The first event gives the user node. Without it the second would, and seeding has not embedded that one.
    optional = dict(list(history.items())[1:]) or history
    rows: list[tuple[object, ...]] = []
    for ago in sorted(_shortlist(optional, phrases, query.doc_id, library)[:events]):
        event, rest = history[ago], logits(without=ago)
        described = (ago, event.action, event.doc_id, event.summary, event.surrogate)
        floor = min(rest.values())  # A phrase that left the ranking fell at least this low.
        rows += [(query.query_id, each, *described, whole[each] - rest.get(each, floor)) for each in phrases]
    return rows


def _logit(probabilities: Sequence[float]) -> list[float]:
    single = np.finfo(np.float32)  # The network's probabilities can round to 0 or 1.
    inside = np.clip(np.array(probabilities), single.tiny, 1 - single.epsneg)
    return (np.log(inside) - np.log1p(-inside)).tolist()


def _shortlist(events: dict[int, Event], phrases: list[str], doc_id: str, library: Library) -> list[int]:
    """The keys of `events`: the likest to each phrase's sentences, then each one's second, and so on."""
    if not events or not phrases:
        return []

    def angles(doc_id: str, texts: Sequence[str]) -> np.ndarray:
        return _angles(library.article(doc_id).document, texts, library.language)

    past = [
        _UNSUMMARIZED * angles(event.doc_id, [""])
        if event.summary is None
        else angles(event.doc_id, [event.summary])
        for event in events.values()
    ]
    likeness = np.vstack(past) @ angles(doc_id, phrases).T  # [events, phrases]
    order = np.argsort(-likeness, axis=0, kind="stable")
    return list(dict.fromkeys(np.array(list(events))[order].ravel().tolist()))


def _angles(document: SeededDocument, texts: Sequence[str], language: str) -> np.ndarray:
    """[texts, sentence_dim]: what the sentences that share each text's words say beyond the whole document.

    For a text that favours no sentence, it is what the whole document says.
    """
    vectors = document.vectors.astype(np.float32)  # [sentences, sentence_dim]
    sentences = [set(content_words(sentence, language)) for sentence in document.sentences]
    wanted = (set(content_words(text, language)) for text in texts)
    shared = np.array([[len(words & sentence) for sentence in sentences] for words in wanted]) ** 2
    emphasis = shared - shared.mean(1, keepdims=True)  # [texts, sentences]
    angles = np.where(emphasis.any(1, keepdims=True), emphasis, 1) @ vectors
    return angles / (np.linalg.norm(angles, axis=1, keepdims=True) + 1e-9)
