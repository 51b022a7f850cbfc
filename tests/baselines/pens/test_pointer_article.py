from dataclasses import replace

import numpy as np
import pytest

from perducer_core.baselines.pens.data import EncodedArticle, common_words
from perducer_core.baselines.recommenders.vocabulary import END, SPECIALS, UNKNOWN, Vocabulary, tokens
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, Event, Trajectory

VOCABULARY = Vocabulary([*SPECIALS, "the", "fares", "rise"], np.arange(7.0)[:, None], [])
BODY = "Orlenby's fares rise. Fares in Orlenby top $5,000, the BBC says. The end."


def test_unknown_words_get_ids_of_their_own_and_come_back():
    article = EncodedArticle("Orlenby fares irk Orlenby", VOCABULARY, max_tokens=9)
    assert (article.ids, article.cut) == ([7, 5, 8, 7], False)
    assert article.target("Absent Orlenby fares rise", max_tokens=9) == [7, 5, 6, END]
    assert article.target("Absent Orlenby fares rise", max_tokens=3) == [7, 5, END]
    assert article.words([8, 6, END, 7]) == ["irk", "rise"]


def test_a_long_body_is_cut_and_an_empty_one_holds_a_token():
    article = EncodedArticle("fares rise Orlenby", VOCABULARY, max_tokens=2)
    assert (article.ids, article.cut, article.can_write("orlenby")) == ([5, 6], True, False)
    assert article.opening == "fares rise "
    assert EncodedArticle(" ", VOCABULARY, max_tokens=2).ids == [UNKNOWN]


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (BODY, "BBC says the Orlenby's fares top $5,000"),
        (BODY, "fares, the end. Orlenby's"),
        ("İzmir fares rise", "fares rise"),
        ("", "the fares"),
    ],
)
def test_text_has_the_articles_capitals_and_spacing(body, text):
    assert EncodedArticle(body, VOCABULARY, max_tokens=99).text(tokens(text)) == text


def test_common_words_are_counted_by_article_and_keep_their_embeddings(fold_data):
    documents = {
        "a": Document("Rise", "fares fares"),
        "b": Document("", "the rise"),
        "c": Document("", "the"),
    }
    training = [Trajectory(0, "reader", (Event(CLICK, "a"), Event(CLICK, "b")))]
    found = common_words(
        replace(fold_data, documents=documents, training=training), VOCABULARY, min_articles=2
    )
    assert found.words == [*SPECIALS, "rise"]
    assert found.embeddings[:, 0].tolist() == [0, 1, 2, 3, 6]
