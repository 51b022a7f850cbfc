import math

import pytest
import torch
from rouge_score.rouge_scorer import RougeScorer

from perducer_core.baselines.pens import reinforcement
from perducer_core.baselines.pens.reinforcement import LanguageModel
from perducer_core.evaluation.metrics.overlap import Tokens

CLAUSES = ["the bus fares will rise", "the new bus is quiet", "fares rise in may", "it rained", "the bus"]


def test_clauses_end_at_commas_and_full_stops_outside_numbers():
    found = reinforcement.clauses("It cost 4.2 million, or 5,000 each. Really...")
    assert [" ".join(each.items) for each in found] == ["it cost 4 2 million", "or 5 000 each", "really"]


@pytest.mark.parametrize(
    "headline", ["the bus fares rise in the bus", "bus", "nothing shared", "", CLAUSES[0]]
)
def test_coverage_agrees_with_rouge_score(headline):
    scores = [RougeScorer(["rouge1", "rouge2", "rougeL"]).score(clause, headline) for clause in CLAUSES]
    parts = [
        ("rouge1", "fmeasure"),
        *((a, b) for a in ("rouge2", "rougeL") for b in ("fmeasure", "precision")),
    ]
    expected = sum(sum(sorted(getattr(each[a], b) for each in scores)[-3:]) / 3 for a, b in parts)
    body = reinforcement.clauses(", ".join(CLAUSES))
    assert reinforcement.coverage(Tokens(headline.split()), body) == pytest.approx(expected)


def test_an_empty_body_cannot_be_covered():
    assert reinforcement.coverage(Tokens(["bus"]), reinforcement.clauses("")) == 0


def test_fluency_by_hand():
    assert reinforcement.fluency(["a", "b", "a", "c"], 100) == pytest.approx((0.462117 + 3 / 4) / 2)


@pytest.mark.parametrize(("steps", "expected"), [(3, [14 / 3, 16 / 3, 0.08]), (2, [14 / 3, 16 / 3 + 0.08])])
def test_step_rewards_by_hand(steps, expected):
    # "fares" has R1-F = RL-F = 2/3 and RL-P = 1, so 7/3. "fares rise" has all five scores at 1.
    body = reinforcement.clauses("Fares rise.")
    found = reinforcement.step_rewards(["fares", "rise"], body, steps=steps, personalization=0.5, fluency=0.3)
    assert found == pytest.approx(expected)


def test_returns_by_hand():
    assert reinforcement.discounted([1, 0, 2]) == pytest.approx([2.9208, 1.96, 2])


def test_perplexities_agree_with_transformers_own_loss_on_each_text_alone(tiny_gpt2):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    texts = ["Bus", "Fares rise by 20 cents in January"]
    tokenizer, model = (
        AutoTokenizer.from_pretrained(tiny_gpt2),
        AutoModelForCausalLM.from_pretrained(tiny_gpt2),
    )
    rows = [torch.tensor([[2, *tokenizer.encode(text, add_special_tokens=False)]]) for text in texts]
    expected = [math.exp(model(ids, labels=ids).loss.item()) for ids in rows]
    *found, too_long = LanguageModel(tiny_gpt2).perplexities([*texts, "fares " * 200])
    assert found == pytest.approx(expected, rel=1e-4)
    assert math.isfinite(too_long)
