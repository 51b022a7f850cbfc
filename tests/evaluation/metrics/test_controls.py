import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.evaluation.metrics.personalization import QueryGroups, noisy, swapped_rows


def groups(*pairs):
    queries = pl.DataFrame(list(map(tuple, pairs)), schema=["doc_id", "user_id"], orient="row")
    return QueryGroups(
        queries.with_row_index("query_id").with_columns(reference=pl.lit("x"), surrogate=False)
    )


SUMMARY = "one two three four five six seven eight nine ten"
ARTICLES = {"d": "Storm halts railway.", "c": ""}


def test_noise_replaces_three_words_in_ten_from_the_article():
    first, second = noisy(groups("da", "db"), [SUMMARY] * 2, ARTICLES, seed=0)
    assert first != second
    for text in (first, second):
        changed = [new for old, new in zip(SUMMARY.split(), text.split(), strict=True) if old != new]
        assert len(changed) == 3
        assert set(changed) <= {"Storm", "halts", "railway"}


def test_noise_depends_on_the_seed_and_not_on_other_queries():
    (alone,) = noisy(groups("db"), [SUMMARY], ARTICLES, seed=0)
    assert noisy(groups("ca", "da", "db"), [SUMMARY] * 3, ARTICLES, seed=0)[2] == alone
    assert noisy(groups("db"), [SUMMARY], ARTICLES, seed=1) != [alone]


def test_noise_leaves_an_empty_output_empty():
    assert noisy(groups("da", "db"), ["", "..."], ARTICLES, seed=0) == ["", "..."]


@given(st.lists(st.tuples(st.sampled_from("de"), st.sampled_from("abcdef")), min_size=1), st.integers())
def test_every_reader_gets_another_readers_output_unless_alone(pairs, seed):
    queries = groups(*pairs)
    donors = swapped_rows(queries, seed=seed)
    for rows in queries.articles.values():
        readers = {queries.readers[row] for row in rows}
        assert {queries.readers[donors[row]] for row in rows} == readers
        for row in rows:
            assert donors[row] in rows
            assert (
                queries.readers[donors[row]] != queries.readers[row]
                if len(readers) > 1
                else donors[row] == row
            )


def test_every_derangement_can_be_drawn():
    queries = groups("da", "db", "dc", "dd")
    assert len({tuple(swapped_rows(queries, seed=seed)) for seed in range(100)}) == 9


def test_an_article_with_too_many_readers_is_sampled_the_same_in_any_order():
    pairs = [("d", f"u{number}") for number in range(230)]
    one, other = groups(*pairs), groups(*pairs[::-1])
    assert len(one.compared["d"]) == 200 and one.compared == other.compared
    assert "Articles with more than 200 readers: 1." in " ".join(one.notes(with_lift=False))
