"""Why a reader got a cue: how far its logit falls when one past event is left out of the history."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from perducer_core.core.tables import ATTRIBUTIONS
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.attributions import EVENTS, PHRASES
from perducer_core.inducer.nodes import EmbeddedDocument
from perducer_core.inducer.queries import Inducer
from perducer_core.inducer.ranking import Ranker, observe_together, rank_together
from perducer_core.inducer.texts import Texts
from perducer_core.model.network import Network
from perducer_core.text.words import content_words

_UNSUMMARIZED = 0.1  # scales a click's or a skip's likeness, as it says less about the reader; a judgement


class Attribution(NamedTuple):
    phrase: str
    event: int  # its key in the history
    fall: float  # negative if the event held the phrase back


def explain(queries: Sequence[Query], inducer: Inducer, *, events: int = EVENTS) -> pl.DataFrame:
    """The ATTRIBUTIONS table."""
    rows = []
    for query in queries:
        numbered = enumerate(query.history, -len(query.history))
        history = {-index: seen for index, event in numbered for seen in inducer.visible([event])}
        # The first event gives the user node. Without it the second would, which seeding has not embedded.
        found = attribute(*inducer.folds[query.fold], history, query.doc_id, events=events, spare_first=True)
        for phrase, ago, fall in found:
            action, doc_id, summary, surrogate, _ = history[ago]
            rows.append((query.query_id, phrase, ago, action, doc_id, summary, surrogate, fall))
    return pl.DataFrame(rows, ATTRIBUTIONS, orient="row")


def attribute(
    network: Network,
    texts: Texts,
    history: Mapping[int, Event],
    doc_id: str,
    *,
    phrases: int = PHRASES,
    events: int = EVENTS,
    spare_first: bool = False,
) -> list[Attribution]:
    """For the top `phrases`, and the `events` most like them. Each event costs a pass over the history."""

    def logits(without: Sequence[int | None]) -> list[dict[str, float]]:
        readers = [
            (Ranker(network, texts), [event for key, event in history.items() if key != left_out])
            for left_out in without
        ]
        observe_together(readers)
        rankings = rank_together(network, [reader.question(doc_id) for reader, _ in readers])
        return [dict(zip(each.phrases, _logit(each.scores), strict=True)) for each in rankings]

    (whole,) = logits([None])
    top = list(whole)[:phrases]
    optional = dict(list(history.items())[int(spare_first) :]) or history
    found, keys = [], sorted(_shortlist(optional, top, doc_id, texts)[:events])
    for key, rest in zip(keys, logits(keys), strict=True):
        floor = min(rest.values())  # A phrase that left the ranking fell at least this low.
        found += [Attribution(phrase, key, whole[phrase] - rest.get(phrase, floor)) for phrase in top]
    return found


def _logit(probabilities: Sequence[float]) -> list[float]:
    single = np.finfo(np.float32)  # The network's probabilities can round to 0 or 1.
    inside = np.clip(np.array(probabilities), single.tiny, 1 - single.epsneg)
    return (np.log(inside) - np.log1p(-inside)).tolist()


def _shortlist(events: Mapping[int, Event], phrases: list[str], doc_id: str, texts: Texts) -> list[int]:
    """The keys of `events`: the likest to each phrase's sentences, then each one's second, and so on."""
    if not events or not phrases:
        return []

    def angles(doc_id: str, wordings: Sequence[str]) -> np.ndarray:
        return _angles(texts.article(doc_id).document, wordings, texts.language)

    past = [
        _UNSUMMARIZED * angles(event.doc_id, [""])
        if event.summary is None
        else angles(event.doc_id, [event.summary])
        for event in events.values()
    ]
    likeness = np.vstack(past) @ angles(doc_id, phrases).T  # [events, phrases]
    order = np.argsort(-likeness, axis=0, kind="stable")
    return list(dict.fromkeys(np.array(list(events))[order].ravel().tolist()))


def _angles(document: EmbeddedDocument, texts: Sequence[str], language: str) -> np.ndarray:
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
