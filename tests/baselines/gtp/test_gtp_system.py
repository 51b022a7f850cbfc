"""GTP from end to end, on a tiny BART."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import pytest
import torch

from perducer_core.baselines import bart, fitting
from perducer_core.baselines.gtp import train as training
from perducer_core.baselines.gtp.settings import options_of
from perducer_core.baselines.gtp.system import run
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import TrainedEntry
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, Event, Trajectory, only_clicks

pytestmark = pytest.mark.slow

TRAIN_CONFIG = {
    "epochs": 2,
    "batch_size": 4,
    "learning_rate": 0.01,
    "warmup": 0,
    "max_examples": 8,
    "max_validation": 2,
}


class Phase(NamedTuple):
    loss: str
    training: list
    before: str
    after: str
    losses: list


@pytest.fixture(scope="module")
def small(fold_data, slates):
    """Short histories, each of which opens with a click on a further test article."""

    def shortened(query):
        written = [event for event in query.history if event.summary]
        return replace(query, history=(Event(CLICK, "further"), *written[:3]))

    return replace(
        fold_data,
        task=fold_data.task.model_copy(update={"max_new_tokens": 4}),
        documents={**fold_data.documents, "further": Document("Further news", "There is more.")},
        held_out=fold_data.held_out | {"further"},
        training=[each.with_events(each.events[:40]) for each in fold_data.training],
        validation=list(map(shortened, fold_data.validation)),
        queries=list(map(shortened, fold_data.queries[:2])),
        slates=slates,
    )


@pytest.fixture
def gtp(small, tiny_bart, shared_cache, monkeypatch):
    """Run GTP, and give its outcome and what each phase was trained on. Runs share what they have stored."""
    monkeypatch.setenv("PERDUCER_CACHE", str(shared_cache))

    def watched(fold_data=small, *, recommender={}, **changes):  # noqa: B006
        phases = defaultdict(list)

        def fit(fold_data, name, module, loss, examples, *others, **options):
            before = fitting.weights_digest(module)
            losses = fitting.fit(fold_data, name, module, loss, examples, *others, **options)
            phase = Phase(loss.__name__, examples, before, fitting.weights_digest(module), losses)
            phases[name.removeprefix("gtp/")].append(phase)

        monkeypatch.setattr(bart, "fit", fit)
        tiny = {
            "model": tiny_bart,
            "frozen_layers": None,
            "article_tokens": 40,
            "draft_tokens": 24,
            "beams": 1,
            "shots": 2,
            "recommender": {"model": tiny_bart, "body_tokens": 0, "training": TRAIN_CONFIG} | recommender,
        } | dict.fromkeys(["generator", "pretraining", "finetuning"], TRAIN_CONFIG)
        return run(fold_data, TrainedEntry(key="trained.gtp", method="gtp", **tiny | changes)), phases

    return watched


def sources(phases, name="pretraining"):
    return [source for source, _ in phases[name][0].training]


def codes(phases, name="pretraining"):
    return torch.stack([source.code for source in sources(phases, name)])


def texts(replies):
    return {query_id: reply.text for query_id, reply in replies.items()}


def test_zero_shot_learns_from_editors_alone_and_answers_every_query(gtp, small):
    outcome, phases = gtp()
    assert list(phases) == ["generator", "pretraining"]
    titles = {small.documents[doc_id].title for doc_id in small.training_articles}
    for [phase] in phases.values():
        assert phase.losses[-1][0] < phase.losses[0][0]
        assert {target for _, target in phase.training} <= titles
    assert phases["pretraining"][0].loss == "pretraining_loss"
    ids = [query.query_id for query in small.queries]
    assert list(outcome.replies) == list(outcome.variants["generator"]) == ids
    # The generator's 40 tokens, and then the customizer's 24 after the user's 5.
    assert {each.prompt_tokens for each in outcome.replies.values()} == {40 + 24 + 5}
    assert 0 <= outcome.figures["auc"] <= 1
    assert any("generator reads 40 tokens" in note for note in outcome.notes)


def test_held_out_text_changes_no_weight_and_a_querys_title_no_input(gtp, small, monkeypatch):
    written, write = [], training.Customizer.write

    def watched(self, shown, *others, **options):
        written.append([self.key(each) for each in shown])
        return write(self, shown, *others, **options)

    def run_with(documents):
        written.clear()
        monkeypatch.setattr(training, "method_digest", lambda _: len(runs))  # Nothing stored is read.
        fold_data = replace(small, documents={**small.documents, **documents}, queries=small.queries[:1])
        outcome, phases = gtp(fold_data, protocol="intra_user")
        assert len(phases) == 3
        runs.append(([phase.after for [phase] in phases.values()], written.copy(), texts(outcome.replies)))

    monkeypatch.setattr(training.Customizer, "write", watched)
    runs, asked = [], small.queries[0].doc_id
    tested = small.held_out - {query.doc_id for query in small.validation}
    assert asked in tested
    run_with({})
    run_with({asked: small.documents[asked]._replace(title="A secret title")})
    run_with(dict.fromkeys(tested, Document("Zebras", "Quite another text. It is about zebras.")))
    plain, retitled, rewritten = runs
    assert retitled == plain
    assert rewritten[0] == plain[0] and rewritten[1] != plain[1]


def test_intra_user_starts_each_reader_afresh_and_resumes_without_training(gtp, small, shared_cache):
    outcome, phases = gtp(protocol="intra_user")
    assert phases["pretraining"][0].after == gtp()[1]["pretraining"][0].after
    own = [{event.summary for event in query.history} for query in small.queries]
    assert len(phases["finetuning"]) == len({query.user_id for query in small.queries}) > 1
    for phase in phases["finetuning"]:
        assert phase.before == phases["pretraining"][0].after
        assert phase.after != phase.before and phase.losses[-1][0] < phase.losses[0][0]
        assert any({target for _, target in phase.training} <= each for each in own)
    assert not list(shared_cache.rglob("gtp-finetuning*"))
    again, phases = gtp(protocol="intra_user")
    assert again.replies == outcome.replies and "finetuning" not in phases


def test_a_reader_who_wrote_nothing_gets_the_zero_shot_reply(gtp, small):
    first = small.queries[0]
    fold_data = replace(small, queries=[replace(first, user_id="new", history=()), small.queries[1]])
    outcome, _ = gtp(fold_data, protocol="intra_user")
    assert outcome.replies[first.query_id] == gtp(fold_data)[0].replies[first.query_id]
    assert any(note.startswith("1 of 2 queries get GTP without fine-tuning") for note in outcome.notes)


@pytest.mark.models
@pytest.mark.parametrize("sampling", ["diversity", "similarity"])
def test_inter_user_with_sampling_by_the_sentence_embedder(gtp, small, sampling):
    outcome, phases = gtp(protocol="inter_user", sampling=sampling, shots=1)
    assert len(outcome.replies) == 2 and phases["finetuning"]
    written = {event.summary for each in small.training for event in each.events}
    assert all({target for _, target in phase.training} <= written for phase in phases["finetuning"])
    assert any("stands in for SimCSE" in note for note in outcome.notes)


def test_plain_bart_changes_the_codes_alone(gtp):
    full, ablated = gtp()[1], gtp(recommender={"trained": False})[1]
    assert [each.text for each in sources(full)] == [each.text for each in sources(ablated)]
    assert not torch.allclose(codes(full), codes(ablated))


def test_without_masked_user_modelling(gtp):
    [full], [ablated] = gtp()[1]["pretraining"], gtp(masked_user_modelling=False)[1]["pretraining"]
    assert ablated.loss == "loss" and ablated.before == full.before and ablated.after != full.after


def test_without_self_boosting_the_draft_stands_alone(gtp, small):
    bodies = {each.title: each.body for each in small.documents.values()}
    [full], [ablated] = gtp()[1]["pretraining"], gtp(self_boosting=False)[1]["pretraining"]
    for (longer, title), (draft, _) in zip(full.training, ablated.training, strict=True):
        assert longer.text.startswith(draft.text)
        support = longer.text.removeprefix(draft.text).strip()
        assert len(support) > 40 and support[:20] in bodies[title]


def test_pens_rows_repeat_an_article_with_other_codes(gtp, small):
    both = [Event(CLICK, doc_id) for doc_id in small.training_articles[:2]]
    training = [Trajectory(0, "x", tuple(both)), Trajectory(0, "y", tuple(both[::-1]))]
    fold_data, plain = replace(small, training=training), {"trained": False}
    rows, shared = (gtp(fold_data, pretrain_on=each, recommender=plain)[1] for each in ("pens", "pens_sh"))
    assert [each.text for each in sources(rows)] == [each.text for each in sources(shared) for _ in "xy"]
    # A reader's first click has no history, and so the code of an unknown reader.
    assert codes(rows).norm(dim=1).tolist() == pytest.approx([0, 1, 1, 0])
    assert codes(shared).norm(dim=1).tolist() == pytest.approx([1, 1])


def test_early_fusion_reads_the_article_with_the_code(gtp, small):
    outcome, phases = gtp(fusion="early")
    assert {each.text for each in sources(phases)} <= {each.body for each in small.documents.values()}
    assert codes(phases).any()
    assert {each.prompt_tokens for each in outcome.replies.values()} == {40 + 5}


def test_two_stage_has_no_code_and_starts_from_plain_bart(gtp):
    outcome, phases = gtp(protocol="inter_user", control_code=False, pretrain_on="none")
    assert list(phases) == ["generator", "finetuning"] and not outcome.figures
    assert {phase.before for phase in phases["finetuning"]} == {phases["generator"][0].before}
    assert {each.code for each in sources(phases, "finetuning")} == {None}


def test_early_fusion_starts_from_the_generator(gtp):
    _, phases = gtp(fusion="early", control_code=False)
    assert phases["pretraining"][0].before == phases["generator"][0].after


def test_paragraphs_are_learnt_from_readers_summaries_with_the_title_in_view(gtp, small):
    outcome, phases = gtp(replace(small, task=small.task.model_copy(update={"style": "paragraph"})))
    written = {event.summary for each in small.training for event in each.events}
    assert {target for [phase] in phases.values() for _, target in phase.training} <= written
    assert set(sources(phases, "generator")) <= {
        f"{title}\n{body}" for title, body, _ in small.documents.values()
    }
    assert any("in place of editors' headlines" in note for note in outcome.notes)


@pytest.mark.parametrize("protocol", ["intra_user", "inter_user"])
def test_few_shot_refuses_a_log_of_clicks_before_loading_a_model(gtp, small, protocol):
    fold_data = replace(
        small,
        training=[each.with_events(only_clicks(each.events)) for each in small.training],
        histories={},
        queries=[replace(each, history=tuple(only_clicks(each.history))) for each in small.queries],
    )
    with pytest.raises(PerDucerError, match=f"trained.gtp.protocol: {protocol} .* Use zero_shot"):
        gtp(fold_data, protocol=protocol, model="never read")


def test_zero_shot_without_pretraining_is_refused(gtp):
    with pytest.raises(PerDucerError, match="would never train the customizer"):
        gtp(pretrain_on="none")


@pytest.mark.parametrize(("protocol", "shots", "rate"), [("intra_user", 80, 1e-6), ("inter_user", 200, 6e-6)])
def test_each_protocol_has_the_papers_fine_tuning(fold_data, protocol, shots, rate):
    options = options_of(TrainedEntry(method="gtp", size="paper", protocol=protocol), fold_data.settings)
    assert (options.shots, options.finetuning.learning_rate) == (shots, rate)
