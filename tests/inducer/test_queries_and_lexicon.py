import numpy as np
import polars as pl

from perducer_core.core import tables
from perducer_core.graph.queries import Query
from perducer_core.inducer.lexicon import Lexicon
from perducer_core.inducer.queries import batches


def test_batches_follow_the_ids_and_divide_no_reader(monkeypatch):
    monkeypatch.setattr("perducer_core.inducer.queries._BATCH_QUERIES", 2)
    queries = [Query(number, 0, user, "d", ()) for number, user in enumerate("aaabcdde")]
    found = batches(queries[::-1])
    assert ["".join(query.user_id for query in batch) for batch in found] == ["aaa", "bc", "dd", "e"]


def test_a_lexicon_read_in_parts_has_the_same_totals(monkeypatch):
    monkeypatch.setattr("perducer_core.inducer.lexicon._DOCUMENTS_AT_ONCE", 1)
    rows = [
        (0, "a", ["tide"], [2], [1.0]),
        (0, "wordless", [], [], []),
        (0, "b", ["quay", "tide"], [1, 3], [0.0, 0.5]),
    ]
    lexicon = Lexicon(pl.DataFrame(rows, tables.KEPT_WORDS, orient="row"))
    counts = lexicon.counts(["tide", "quay", "unknown"], leaving_out="new")
    assert counts.evidence.tolist() == [2, 1, 0]
    assert np.allclose(counts.log_frequency, [np.log(6), 0, 0])
    assert lexicon.counts(["tide", "quay"], leaving_out="b").evidence.tolist() == [1, 0]
