"""The second stage of training: advantage actor-critic, with rewards by the formulas of the authors' code."""

import math
import re
from collections.abc import Sequence
from heapq import nlargest
from itertools import pairwise
from statistics import fmean

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from perducer_core.baselines.fitting import fit
from perducer_core.baselines.pens.data import Batcher, Example, visits
from perducer_core.baselines.pens.model import PointerGenerator, Rollout, live_steps, sample
from perducer_core.baselines.pens.settings import ReinforcementOptions
from perducer_core.baselines.pretrained import load_network, load_tokenizer
from perducer_core.core.device import choose_device, frozen_dtype
from perducer_core.core.hashing import derive_seed
from perducer_core.core.pretrained import revision
from perducer_core.evaluation.metrics.overlap import Tokens, rouge_l, rouge_n
from perducer_core.text.words import words

_CLAUSE_END = re.compile(r"[,.](?!\d)")  # not the mark in 5,000 or 4.2
_CRITIC_WIDTH = 64  # a judgement
# These belong to the formulas.
_BEST_CLAUSES = 3
_FLUENT_PERPLEXITY = 50
_COVERAGE_WEIGHT, _FINAL_WEIGHT = 2.0, 0.1
_DISCOUNT = 0.98


class LanguageModel:
    """GPT-2, or another decoder-only model."""

    def __init__(self, model: str) -> None:
        self.model = model
        self._network = load_network(model, "AutoModelForCausalLM", dtype=frozen_dtype(choose_device()))
        self._tokenizer = load_tokenizer(model, split_special_tokens=True, padding_side="right")
        self._tokenizer.pad_token = self._tokenizer.eos_token

    @torch.no_grad()
    def perplexities(self, texts: Sequence[str]) -> list[float]:
        """Each text follows the token that parts documents, so that its first word is scored too."""
        tokenizer, network = self._tokenizer, self._network
        batch = tokenizer(list(texts), add_special_tokens=False, padding=True, return_tensors="pt")
        longest = getattr(network.config, "max_position_embeddings", None)
        targets, real = (
            batch[key][:, :longest].to(network.device) for key in ("input_ids", "attention_mask")
        )
        start = torch.full_like(targets[:, :1], tokenizer.eos_token_id)
        # Padding is on the right, where a causal model's real tokens cannot see it.
        inputs = torch.cat([start, targets[:, :-1]], dim=1)
        logits = network(inputs, attention_mask=real, use_cache=False).logits
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), targets.flatten(), reduction="none"
        )
        return ((losses.view_as(real) * real).sum(1) / real.sum(1)).exp().tolist()


class ActorCritic(nn.Module):
    def __init__(self, actor: PointerGenerator) -> None:
        super().__init__()
        self.actor = actor
        self.critic = nn.Sequential(
            nn.Linear(actor.merge.out_features, _CRITIC_WIDTH), nn.ReLU(), nn.Linear(_CRITIC_WIDTH, 1)
        )

    def losses(self, rollout: Rollout, earned: Sequence[Sequence[float]]) -> tuple[Tensor, Tensor]:
        """The actor's, -sum_t (Q_t - V(o_t)) log P(y_t), and the critic's squared error.

        `earned` has each headline's reward at each of its steps. Neither loss reaches the other's weights.
        """
        returns = pad_sequence([torch.tensor(discounted(each)) for each in earned], batch_first=True)
        values = self.critic(rollout.outputs.detach())[..., 0]  # [batch, steps]
        live = live_steps(rollout.written)
        advantages = (returns.to(values.device) - values) * live
        actor = -(advantages.detach() * rollout.log_probabilities).sum(1).mean()
        return actor, (advantages.square().sum(1) / live.sum(1)).mean()


