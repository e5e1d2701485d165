"""TorchRL's MAPPO trains a Samurai Spirit team on the parallel API: one actor for all, and a centralised critic.

To learn in a minute, two seats hold an easy village with many barricades, and each defence earns a reward.
"""

import torch
from pettingzoo.utils import BaseParallelWrapper
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, MultiAgentMLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import sellsword
from sellsword_training import evaluate

OPTIONS = {"num_players": 2, "difficulty": "easy", "barricades": 20}
SEEN, LOGITS, VALUE = ("team", "observation"), ("team", "logits"), ("team", "value")
ESTIMATES = {"value": VALUE, "advantage": ("team", "advantage"), "value_target": ("team", "target")}


class PaysForDefences(BaseParallelWrapper):
    def step(self, actions):
        observations, rewards, *rest = super().step(actions)
        extra = 0.1 * (self.unwrapped.game.history[-1].action == "defend")
        return observations, {agent: reward + extra for agent, reward in rewards.items()}, *rest


torch.manual_seed(0)
table = PaysForDefences(sellsword.parallel_env("samurai_spirit", mask_in="info", **OPTIONS))
env = PettingZooWrapper(
    table, use_mask=True, categorical_actions=True, group_map={"team": table.possible_agents}, seed=0
)
inputs, actions = env.observation_spec[SEEN].shape[-1], table.action_space("player_0").n
shape = {"n_agents": table.max_num_agents, "share_params": True, "num_cells": [64]}
network = MultiAgentMLP(inputs, actions, centralized=False, **shape)
actor = ProbabilisticActor(
    TensorDictModule(network, [SEEN], [LOGITS]),
    in_keys={"logits": LOGITS, "mask": ("team", "action_mask")},
    out_keys=[env.action_key],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(MultiAgentMLP(inputs, 1, centralized=True, **shape), [SEEN], [VALUE])

advantages = GAE(gamma=1.0, lmbda=0.95, value_network=critic, deactivate_vmap=True)
advantages.set_keys(
    reward=env.reward_key, done=("team", "done"), terminated=("team", "terminated"), **ESTIMATES
)
loss = ClipPPOLoss(actor, critic, normalize_advantage=True, normalize_advantage_exclude_dims=[-2])
loss.set_keys(action=env.action_key, sample_log_prob=actor.log_prob_keys[0], **ESTIMATES)
optimiser = torch.optim.Adam(loss.parameters(), lr=2e-3)

# A waiting seat has one action, so its rows give the actor no gradient, and need no special care.
for steps in Collector(env, actor, frames_per_batch=1500, total_frames=15_000):
    with torch.no_grad():
        advantages(steps)
    for _ in range(4):
        for rows in torch.randperm(len(steps)).split(250):
            losses = loss(steps[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()


@torch.no_grad()
def policy(observations, masks, rng):
    as_both_seats = torch.tensor(observations)[:, None].expand(-1, table.max_num_agents, -1)
    return (
        network(as_both_seats)[:, 0].masked_fill(torch.tensor(masks) == 0, -torch.inf).argmax(dim=1).numpy()
    )


for name, team in {"A random team": "random", "The trained team": policy}.items():
    result = evaluate("samurai_spirit", team, **OPTIONS)
    print("{} wins {:.1%} ({:.1%} to {:.1%})".format(name, result.win_rate, *result.win_rate_ci))
