from dataclasses import replace

import pytest
import torch
from transformers import AutoTokenizer, RobertaConfig, RobertaModel

from perducer_core.baselines import simcls
from perducer_core.baselines.simcls import Scorer, best_first, quality, ranking_loss
from perducer_core.core.errors import PerDucerError
from perducer_core.core.paths import cache_folder
from perducer_core.core.settings import FrozenEntry, SummarizerSettings
from perducer_core.summarizers.backends.vanilla import Proposal, VanillaSummarizer

SOURCE = "The ferry will stop for the winter, and pupils will sleep at a hostel."
TEXTS = ["Ferry stops", "Pupils will sleep at a hostel this winter", "Nobody is pleased"]


@pytest.fixture(scope="module")
def tiny_roberta(tiny_bart, tmp_path_factory):
    folder = tmp_path_factory.mktemp("roberta")
    tokenizer = AutoTokenizer.from_pretrained(tiny_bart)
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = RobertaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=66, initializer_range=0.3, **sizes
    )
    torch.manual_seed(0)
    RobertaModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def small(fold_data, tiny_bart):
    summarizers = fold_data.settings.summarizers | {
        "tiny": SummarizerSettings(backend="vanilla", model=tiny_bart, context_tokens=80)
    }
    return replace(
        fold_data,
        settings=fold_data.settings.model_copy(update={"summarizers": summarizers}),
        task=fold_data.task.model_copy(update={"max_new_tokens": 6}),
    )


@pytest.fixture
def entry(tiny_roberta):
    training = {"epochs": 2, "max_examples": 4, "max_validation": 2}
    keys = {"method": "simcls", "summarizer": "tiny", "scorer": tiny_roberta, "training": training}
    return lambda **changes: FrozenEntry(key="systems.simcls", **keys | changes)


def test_the_loss_is_the_hand_worked_one():
    """One apart: (0.21 + 0) / 2. Two apart: 0.12. Above the reference: (0 + 0.15 + 0.05) / 3."""
    loss = ranking_loss(torch.tensor([0.5, 0.7, 0.6]), torch.tensor(0.55), margin=0.01)
    assert float(loss) == pytest.approx(0.105 + 0.12 + 0.2 / 3)
    assert ranking_loss(torch.tensor([0.7, 0.6, 0.5]), torch.tensor(0.8), margin=0.01) == 0


def test_candidates_are_ordered_by_rouge():
    """ROUGE-1 and -L are 2 * 2 / (2 + 4), and ROUGE-2 is 2 * 1 / (1 + 3)."""
    assert quality("Ferry stops", "ferry stopped for winter") == pytest.approx((2 / 3 + 1 / 2 + 2 / 3) / 3)
    assert best_first(TEXTS, "Pupils in a hostel") == [TEXTS[1], TEXTS[0], TEXTS[2]]


@pytest.mark.parametrize("trained_layers", [None, 1, 9])
def test_a_score_is_the_cosine_of_the_whole_networks_first_states(tiny_roberta, trained_layers):
    network, tokenizer = (
        RobertaModel.from_pretrained(tiny_roberta),
        AutoTokenizer.from_pretrained(tiny_roberta),
    )
    first = [network(**tokenizer(text, return_tensors="pt"))[0][0, 0] for text in (SOURCE, *TEXTS)]
    expected = torch.cosine_similarity(first[0][None], torch.stack(first[1:]))
    scorer = Scorer(tiny_roberta, trained_layers=trained_layers).eval()
    torch.testing.assert_close(scorer(SOURCE, TEXTS), expected)
    assert any(each.requires_grad for each in scorer.lower.parameters()) == (trained_layers is None)


@pytest.mark.slow
@pytest.mark.parametrize("trained_layers", [None, 1])
def test_training_teaches_the_scorer_to_pass_over_the_first_candidate(
    small, entry, monkeypatch, trained_layers
):
    """Every editor writes the same title, and the candidate that the untrained scorer likes least is it."""
    rankings = {query.query_id: [] for query in small.queries}
    scorer = Scorer(entry().scorer, trained_layers=None).eval()
    worst, middle, best = (TEXTS[index] for index in scorer(SOURCE, TEXTS).argsort())
    proposal = Proposal(SOURCE, [best, middle, worst])
    monkeypatch.setattr(VanillaSummarizer, "candidates", lambda _, requests, **__: [proposal] * len(requests))
    titled = replace(
        small, documents={key: each._replace(title=worst) for key, each in small.documents.items()}
    )
    training = {"epochs": 4, "batch_size": 1, "learning_rate": 0.01, "max_examples": 8, "max_validation": 1}
    outcome = simcls.run(titled, entry(training=training, trained_layers=trained_layers), rankings)
    assert {reply.text for reply in outcome.replies.values()} == {worst}


@pytest.mark.slow
def test_the_rows_share_a_scorer_that_never_saw_a_held_out_article(small, entry, monkeypatch):
    trained_on, fit = [], simcls.fit

    def watched(fold_data, name, module, loss, training, *others, **options):
        trained_on.extend(training)
        return fit(fold_data, name, module, loss, training, *others, **options)

    monkeypatch.setattr(simcls, "fit", watched)
    last_words = {
        each.query_id: small.documents[each.doc_id].body.lower().split()[-3:] for each in small.queries
    }
    plain = simcls.run(small, entry(cues="plain"), {query_id: [] for query_id in last_words})
    cued = simcls.run(small, entry(), last_words)

    assert len(list((cache_folder() / "checkpoints").glob("simcls-*"))) == 1
    known = {(small.documents[key].body, small.documents[key].title) for key in small.training_articles}
    assert trained_on
    assert {(each.source, each.reference) for each in trained_on} <= known
    assert plain.replies.keys() == cued.replies.keys() == last_words.keys()
    assert all(reply.text and reply.seconds and reply.prompt_tokens for reply in cued.replies.values())
    assert [each.text for each in plain.replies.values()] != [each.text for each in cued.replies.values()]
    assert "trained on 4 summaries" in cued.notes[0]
    assert "inputs were too long" in cued.notes[1]
    assert simcls.run(small, entry(), last_words) == cued


def test_wrong_settings_are_explained(small, entry, tiny_bart):
    with pytest.raises(PerDucerError, match=r"systems\.simcls\.summarizer has the extractive backend"):
        simcls.run(small, entry(summarizer="extractive"), {})
    with pytest.raises(PerDucerError, match=r"systems\.simcls\.candidates is 1"):
        simcls.run(small, entry(candidates=1), {})
    with pytest.raises(PerDucerError, match="Set `scorer` to a RoBERTa"):
        simcls.run(small, entry(scorer=tiny_bart), {})
