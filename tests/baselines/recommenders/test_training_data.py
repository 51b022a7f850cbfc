from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from perducer_core.baselines.recommenders.clicks import histories_before, training_clicks
from perducer_core.baselines.recommenders.settings import VocabularyOptions
from perducer_core.baselines.recommenders.vocabulary import PAD, SPECIALS, build_vocabulary, tokens
from perducer_core.core.errors import PerDucerError
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.text.vectors import read_vectors


def reading(fold_data, *paths):
    """A lower-case letter is a click, and a capital a skip."""
    events = [[Event("click" if each.islower() else "skip", each.lower()) for each in path] for path in paths]
    return replace(fold_data, training=[Trajectory(0, str(n), tuple(each)) for n, each in enumerate(events)])


def test_a_click_follows_its_history_and_faces_only_what_was_never_opened(fold_data):
    clicks = training_clicks(reading(fold_data, "aXbCYc"))
    assert [(each.history(1), each.opened[each.place], each.unclicked) for each in clicks] == [
        (["a"], "b", ["x", "y"]),
        (["b"], "c", ["x", "y"]),
    ]


def test_an_article_that_is_opened_again_is_not_predicted_from_itself(fold_data):
    assert [each.opened[each.place] for each in training_clicks(reading(fold_data, "aabbXc"))] == ["b", "c"]


def test_clicks_far_from_any_skip_are_only_history(fold_data):
    clicks = training_clicks(reading(fold_data, "abcdefghijklmnZ", "abc"))
    assert "".join(each.opened[each.place] for each in clicks) == "efghijklmn"
    assert clicks[0].history(50) == list("abcd")


def test_without_skips_other_readers_articles_are_the_negatives(fold_data):
    assert [set(each.unclicked) for each in training_clicks(reading(fold_data, "ab", "cd"))] == [
        {*"cd"},
        {*"ab"},
    ]


def test_no_held_out_article_is_trained_on(fold_data):
    used = {doc_id for each in training_clicks(fold_data) for doc_id in (*each.opened, *each.unclicked)}
    assert used and not used & fold_data.held_out


def test_a_tested_reader_is_known_by_the_clicks_before_their_first_held_out_article(two_tastes):
    held_out = two_tastes.slates.filter(split="validation")
    assert histories_before(two_tastes, held_out) == {
        own: [f"{own}{day}" for day in range(6)] for own in "ab"
    }
    assert histories_before(two_tastes, held_out, without={"a0", "a5"})["a"] == ["a1", "a2", "a3", "a4"]


def test_tokens_are_lower_case_words_and_marks():
    assert tokens("Blåbær's <pad> 5,000!") == ["blåbær", "'", "s", "<", "pad", ">", "5", ",", "000", "!"]


def test_the_vocabulary_has_training_words_only_with_the_files_vectors(two_tastes, glove):
    written = [Event("summarize", "a0", "Own words"), Event("summarize", "a1", "made up", surrogate=True)]
    fold_data = replace(two_tastes, training=[*two_tastes.training, Trajectory(0, "c", tuple(written))])
    vocabulary = build_vocabulary(fold_data, VocabularyOptions(glove=glove, width=3, min_count=1))
    words, vectors = read_vectors(Path(glove), first=8)
    assert set(vocabulary.words) == {*SPECIALS, *words, "own", "words"}
    assert np.array_equal(vocabulary.embeddings[vocabulary.encode(" unseen ".join(words))], vectors)
    assert not vocabulary.embeddings[PAD].any()
    assert "8 of the 10 words" in vocabulary.notes[0]
    assert (
        "own" not in build_vocabulary(fold_data, VocabularyOptions(glove=glove, width=3, min_count=2)).index
    )
    with pytest.raises(PerDucerError, match="min_count"):
        build_vocabulary(fold_data, VocabularyOptions(glove=glove, width=3, min_count=1000))


@pytest.mark.models
def test_the_stand_in_is_labelled_and_puts_related_words_together(two_tastes):
    vocabulary = build_vocabulary(two_tastes, VocabularyOptions(width=4, min_count=1))
    money, dollars, teachers = vocabulary.embeddings[vocabulary.encode("money dollars teachers")]
    assert money.shape == (4,)
    assert money @ dollars > 0 > money @ teachers
    assert "stand in for GloVe" in vocabulary.notes[0]
