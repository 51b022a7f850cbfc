"""The two training stages: the likelihood of people's headlines, and then advantage actor-critic."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from perducer_core.baselines.fitting import fit
from perducer_core.baselines.pens import rewards
from perducer_core.baselines.pens.data import Batcher, Example, padded, pretraining_examples, visits
from perducer_core.baselines.pens.model import PointerGenerator, Rollout, live_steps, sample
from perducer_core.baselines.pens.rewards import LanguageModel
from perducer_core.baselines.pens.settings import PensOptions, ReinforcementOptions
from perducer_core.baselines.recommenders.vocabulary import END, tokens
from perducer_core.core.hashing import derive_seed
from perducer_core.runtime.pretrained import revision

_CRITIC_WIDTH = 64


def pretrain(network: PointerGenerator, corpus: Batcher, options: PensOptions) -> list[str]:
    """Train `network` in place. Returns notes on what it learnt from."""

    def loss(examples: Sequence[Example]) -> Tensor:
        targets = [
            corpus.article(each.doc_id).target(each.summary or "", max_tokens=corpus.max_tokens)
            for each in examples
        ]
        return network.likelihood_loss(*corpus.inputs(examples), padded(targets, fill=END))

    training, validation = pretraining_examples(corpus.fold_data, own_summaries=options.own_summaries)
    if any(each.events is not None for each in training):
        network.standardize(corpus.readers)
    fit(
        corpus.fold_data,
        "pens/pretraining",
        network,
        loss,
        training,
        validation,
        options.pretraining,
        depends_on=[corpus.identity, options.own_summaries, options.dropout],
    )
    return _notes(corpus, training, most=options.pretraining.max_examples)


def _notes(corpus: Batcher, examples: Sequence[Example], *, most: int | None) -> list[str]:
    total = dropped = cut = 0
    for each in examples:
        words = tokens(each.summary or "")
        kept = sum(map(corpus.article(each.doc_id).can_write, words))
        total, dropped, cut = (
            total + len(words),
            dropped + len(words) - kept,
            cut + (kept >= corpus.max_tokens),
        )
    notes = [
        f"The pointer-generator had {len(examples)} summaries to learn from. {dropped} of their {total} "
        f"tokens were dropped, being in neither its vocabulary nor the article, and {cut} summaries were "
        f"cut to {corpus.max_tokens} tokens."
    ]
    if own := sum(each.events is not None for each in examples):
        notes.append(
            f"{own} of those summaries are readers' own, each learnt with its reader's vector. The published "
            "model learns from editors' headlines alone."
        )
    if most and most < len(examples):
        notes.append(f"Pre-training used a sample of {most} of them.")
    return notes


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
        returns = pad_sequence([torch.tensor(rewards.discounted(each)) for each in earned], batch_first=True)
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
        depends_on=[
            corpus.identity,
            network.dropout.p,
            revision(judge.model),
        ],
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
        rewards.step_rewards(
            headline,
            rewards.clauses(article.opening),
            steps=min(len(headline) + 1, written.shape[1]),
            personalization=personalization,
            fluency=rewards.fluency(headline, perplexity),
        )
        for article, headline, personalization, perplexity in zip(
            articles, headlines, click_scores, perplexities, strict=True
        )
    ]
