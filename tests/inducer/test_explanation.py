import math
import zlib
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import torch

from perducer_core.core.tables import ATTRIBUTIONS
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.inducer import ranking
from perducer_core.inducer.attributions import shown_queries
from perducer_core.inducer.explanation import explain
from perducer_core.inducer.nodes import embed_graph, node_texts
from perducer_core.inducer.queries import Inducer
from perducer_core.inducer.texts import FoldTexts
from perducer_core.inducer.train_fold import fit
from perducer_core.inducer.vocabulary import build_vocabulary
from perducer_core.text.words import words

BODY = "The {} will close. Many workers lose their jobs. Rare otters swim nearby."
DOCUMENTS = {place: Document(place, BODY.format(place)) for place in ["mill", "ferry", "quarry", "airfield"]}
DOCUMENTS |= {
    "cake": Document("cake", "Bakers ice cakes. Sugar costs more."),
    "blank": Document("", "It is so."),
}
HISTORY = (
    Event("skip", "mill"),
    Event("click", "ferry"),
    Event("summarize", "quarry", "Rare otters swim"),
    Event("summarize", "cake", "Sugar costs more"),
    Event("click", "mill"),
    Event("skip", "cake"),
)
QUERY = Query(7, 0, "ada", "airfield", HISTORY)


class BagOfWords:
    """Seeds and embeds by summing a fixed random vector for each word, so that no model is loaded."""

    def embed(self, texts):
        def vector(word):
            return np.random.default_rng(zlib.crc32(word.encode())).normal(size=64) / 16

        return np.array([sum(map(vector, words(text))) for text in texts])

    def seed(self, texts):
        found = [list(dict.fromkeys(words(text))) for text in texts]
        return [
            SimpleNamespace(embedding=vector, phrases=phrases, scores=[0.0] * len(phrases))
            for vector, phrases in zip(self.embed(texts), found, strict=True)
        ]


@pytest.fixture(scope="module", params=["document", "vocabulary"])
def folds(request, params, tmp_path_factory):
    pool = [Trajectory(0, "ada", HISTORY)]
    settings = params.model_copy(update={"decoder": request.param}, deep=True)
    brief = settings.active.training.model_copy(update={"epochs": 1, "min_updates": 0, "width": 8})
    settings.profiles[settings.profile] = settings.active.model_copy(update={"training": brief})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERDUCER_CACHE", str(tmp_path_factory.mktemp("cache")))
        texts = node_texts(DOCUMENTS, pool, ["airfield", "blank"])
        seeds = embed_graph(DOCUMENTS, texts, BagOfWords(), BagOfWords(), language="en")
        vocabulary, gold, kept = build_vocabulary(pool, DOCUMENTS, size=50, language="en")
        fold_texts = FoldTexts(DOCUMENTS, seeds, vocabulary, kept, fold=0, language="en")
        network, _ = fit(fold_texts, pool, dict(gold.iter_rows()), [QUERY], {7: "Rare otters swim"}, settings)
    # Random weights, under which every event matters.
    random = torch.Generator().manual_seed(0)
    for weights in network.cpu().parameters():
        weights.data = 0.2 * torch.randn(weights.shape, generator=random)
    return {0: (network, fold_texts)}


def logits(folds, history, **options):
    (found,) = Inducer(folds, **options).rank([replace(QUERY, history=tuple(history))])
    return {phrase: math.log(p / (1 - p)) for phrase, p in zip(*found, strict=True)}


@pytest.mark.parametrize(("clicks_only", "measured"), [(False, {1, 2, 3, 4, 5}), (True, {2, 3, 4})])
def test_a_fall_is_what_the_inducer_gives_without_that_event(folds, clicks_only, measured):
    attributions = explain([QUERY], Inducer(folds, clicks_only=clicks_only))
    whole = logits(folds, HISTORY, clicks_only=clicks_only)
    assert set(attributions["events_ago"]) == measured  # All that count, but for the first.
    assert attributions["fall"].abs().max() > 1e-3
    for (ago,), rows in attributions.group_by("events_ago"):
        index = len(HISTORY) - ago
        rest = logits(folds, HISTORY[:index] + HISTORY[index + 1 :], clicks_only=clicks_only)
        assert rows["phrase"].to_list() == list(whole)[:15]
        assert rows["fall"].to_list() == pytest.approx([whole[p] - rest[p] for p in rows["phrase"]], abs=1e-6)
        seen = ("click", HISTORY[index].doc_id, None) if clicks_only else HISTORY[index][:3]
        assert set(rows.select("action", "doc_id", "summary").rows()) == {seen}


def test_an_only_event_is_measured_against_no_history(folds):
    attributions = explain([replace(QUERY, history=HISTORY[:1])], Inducer(folds))
    one, none = logits(folds, HISTORY[:1]), logits(folds, [])
    assert attributions.height > 0
    assert attributions["fall"].to_list() == pytest.approx(
        [one[p] - none[p] for p in attributions["phrase"]], abs=1e-6
    )


def test_no_history_has_no_attributions(folds):
    assert explain([replace(QUERY, history=())], Inducer(folds)).equals(ATTRIBUTIONS.to_frame())


def test_cues_are_in_the_articles_words_unless_the_decoder_is_the_papers(folds, monkeypatch):
    network, texts = folds[0]

    def cues():
        return set(words(" ".join(logits(folds, []))))

    own = set(words(texts.documents["airfield"].body))
    assert cues() and cues() <= own
    monkeypatch.setattr(network, "config", replace(network.config, article_phrases=False))
    assert bool(cues() - own) == (network.config.decoder == "vocabulary")


def test_the_shortlist_starts_with_the_summary_most_like_the_cue(folds, monkeypatch):
    query = replace(QUERY, history=(*HISTORY, Event("summarize", "ferry", "Workers lose jobs")))
    folds[0][1].nodes.add("Workers lose jobs", np.zeros(128))
    for cue, summary in [("otters", "Rare otters swim"), ("jobs", "Workers lose jobs")]:
        monkeypatch.setattr(ranking, "_ranking", lambda *_, cue=cue: ranking.Ranking([cue], [0.5]))
        assert explain([query], Inducer(folds), events=1)["summary"].item() == summary


def test_certain_phrases_and_those_that_leave_the_ranking_have_finite_falls(folds, monkeypatch):
    rankings = iter([(["otters", "jobs"], [1.0, 0.5]), (["otters", "mill"], [1.0, 0.2])])
    monkeypatch.setattr(ranking, "_ranking", lambda *_: ranking.Ranking(*next(rankings)))
    assert explain([QUERY], Inducer(folds), events=1)["fall"].to_list() == pytest.approx([0, math.log(4)])


def test_an_empty_ranking_has_no_attributions(folds, monkeypatch):
    monkeypatch.setattr(ranking, "_ranking", lambda *_: ranking.Ranking([], []))
    assert explain([QUERY], Inducer(folds)).is_empty()


def test_examples_favour_shared_articles_and_need_only_ids():
    readers = {"a": "pqrstu", "b": "ppq"} | dict.fromkeys("cdefghij", "p")
    pairs = [(doc_id, user_id) for doc_id, users in readers.items() for user_id in users]
    queries = pl.DataFrame(pairs, ["doc_id", "user_id"], orient="row").with_row_index("query_id")
    shown = shown_queries(queries)
    articles = [pairs[query_id][0] for query_id in shown]
    assert articles[:6] == list("aaaabb") and len(articles) == 10 and len(set(articles)) == 6
    assert 6 in shown and 7 not in shown  # p's first query on b, and their second
    assert shown_queries(queries.reverse()) == shown
