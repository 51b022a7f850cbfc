import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from perducer_core.baselines.fitting import weights_digest
from perducer_core.baselines.options import read_options
from perducer_core.baselines.pens import reinforcement
from perducer_core.baselines.pens.data import Example, pretraining_examples, visits
from perducer_core.baselines.pens.reinforcement import LanguageModel, earnings
from perducer_core.baselines.pens.settings import PRESETS, PensOptions
from perducer_core.baselines.pens.system import run, train, write
from perducer_core.baselines.recommenders.vocabulary import END, tokens
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import TrainedEntry
from perducer_core.evaluation.metrics.overlap import Tokens
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event, Trajectory
from perducer_core.text.words import words

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def entry(tmp_path_factory, tiny_gpt2):
    """Make the entry of a tiny baseline."""
    glove, rng = tmp_path_factory.mktemp("glove") / "glove.txt", np.random.default_rng(0)
    glove.write_text("".join(f"{word} {' '.join(map(str, rng.normal(size=8)))}\n" for word in ("the", "a")))

    def make(encoder="nrms", **changes):
        recommender = {"encoder": encoder, "vocabulary": {"glove": str(glove)}, "body_tokens": 8}
        keys = {
            "recommender": recommender | {"training": {"epochs": 1, "max_examples": 32}},
            "width": 16,
            "body_tokens": 40,
            "headline_tokens": 8,
            "pretraining": {"epochs": 2, "max_examples": 32, "learning_rate": 0.01},
            "reinforcement": {"batch_size": 4, "max_examples": 8, "fluency_model": tiny_gpt2},
        }
        return TrainedEntry(key="trained.pens", method="pens", size="quick", **keys | changes)

    return make


def trained(fold_data, entry):
    return train(fold_data, read_options(PensOptions, entry, PRESETS["quick"]))[:2]


def texts(replies):
    return {query_id: reply.text for query_id, reply in replies.items()}


@pytest.mark.parametrize(("encoder", "injection"), [("nrms", 1), ("naml", 2), ("ebnr", 1)])
def test_every_query_gets_a_headline_with_the_recommenders_figures(
    fold_data, slates, entry, encoder, injection
):
    fold_data = replace(fold_data, slates=slates)
    outcome = run(fold_data, entry(encoder, injection=injection))
    recommender = trained(fold_data, entry(encoder, injection=injection))[1].recommender
    assert outcome.replies.keys() == {query.query_id for query in fold_data.queries}
    assert all(each.text and each.seconds and each.prompt_tokens == 40 for each in outcome.replies.values())
    assert "auc" in outcome.figures
    assert outcome.figures == recommender.evaluate()[0]
    for said in ("glove.txt", "stands in for GPT-2", "cut to 40 tokens", "readers' own", "can copy"):
        assert said in " ".join(outcome.notes)


def test_a_second_run_reuses_the_first(fold_data, entry):
    assert run(fold_data, entry()).replies == run(fold_data, entry()).replies  # their seconds too


def test_both_stages_change_the_weights_and_the_likelihood_rises(fold_data, entry):
    idle = {"epochs": 1, "max_examples": 1, "learning_rate": 1e-9}
    (untrained, corpus), (pretrained, _), (reinforced, _) = (
        trained(fold_data, each)
        for each in (entry(pretraining=idle, reinforcement=None), entry(reinforcement=None), entry())
    )
    examples = pretraining_examples(fold_data, own_summaries=True)[1]
    targets = corpus.targets(examples)
    before, after = (
        each.likelihood_loss(*corpus.inputs(examples), targets) for each in (untrained, pretrained)
    )
    assert after < before - 0.05
    assert weights_digest(reinforced) != weights_digest(pretrained)


def test_no_test_article_shapes_the_weights(fold_data, entry):
    tested = fold_data.held_out - {query.doc_id for query in fold_data.validation}
    seen = tuple(Event(CLICK, doc_id) for doc_id in sorted(tested))
    fold_data = replace(
        fold_data, validation=[replace(each, history=each.history + seen) for each in fold_data.validation]
    )
    other = Document("Zebras win the cup", "Zebras won the cup on Monday, the zebras said.", "sports")
    first, second, third = (
        weights_digest(trained(replace(fold_data, documents=fold_data.documents | changed), entry("naml"))[0])
        for changed in (
            {},
            dict.fromkeys(tested, other),
            dict.fromkeys(fold_data.training_articles[:40], other),
        )
    )
    assert first == second != third


