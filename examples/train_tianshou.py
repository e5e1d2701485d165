"""Tianshou's PPO learns two-seat Condottiere by self-play."""

import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.torch_utils import policy_within_training_step
from torch import nn

import sellsword
from sellsword_training import evaluate

TABLES, GAMES_PER_UPDATE = 32, 64


class Critic(nn.Sequential):
    def forward(self, seen):
        return super().forward(torch.tensor(seen.obs))


class Actor(nn.Sequential):
    def forward(self, seen, state=None, info=None):
        return super().forward(torch.tensor(seen.obs)).masked_fill(torch.tensor(seen.mask) == 0, -1e9), state


class SelfPlayPPO(PPO):
    """Stock PPO credits a payoff only to the seat that moved last. Here each seat's decisions lead to its own."""

    @torch.no_grad()
    def _add_returns_and_advantages(self, batch, buffer, indices):
        batch.v_s = self.critic(batch.obs).flatten()
        values, returns = batch.v_s.numpy(), np.zeros(len(batch), np.float32)
        seats = [int(name.removeprefix("player_")) for name in batch.obs.agent_id]
        for row in reversed(range(len(batch))):  # The buffer holds whole games.
            if batch.done[row]:
                ahead = batch.rew[row].copy()
            returns[row] = ahead[seats[row]]
            ahead[seats[row]] += (1 - self.gae_lambda) * (values[row] - returns[row])
        batch.returns = torch.tensor(returns)
        batch.adv = batch.returns - batch.v_s
        return batch


def make_env():
    return PettingZooEnv(sellsword.env("condottiere", num_players=2))


torch.manual_seed(0)
np.random.seed(0)  # noqa: NPY002 (Tianshou shuffles with the global generator)
env, envs = make_env(), DummyVectorEnv([make_env] * TABLES)
envs.seed(0)
inputs = env.observation_space["observation"].shape[0]
actor = Actor(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, env.action_space.n))
algorithm = SelfPlayPPO(
    policy=DiscreteActorPolicy(actor=actor, action_space=env.action_space),
    critic=Critic(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 1)),
    optim=AdamOptimizerFactory(lr=3e-3),
    gae_lambda=0.9,
)
collector = Collector(algorithm, envs, VectorReplayBuffer(TABLES * 2000, TABLES))
with policy_within_training_step(algorithm.policy):
    for _ in range(12):
        collector.collect(n_episode=GAMES_PER_UPDATE, reset_before_collect=True)
        algorithm.update(collector.buffer, batch_size=512, repeat=4)
        collector.reset_buffer()


@torch.no_grad()
def policy(observations, masks, rng):
    logits = actor(Batch(obs=observations, mask=masks))[0].numpy()
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # A sample from the softmax.


for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", policy, against=rival, num_players=2)
    low, high = result.win_rate_ci
    print(f"Against {rival}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")
