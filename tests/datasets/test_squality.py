import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.load import read_corpus


def story(passage_id, *answers):
    questions = [{"responses": [{"worker_id": 4, "response_text": answer}]} for answer in answers]
    return {
        "metadata": {"passage_id": passage_id},
        "document": "Once\u2028upon a time. ",
        "questions": questions,
    }


def test_only_the_first_question_gives_summaries(folder, write):
    write("dev.jsonl", [story("2", " The plot. ", "A detail.")])
    write("train.jsonl", [story("1", "Another plot.", "A detail.")])
    corpus = read_corpus(folder)
    assert corpus.format == "squality"
    assert corpus.documents.rows() == [(n, "", "Once\u2028upon a time.", "") for n in "12"]
    assert corpus.events.rows() == [
        ("4", "2", "summarize", None, "The plot.", None),
        ("4", "1", "summarize", None, "Another plot.", None),
    ]


def test_a_story_without_questions_is_refused(folder, write):
    write("dev.jsonl", [story("1", "The plot."), story("2")])
    with pytest.raises(PerDucerError, match=r"dev\.jsonl, line 2: questions"):
        read_corpus(folder)


def test_the_real_files(reference_data):
    corpus = read_corpus(reference_data("data/squality"))
    assert (corpus.documents.height, corpus.events["user_id"].n_unique()) == (127, 24)
    assert corpus.events["doc_id"].value_counts()["count"].to_list() == [4] * 127
    assert corpus.dropped == {}
