from functools import partial

import numpy as np
import polars as pl
import pytest
import torch

from perducer_core.core import tables
from perducer_core.core.tables import SLATES
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query, rounds, with_swapped_histories
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.inducer.click_scores import score_clicks
from perducer_core.inducer.lexicon import Lexicon
from perducer_core.inducer.nodes import embed_graph, make_node_embedder, node_texts, text_vectors
from perducer_core.inducer.queries import Inducer
from perducer_core.inducer.ranking import PHRASE_BONUS, Ranker, rank_together
from perducer_core.inducer.reader_features import ReaderFeatures
from perducer_core.inducer.texts import FoldTexts
from perducer_core.inducer.train_examples import ExampleBuilder, training_excerpts
from perducer_core.inducer.train_fold import fit
from perducer_core.inducer.vocabulary import build_vocabulary
from perducer_core.model import losses
from perducer_core.summarizers.rollout import rolled_out_rankings
from perducer_core.text.embedder import SentenceEmbedder

PLACES = ["mill", "ferry", "bakery", "museum", "quarry", "theatre", "brewery", "airfield"]
DOCUMENTS = {
    place: Document(
        "", f"The {place} will close. Some 1,200 workers lose their jobs. Rare otters swim nearby."
    )
    for place in PLACES
} | {"blank": Document("", "It is so.")}
TASTES = {"labour": "Workers lose jobs", "nature": "Rare otters swim"}
POOL = [
    Trajectory(0, user, (Event("skip", "blank"), *(Event("summarize", each, text) for each in PLACES[:6])))
    for user, text in TASTES.items()
]
HISTORY = {trajectory.user_id: trajectory.events for trajectory in POOL}


@pytest.fixture(scope="module")
def node_embedder(params):
    return make_node_embedder(params.model_copy(update={"seeding": "sbert"}), language="en")


