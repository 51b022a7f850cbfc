from perducer_core.datasets.load import read_corpus

HEADER = ["", "worker_id", "Article", "Category", "Question_answer", "Worker_summary", "Worker_source"]


def test_articles_are_keyed_on_their_whole_text(folder, write):
    rain, snow = ("Været i dag, kort fortalt. " * 40 + ending for ending in ["Regn.", "Snø."])
    rows = [("7", rain, "Vått"), ("7", snow, "Hvitt"), ("007", f"{rain} ", "Grått"), ("7", rain, "Igjen")]
    write(
        "sum.csv",
        [HEADER, *([0, user, f" {body}", " Vær", "?", f" {text}", "?"] for user, body, text in rows)],
    )
    corpus = read_corpus(folder)
    assert corpus.format == "personalsum"
    assert set(corpus.documents.drop("doc_id").rows()) == {("", rain, "Vær"), ("", snow, "Vær")}
    bodies = dict(corpus.documents.select("doc_id", "body").rows())
    assert [(user, bodies[doc], text) for user, doc, _, _, text, _ in corpus.events.rows()] == [
        ("007", rain, "Grått"),
        ("7", rain, "Vått"),
        ("7", snow, "Hvitt"),
    ]
    assert corpus.dropped == {"repeated_summary": 1}


def test_the_real_file(reference_data):
    corpus = read_corpus(reference_data("data/personalsum"))
    assert (corpus.documents.height, corpus.events.height, corpus.events["user_id"].n_unique()) == (
        72,
        219,
        14,
    )
    assert sum(corpus.dropped.values()) == 276 - 219
