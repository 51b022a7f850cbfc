"""The second stage: advantage actor-critic, on the articles that readers opened."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from perducer_core.baselines.fitting import fit
from perducer_core.baselines.pens import rewards
from perducer_core.baselines.pens.decoding import Rollout, sample
from perducer_core.baselines.pens.examples import Corpus, Example, visits
from perducer_core.baselines.pens.language_model import LanguageModel
from perducer_core.baselines.pens.network import PointerGenerator, live_steps
from perducer_core.baselines.pens.settings import ReinforcementOptions
from perducer_core.cache import code_digest
from perducer_core.pretrained import revision
from perducer_core.seeds import derive_seed

_CRITIC_WIDTH = 64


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
    network: PointerGenerator, corpus: Corpus, options: ReinforcementOptions, judge: LanguageModel
) -> None:
    """Train `network` in place. The loss that is printed is the mean reward, negated."""
    torch.manual_seed(derive_seed(corpus.study.settings.seed, "pens/critic"))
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
        corpus.study,
        "pens/reinforcement",
        agent,
        loss,
        list(visits(corpus.study)),
        [],
        options,
        depends_on=[
            corpus.identity,
            network.dropout.p,
            revision(judge.model),
            code_digest("text/overlap.py", "text/words.py"),
        ],
        rates=lambda name: critic_share if name.startswith("critic.") else 1.0,
    )


def earnings(
    corpus: Corpus, judge: LanguageModel, doc_ids: Sequence[str], users: Tensor, written: Tensor
) -> list[list[float]]:
    """For each row of `written`, the reward at each of its steps."""
    articles = [corpus.article(doc_id) for doc_id in doc_ids]
    headlines = [article.words(ids) for article, ids in zip(articles, written.tolist(), strict=True)]
    texts = [article.text(words) for article, words in zip(articles, headlines, strict=True)]
    with torch.autocast(users.device.type, enabled=False):  # The judges have their own precision.
        appeal = (corpus.recommender.news_vectors(texts) * users.cpu()).sum(1).tanh().tolist()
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
            articles, headlines, appeal, perplexities, strict=True
        )
    ]