@pytest.fixture(scope="module")
def trained(params, node_embedder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERDUCER_CACHE", str(tmp_path_factory.mktemp("cache")))
        texts = node_texts(DOCUMENTS, POOL, DOCUMENTS)
        seeds = embed_graph(
            DOCUMENTS, texts, node_embedder, SentenceEmbedder(node_embedder.model), language="en"
        )
        vocabulary, _, kept = build_vocabulary(POOL, DOCUMENTS, size=50, language="en")
    fold_texts = FoldTexts(DOCUMENTS, seeds, vocabulary, kept, fold=0, language="en")
    validation = [Query(number, 0, user, "brewery", HISTORY[user]) for number, user in enumerate(TASTES)]
    network, _ = fit(fold_texts, POOL * 16, {}, validation, dict(enumerate(TASTES.values())), params)
    return network.cpu(), fold_texts


def rank(reader, doc_id):
    return rank_together(reader.network, [reader.question(doc_id)])[0]


def ranked(trained, history, doc_id="airfield"):
    reader = Ranker(*trained)
    reader.observe(history)
    return rank(reader, doc_id)


def test_a_documents_own_summaries_are_left_out_of_its_word_rates():
    rows = [
        (0, "a", ["tide", "wall"], [1, 1], [1.0, 0.0]),
        (0, "b", ["tide", "quay", "wall"], [3, 1, 0], [0.5, 0.5, 1.0]),
    ]
    counts = Lexicon(pl.DataFrame(rows, tables.KEPT_WORDS, orient="row")).counts(
        ["tide", "wall"], leaving_out="a"
    )
    # The overall rate is (2 + 1) / (4 + 2), and it counts as two documents.
    assert counts.rate.tolist() == [(0.5 + 1) / 3, 0.5]
    assert counts.documents.tolist() == [1, 0]
    assert counts.log_frequency.tolist() == pytest.approx([np.log(3), 0])
    assert counts.usage.tolist() == pytest.approx([0.6 / 2, 1.1 / 2])


def test_rounds_take_each_readers_queries_in_order():
    queries = [
        Query(0, 0, "a", "x", (Event("click", "x"),)),
        Query(1, 0, "a", "y", ()),
        Query(2, 0, "b", "x", ()),
    ]
    assert [[query.query_id for query in turn] for turn in rounds(queries)] == [[1, 2], [0]]


@pytest.mark.parametrize("readers", ["aaaaaaab", "abcdefgh", "aaaaaaaa"])
def test_a_lone_reader_gets_another_readers_history_if_there_is_one(readers):
    asked = pl.DataFrame({"user_id": [*readers, "a", readers[-1]], "doc_id": [*PLACES, "shared", "shared"]})
    asked = asked.with_row_index("query_id").with_columns(fold=0, history_length=1, surrogate=False)
    swapped = with_swapped_histories(
        asked, [Trajectory(0, each, (Event("click", each),)) for each in set(readers)]
    )
    assert [each.doc_id for each in swapped] == (PLACES if "b" in readers else [])
    assert all(each.history[0].doc_id == each.user_id != readers[each.query_id] for each in swapped)


@pytest.mark.models
@pytest.mark.parametrize("user", TASTES)
def test_each_reader_gets_their_own_angle_of_a_new_article(trained, user):
    phrases = ranked(trained, HISTORY[user]).phrases
    assert set(phrases[0].split()) <= set(TASTES[user].lower().split())
    assert "1,200 workers" in phrases and not {"1,200", "200 workers"} & set(phrases)


@pytest.mark.models
def test_inference_gives_the_logits_that_training_saw(toy, trained, monkeypatch):
    network, fold_texts = trained
    builder = ExampleBuilder(fold_texts, None, typical=network.config.typical_article)
    examples, seen = builder.build(training_excerpts(POOL[:1], max_steps=50)), []
    monkeypatch.setattr(losses, "candidate_loss", lambda logits, _: seen.append(logits) or logits[..., 0])
    with torch.no_grad():
        losses.batch_losses(
            network, toy.collate(examples, torch.from_numpy(fold_texts.nodes.embeddings)), None
        )
    logits = seen[0][-1, -1]
    *history, last = POOL[0].events
    reader = Ranker(*trained)
    for event in history:
        rank(reader, "ferry")  # Asking must leave no trace.
        reader.observe([event])
    scores = dict(zip(*rank(reader, last.doc_id), strict=True))
    phrases, places, starts, _ = fold_texts.article(last.doc_id).offered
    expected = [logits[own].min() + PHRASE_BONUS * (len(own) > 1) for own in np.split(places, starts[1:])]
    found = [scores[each] for each in phrases]
    np.testing.assert_allclose(found, torch.tensor(expected).sigmoid(), atol=1e-4)


@pytest.mark.models
def test_an_article_without_content_words_has_an_empty_ranking(trained):
    assert ranked(trained, [Event("summarize", "blank", TASTES["labour"])], "blank") == ([], [])


@pytest.mark.models
def test_clicks_only_drops_skips_and_keeps_summarized_articles_as_clicks(trained):
    clicks = [Event("click", place) for place in PLACES[:6]]
    query = Query(0, 0, "labour", "airfield", HISTORY["labour"])
    assert Inducer({0: trained}, clicks_only=True).rank([query]) == [ranked(trained, clicks)]
    assert Inducer({0: trained}).rank([query]) != [ranked(trained, clicks)]


@pytest.mark.models
def test_a_rolled_out_summary_shapes_later_queries_only(trained, node_embedder):
    queries = [Query(number, 0, "new", place, ()) for number, place in enumerate(PLACES)]
    embed = partial(text_vectors, node_embedder=node_embedder, embedder=SentenceEmbedder(node_embedder.model))
    jobs, otters = (
        rolled_out_rankings(queries, None, Inducer({0: trained}), embed, gold=dict.fromkeys(range(8), text))
        for text in ("Jobs go as workers lose out", "Otters, rare as they are, swim")
    )
    assert jobs[0] == otters[0] == ranked(trained, [], PLACES[0]).phrases
    assert jobs[7].index("jobs") < otters[7].index("jobs")


@pytest.mark.models
def test_without_times_a_target_is_described_by_every_other_document_and_never_its_own(trained):
    _, fold_texts = trained
    events = HISTORY["labour"]
    (example,) = ExampleBuilder(fold_texts, None).build(
        training_excerpts(POOL[:1], max_steps=200, timed=False)
    )
    memory = ReaderFeatures()
    for event in (events[0], *events[2:]):
        memory.observe(event.action, fold_texts.article(event.doc_id), event.summary)
    expected = memory.describe(fold_texts.article(events[1].doc_id))
    assert all(map(np.array_equal, example.targets[0].candidates, expected))
    assert [target.candidates.support.tolist() for target in example.targets] == [[6, 5]] * 6


@pytest.mark.models
def test_a_held_out_click_never_reaches_the_history_that_foretells_it(trained):
    rows = [
        (0, "test", user, doc_id, "click", None, None, 1)
        for user in "ab"
        for doc_id in ("brewery", "airfield")
    ]
    impressions = pl.DataFrame(rows, SLATES, orient="row")
    before = {"a": (Event("click", "mill"),), "b": (Event("skip", "mill"),)}

    def scored(*later):
        histories = [Trajectory(0, user, (*events, *later)) for user, events in before.items()]
        return score_clicks(impressions, histories, Inducer({0: trained}))

    found = scored()
    assert found.equals(scored(Event("click", "brewery"), Event("click", "ferry")))
    assert found["own"].to_list() == pytest.approx(found["swapped"][[2, 3, 0, 1]].to_list())
    assert found["similarity"][:2].to_list() == pytest.approx((-found["similarity"][2:]).to_list())
    assert (found["own"] != 0).all()
