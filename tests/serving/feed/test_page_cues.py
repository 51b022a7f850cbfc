import pytest
import torch

from benchmarks.rollout import random_model
from perducer_core.datasets.load import read_corpus
from perducer_core.graph.documents import by_id
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.page import PageRanker
from perducer_core.inducer.ranking import Ranker, rank_together
from perducer_core.serving.feed.prepared import PreparedTexts, decode, for_history, for_ranking
from tests.processes import ROOT


@pytest.mark.models
def test_a_page_gets_the_cues_that_its_articles_get_one_by_one(params, tmp_path):
    documents = list(by_id(read_corpus(ROOT / "data/raw/sample").documents).values())[:5]
    documents.append(documents[0]._replace(body="It is what it is."))
    engine = random_model(documents, params, tmp_path, width=16)._engine
    stored = {
        str(number): decode(for_history(engine, each), for_ranking(engine, each))
        for number, each in enumerate(documents)
    }
    network, texts, found = engine._network, PreparedTexts(stored, "en", []), []
    for weights in (network.interest.scalars["attention"], network.interest.from_prediction):
        torch.nn.init.constant_(weights, 0.5)
    (reader := Ranker(network, texts)).observe([Event("click", "0"), Event("skip", "1"), Event("click", "2")])
    for reads_tallies in (True, False):
        ranker = PageRanker(network, top=10)
        singly = [rank_together(network, [reader.question(each)], top=10)[0].phrases for each in stored]
        assert (ranker.reads_tallies, ranker.cues(reader.state, texts, [*stored])) == (reads_tallies, singly)
        found.append(singly)
        for weights in network.decoder.from_clicks.parameters():
            torch.nn.init.zeros_(weights)
    assert found[0] != found[1]
