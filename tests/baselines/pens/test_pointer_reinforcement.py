import pytest
import torch

from perducer_core.baselines.pens.model import Rollout, live_steps, sample
from perducer_core.baselines.pens.reinforcement import ActorCritic
from perducer_core.baselines.recommenders.vocabulary import END

BODIES, USERS = torch.tensor([[4, 10, 5, 11]] * 32), torch.ones(32, 3)


def toy_rewards(rollout):
    """A point for each time that the word 11 is copied."""
    return [
        (row[live] == 11).float().tolist()
        for row, live in zip(rollout.written, live_steps(rollout.written), strict=True)
    ]


def test_both_losses_by_hand(tiny_network):
    agent = ActorCritic(tiny_network())
    agent.critic[-1].weight.detach().zero_()
    agent.critic[-1].bias.detach().fill_(0.5)
    written, chances = torch.tensor([[4, END], [END, END]]), torch.tensor([[-1.0, -2], [-3, -9]])
    actor, critic = agent.losses(Rollout(written, chances, torch.ones(2, 2, 16)), [[1, 2], [4]])
    # The returns are 2.96, 2 and 4, so the advantages are 2.46, 1.5 and 3.5.
    assert actor.item() == pytest.approx((2.46 * 1 + 1.5 * 2 + 3.5 * 3) / 2)
    assert critic.item() == pytest.approx(((2.46**2 + 1.5**2) / 2 + 3.5**2) / 2)


def test_neither_loss_reaches_the_others_weights(tiny_network):
    agent = ActorCritic(tiny_network())
    rollout = sample(agent.actor, BODIES, USERS, max_tokens=4)
    for loss, own in zip(
        agent.losses(rollout, toy_rewards(rollout)), (agent.actor, agent.critic), strict=True
    ):
        agent.zero_grad()
        loss.backward()
        assert {each for each in agent.parameters() if each.grad is not None} == set(own.parameters())


def trained(agent, part):
    """The mean reward and the critic's loss, [updates, 2], while one part learns."""
    optimizer, curve = torch.optim.Adam(part.parameters(), 0.02), []
    for _ in range(40):
        rollout = sample(agent.actor, BODIES, USERS, max_tokens=4)
        actor, critic = agent.losses(rollout, earned := toy_rewards(rollout))
        agent.zero_grad()
        (actor + critic).backward()
        optimizer.step()
        curve.append([sum(map(sum, earned)) / len(earned), critic.item()])
    return torch.tensor(curve)


@pytest.mark.slow
def test_the_actor_raises_the_reward(tiny_network):
    agent = ActorCritic(tiny_network())
    reward = trained(agent, agent)[:, 0]
    assert reward[0] < 0.8 and reward[-5:].mean() > 1.5  # No word may follow itself, so 2 is the most.


@pytest.mark.slow
def test_the_critics_loss_falls(tiny_network):
    agent = ActorCritic(tiny_network())
    trained(agent, agent.actor)
    loss = trained(agent, agent.critic)[:, 1]
    assert loss[-5:].mean() < loss[0] / 2
