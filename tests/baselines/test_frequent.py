from perducer_core.baselines.frequent import frequent_rankings
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event

DOCUMENTS = {
    "query": Document("Penguins", "Otters watched as the harbour ferries were sold to a golf club."),
    "a": Document("Ferry", "One."),
    "b": Document("Penguins", "Two."),
    "c": Document("Golf", "Three."),
    "d": Document("Golf", "Four."),
    "e": Document("Golf", "Five."),
    "f": Document("", "Otters."),
}


def test_the_commonest_phrases_of_what_was_opened_or_written_that_the_body_holds():
    history = (
        Event(CLICK, "a"),
        Event(SUMMARIZE, "b", "Club", surrogate=True),
        Event(SUMMARIZE, "c", "Ferry"),
        Event(SKIP, "d"),
        Event(SKIP, "e"),
        Event(CLICK, "f"),
    )
    queries = [Query(0, 0, "ann", "query", history), Query(1, 0, "new", "query", ())]
    assert frequent_rankings(queries, DOCUMENTS, language="en") == {0: ["ferry", "otters"], 1: []}