def test_a_querys_title_never_reaches_its_headline_but_its_body_does(fold_data, entry):
    query = fold_data.queries[0]
    fold_data, own = replace(fold_data, queries=[query]), fold_data.documents[query.doc_id]
    first, retitled, rewritten = (
        texts(
            run(
                replace(fold_data, documents=fold_data.documents | {query.doc_id: each}), entry("naml")
            ).replies
        )
        for each in (own, own._replace(title="Zebras win"), own._replace(body="Zebras won. Okapis lost."))
    )
    assert first == retitled != rewritten


def test_a_reader_is_known_by_what_they_opened_before(fold_data, entry):
    _, corpus = trained(fold_data, entry(reinforcement=None))
    a, b, c, d = fold_data.training_articles[:4]
    events = (Event(CLICK, a), Event(SKIP, b), Event(CLICK, c), Event(SUMMARIZE, c, "Mine"), Event(CLICK, d))
    users = corpus.inputs([Example(c, events=events, position=3), Example(c)])[1]
    everyone = [
        [event.doc_id for event in each.events if event.action != SKIP] for each in fold_data.training
    ]
    everyone = corpus.recommender.user_vectors(everyone)
    torch.testing.assert_close(users[0], corpus.recommender.user_vectors([[a]])[0])
    torch.testing.assert_close(users[1], everyone.mean(0))


def test_only_a_readers_own_words_are_learnt_with_their_vector(fold_data):
    a, b, c = fold_data.training_articles[:3]
    events = (Event(SUMMARIZE, a, "Mine"), Event(SKIP, b), Event(SUMMARIZE, c, "Picked", surrogate=True))
    fold_data = replace(fold_data, training=[Trajectory(0, "reader", events)])
    editors = [Example(doc_id, fold_data.documents[doc_id].title) for doc_id in (a, b, c)]
    training, validation = pretraining_examples(fold_data, own_summaries=True)
    assert training == [*editors, Example(a, "Mine", events, 0)]
    assert not {event.doc_id for each in validation for event in each.events or ()} & fold_data.held_out
    assert pretraining_examples(fold_data, own_summaries=False)[0] == editors
    assert [each.doc_id for each in visits(fold_data)] == [a, c]


def test_a_headline_earns_all_three_rewards(fold_data, entry, tiny_gpt2):
    _, corpus = trained(fold_data, entry(reinforcement=None))
    doc_id, judge = fold_data.training_articles[0], LanguageModel(tiny_gpt2)
    article = corpus.article(doc_id)
    body = article.opening
    text = article.text(tokens(body)[:5])
    news = corpus.recommender.news_vectors([text])
    written = torch.tensor([[*article.ids[:5], END, END]])
    [earned] = earnings(corpus, judge, [doc_id], news / news.square().sum(), written)
    covered = reinforcement.coverage(Tokens(words(text)), reinforcement.clauses(body))
    fluent = reinforcement.fluency(tokens(text), *judge.perplexities([text]))
    assert len(earned) == 6
    assert sum(earned[:5]) == pytest.approx(2 * covered)
    assert earned[5] == pytest.approx(0.1 * (math.tanh(1) + fluent))


def test_a_paragraph_has_the_tasks_length_and_a_new_reader_is_served(fold_data, entry):
    fold_data = replace(
        fold_data, task=fold_data.task.model_copy(update={"style": "paragraph", "max_new_tokens": 30})
    )
    network, corpus = trained(fold_data, entry(reinforcement=None))
    network.generate.bias.detach()[END] = -50
    [reply] = write(network, corpus, [replace(fold_data.queries[0], history=())], beams=1).values()
    assert 8 < len(tokens(reply.text)) <= 30


@pytest.mark.parametrize("size", PRESETS)
def test_presets_are_valid_and_a_wrong_key_is_named(size):
    assert read_options(PensOptions, TrainedEntry(method="pens"), PRESETS[size]).injection == 1
    with pytest.raises(PerDucerError, match=r"trained\.x\.injection is 3"):
        read_options(PensOptions, TrainedEntry(key="trained.x", method="pens", injection=3), PRESETS[size])
