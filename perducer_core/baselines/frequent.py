"""Cues with no network: the phrases that a reader's past holds most often."""

from collections import Counter
from collections.abc import Mapping, Sequence

from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import SKIP, Event
from perducer_core.inducer.vocabulary import gold_phrases
from perducer_core.summarizers.systems import Rankings
from perducer_core.text.phrases.cues import distinct_first
from perducer_core.text.words import stemmer, words

_OPENING = 300  # characters that stand for an article with no title


def frequent_rankings(
    queries: Sequence[Query], documents: Mapping[str, Document], *, language: str
) -> Rankings:
    """YAKE's phrases of what the reader wrote, or else of the titles that they opened.

    Only those in the query's body count, as a model would work any other into a false claim. Ties go to the
    longer phrase, and then to the more recent.
    """
    stem = stemmer(language)

    def text_of(event: Event) -> str:
        title, body, _ = documents[event.doc_id]
        return (not event.surrogate and event.summary) or title or body[:_OPENING]

    def stemmed(text: str) -> str:
        return f" {' '.join(map(stem, words(text)))} "

    pasts = [
        {event.doc_id: text_of(event) for event in query.history if event.action != SKIP} for query in queries
    ]
    phrases = gold_phrases((text for past in pasts for text in past.values()), language=language)
    rankings = {}
    for query, past in zip(queries, pasts, strict=True):
        counts = Counter(phrase for text in reversed(past.values()) for phrase in phrases[text])
        body = stemmed(documents[query.doc_id].body)
        held = [phrase for phrase in counts if stemmed(phrase) in body]
        held.sort(key=lambda phrase: (-counts[phrase], -len(words(phrase))))
        rankings[query.query_id] = [held[index] for index in distinct_first(held, language=language)]
    return rankings