def reinforce(
    network: PointerGenerator, corpus: Batcher, options: ReinforcementOptions, judge: LanguageModel
) -> None:
    """Train `network` in place. The loss that is printed is the mean reward, negated."""
    torch.manual_seed(derive_seed(corpus.fold_data.settings.seed, "pens/critic"))
    agent = ActorCritic(network)

    def loss(examples: Sequence[Example]) -> Tensor:
        ids, users = corpus.inputs(examples)
        rollout = sample(network, ids, users, max_tokens=corpus.max_tokens)
        earned = earnings(corpus, judge, [each.doc_id for each in examples], users, rollout.written)
        actor, critic = agent.losses(rollout, earned)
        # Their gradient is what counts. Their value says nothing of progress, so the reward's replaces it.
        return (actor + critic) - (actor + critic).detach() - sum(map(sum, earned)) / len(earned)

    critic_share = options.critic_learning_rate / options.learning_rate
    fit(
        corpus.fold_data,
        "pens/reinforcement",
        agent,
        loss,
        list(visits(corpus.fold_data)),
        [],
        options,
        depends_on=[corpus.identity, network.dropout.p, revision(judge.model)],
        rates=lambda name: critic_share if name.startswith("critic.") else 1.0,
    )


def earnings(
    corpus: Batcher, judge: LanguageModel, doc_ids: Sequence[str], users: Tensor, written: Tensor
) -> list[list[float]]:
    """For each row of `written`, the reward at each of its steps."""
    articles = [corpus.article(doc_id) for doc_id in doc_ids]
    headlines = [article.words(ids) for article, ids in zip(articles, written.tolist(), strict=True)]
    texts = [article.text(words) for article, words in zip(articles, headlines, strict=True)]
    with torch.autocast(users.device.type, enabled=False):  # The judges have their own precision.
        click_scores = (corpus.recommender.news_vectors(texts) * users.cpu()).sum(1).tanh().tolist()
        perplexities = judge.perplexities(texts)
    return [
        step_rewards(
            headline,
            clauses(article.opening),
            steps=min(len(headline) + 1, written.shape[1]),
            personalization=personalization,
            fluency=fluency(headline, perplexity),
        )
        for article, headline, personalization, perplexity in zip(
            articles, headlines, click_scores, perplexities, strict=True
        )
    ]


def clauses(body: str) -> list[Tokens]:
    return [Tokens(found) for clause in _CLAUSE_END.split(body) if (found := words(clause))]


def coverage(headline: Tokens, body: Sequence[Tokens]) -> float:
    """The sum of five ROUGE scores, each averaged over the three clauses on which it is highest: 0 to 5."""
    scores = zip(*(_rouge_scores(headline, clause) for clause in body), strict=True)
    return sum(fmean(nlargest(_BEST_CLAUSES, each)) for each in scores)


def fluency(headline: Sequence[str], perplexity: float) -> float:
    """The mean of a language model's approval and the share of tokens that are not repeats: 0 to 1."""
    return (math.tanh(_FLUENT_PERPLEXITY / perplexity) + len(set(headline)) / len(headline)) / 2


def step_rewards(
    headline: Sequence[str], body: Sequence[Tokens], *, steps: int, personalization: float, fluency: float
) -> list[float]:
    """Each token earns what it adds to the coverage, and the last step earns the other two rewards.

    There is one more step than there are tokens if the headline ended of its own accord.
    """
    covered = [coverage(Tokens(words(" ".join(headline[:end]))), body) for end in range(steps + 1)]
    rewards = [_COVERAGE_WEIGHT * (after - before) for before, after in pairwise(covered)]
    rewards[-1] += _FINAL_WEIGHT * (personalization + fluency)
    return rewards


def discounted(rewards: Sequence[float]) -> list[float]:
    """The returns Q_t = r_t + 0.98 Q_(t+1)."""
    returns = [0.0]
    for reward in reversed(rewards):
        returns.append(reward + _DISCOUNT * returns[-1])
    return returns[:0:-1]


def _rouge_scores(headline: Tokens, clause: Tokens) -> tuple[float, ...]:
    """ROUGE-1's F1, and the F1 and precision of ROUGE-2 and ROUGE-L."""
    bigrams, subsequence = rouge_n(headline, clause, n=2), rouge_l(headline, clause)
    return (
        rouge_n(headline, clause, n=1),
        bigrams,
        _precision(bigrams, len(headline) - 1, len(clause) - 1),
        subsequence,
        _precision(subsequence, len(headline), len(clause)),
    )


def _precision(f1: float, own: int, other: int) -> float:
    """From F1 = 2 shared / (own + other)."""
    return f1 * (own + other) / (2 * own) if f1 else 0.0
