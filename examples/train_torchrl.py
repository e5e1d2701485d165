"""TorchRL's PPO learns two-seat Condottiere by self-play."""

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import sellsword
from sellsword_training import evaluate

SEEN, LOGITS, VALUE = ("seats", "observation", "observation"), ("seats", "logits"), ("seats", "value")
ESTIMATES = {"value": VALUE, "advantage": ("seats", "advantage"), "value_target": ("seats", "target")}

torch.manual_seed(0)
table = sellsword.env("condottiere", num_players=2)
env = PettingZooWrapper(
    table, use_mask=True, categorical_actions=True, group_map={"seats": table.possible_agents}, seed=0
)
inputs, actions = env.observation_spec[SEEN].shape[-1], table.action_space("player_0").n
network = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, actions))
actor = ProbabilisticActor(
    TensorDictModule(network, [SEEN], [LOGITS]),
    in_keys={"logits": LOGITS, "mask": ("seats", "action_mask")},
    out_keys=[env.action_key],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 1)), [SEEN], [VALUE])

advantages = GAE(gamma=1.0, lmbda=0.95, value_network=critic)
advantages.set_keys(
    reward=env.reward_key, done=("seats", "done"), terminated=("seats", "terminated"), **ESTIMATES
)
loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
loss.set_keys(action=env.action_key, sample_log_prob=actor.log_prob_keys[0], **ESTIMATES)
optimiser = torch.optim.Adam(loss.parameters(), lr=3e-3)

for steps in Collector(env, actor, frames_per_batch=2000, total_frames=20_000):
    # A payoff also lands on the rows of waiting seats. So estimate over all rows, then keep those that acted.
    with torch.no_grad():
        advantages(steps)
    decisions = steps["seats"][steps["seats", "mask"]]
    for _ in range(4):
        for rows in torch.randperm(len(decisions)).split(250):
            losses = loss(TensorDict(seats=decisions[rows], batch_size=len(rows)))
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimiser.step()


@torch.no_grad()
def policy(observations, masks, rng):
    logits = network(torch.tensor(observations)).masked_fill(torch.tensor(masks) == 0, -torch.inf).numpy()
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # A sample from the softmax.


for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", policy, against=rival, num_players=2)
    low, high = result.win_rate_ci
    print(f"Against {rival}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")
