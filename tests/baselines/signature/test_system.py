from dataclasses import replace

import pytest
from safetensors.torch import load_file

from perducer_core.baselines.signature.phrases import NounPhrases
from perducer_core.baselines.signature.settings import Options, preset
from perducer_core.baselines.signature.system import (
    hit_rates,
    load_generator,
    run,
    source,
    train_generator,
    training_targets,
)
from perducer_core.core.errors import PerDucerError
from perducer_core.core.paths import cache_folder
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SUMMARIZE, Event, Trajectory
from perducer_core.summarizers.load import decoding_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def small(fold_data):
    """One training reader, and one article that is asked for with two histories and with none."""
    query = fold_data.queries[0]
    histories = [*((Event(CLICK, doc_id),) for doc_id in fold_data.training_articles[:2]), ()]
    queries = [replace(query, query_id=number, history=each) for number, each in enumerate(histories)]
    return replace(
        fold_data, training=fold_data.training[:1], validation=fold_data.validation[:2], queries=queries
    )


def about_one_article(fold_data, *events):
    documents = {"a": Document("Bank closes", "The bank closes. Jobs go. The hall is sold.")}
    return replace(fold_data, documents=documents, training=[Trajectory(0, "u", events)], validation=[])


def stored(phase):
    return sorted((cache_folder() / "checkpoints").glob(f"signature-{phase}-*"))


def weights():
    tensors = (load_file(path) for path in stored("selector") + stored("generator"))
    return [{name: value.tolist() for name, value in each.items() if name != "curve"} for each in tensors]


def test_hit_rates():
    rankings = [["bus fares", "the mayor", "electric bus", "city"], ["tax"], []]
    found = hit_rates(rankings, ["Mayor says fares for bus rise", "Rain", "Snow"], k=3, language="en")
    assert found == pytest.approx(
        {"selector_hit_rate": (2 / 3 + 0) / 2, "selector_hit_chance": (2 / 4 + 0) / 2}
    )
    assert hit_rates([], [], k=3, language="en") == {}


@pytest.mark.parametrize("size", ["quick", "paper"])
def test_both_selections_have_one_generator_in_each_preset(size):
    individual, holistic = (Options.model_validate(preset(size, holistic=each)) for each in (False, True))
    assert individual.generator == holistic.generator
    assert individual.selector.history_tokens < holistic.selector.history_tokens


def test_the_generator_learns_from_editors_and_readers_but_not_from_surrogates(fold_data):
    events = Event(SUMMARIZE, "a", "Jobs go"), Event(SUMMARIZE, "a", "The hall is sold.", surrogate=True)
    assert training_targets(about_one_article(fold_data, *events)) == [("a", "Bank closes"), ("a", "Jobs go")]


@pytest.mark.models
@pytest.mark.parametrize(("phrases", "allowed"), [("all", ["bank; hall"]), ("one", ["bank", "hall"])])
def test_a_target_is_asked_for_by_its_own_phrases(fold_data, options, monkeypatch, phrases, allowed):
    fold_data = about_one_article(fold_data, Event(SUMMARIZE, "a", "The bank sells its hall"))
    chosen = options(generator={"training_phrases": phrases}).generator
    monkeypatch.setattr("perducer_core.baselines.bart.fit", lambda *given, **_: given[4])
    pairs = train_generator(fold_data, load_generator(fold_data, chosen), NounPhrases("en"), chosen)
    assert pairs[-1] in [
        (f"{each} | {fold_data.documents['a'].body}", "The bank sells its hall") for each in allowed
    ]


@pytest.mark.models
def test_the_generators_loss_falls_and_the_phrases_decide_its_headline(fold_data, options):
    fold_data = about_one_article(
        fold_data, Event(SUMMARIZE, "a", "Jobs go"), Event(SUMMARIZE, "a", "Hall is sold")
    )
    train_config = {"epochs": 80, "learning_rate": 0.01}
    chosen = options(generator={"training": train_config}).generator
    generator = load_generator(fold_data, chosen)
    curve = train_generator(fold_data, generator, NounPhrases("en"), chosen)
    assert curve[-1][0] < 0.1 * curve[0][0]
    sources = [source([phrase], fold_data.documents["a"].body) for phrase in ("jobs", "hall")]
    replies = generator.write(sources, decoding_of(fold_data.settings, fold_data.task), beams=1)
    assert [reply.text for reply in replies] == ["Jobs go", "Hall is sold"]


@pytest.mark.models
def test_the_history_changes_the_phrases_and_the_two_systems_share_a_generator(small, entry):
    for selection in ("individual", "holistic"):
        outcome = run(small, entry(selection=selection, k=5))
        assert list(outcome.replies) == [0, 1, 2]
        assert len({tuple(cues) for cues in outcome.cues.values()}) == 3
        body = small.documents[small.queries[0].doc_id].body.lower()
        assert all(len(cues) == 5 and all(cue in body for cue in cues) for cues in outcome.cues.values())
    assert (len(stored("selector")), len(stored("generator"))) == (2, 1)
    assert set(outcome.figures) == {"selector_hit_rate", "selector_hit_chance"}
    assert "Of 3 queries, 1 had no history, and got the article's first phrases." in outcome.notes
    assert any("noun phrases" in note for note in outcome.notes)


@pytest.mark.models
def test_no_test_article_is_trained_on_and_no_querys_title_is_read(small, entry, tmp_path, monkeypatch):
    asked = small.queries[0].doc_id
    tested = small.held_out - {query.doc_id for query in small.validation}
    changed = {doc_id: Document("Secret", "Secret dollars for secret doctors.") for doc_id in tested}

    def result(name, changes):
        monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / name))
        outcome = run(replace(small, documents=small.documents | changes), entry(k=3))
        return weights(), outcome.cues, [reply.text for reply in outcome.replies.values()]

    first = result("first", {})
    assert len(first[0]) == 2
    assert result("title", {asked: small.documents[asked]._replace(title="Secret")}) == first
    other = result("text", changed)
    assert other[0] == first[0]
    assert other[1] != first[1]


@pytest.mark.models
def test_a_threshold_that_no_phrase_meets_is_named(small, entry):
    with pytest.raises(PerDucerError, match=r"Lower trained\.sp\.selector\.min_articles"):
        run(small, entry(selector={"min_articles": 500}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"selection": "both"}, "trained.sp.selection is 'both'"),
        ({"selector": {"min_articles": 1}}, "min_articles must be 2 or more"),
        ({"selector": {"min_titles": 9}}, "must not exceed max_titles"),
    ],
)
def test_bad_parameters_are_refused(small, entry, changes, message):
    with pytest.raises(PerDucerError, match=message):
        run(small, entry(**changes))
