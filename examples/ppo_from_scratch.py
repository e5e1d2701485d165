"""PPO from nothing, in the style of CleanRL, for two-seat Condottiere.

The collector plays the games and gives each seat its own rewards, so the rest is single-agent PPO.
Half of the games are self-play, and the others are against the heuristic that the end also scores against.
"""

import argparse

import torch
from torch import nn

from sellsword_training import Collector, evaluate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=6_000_000, help="moves to play, the heuristic's included")
parser.add_argument("--games", type=int, default=2000, help="games against each rival at the end")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

TABLES, ROLLOUT_STEPS, MINIBATCHES = 512, 32, 16
LEARNING_RATE, MAX_GRAD_NORM = 2e-3, 0.5
GAMMA, GAE_LAMBDA = 1.0, 0.9
CLIP, VALUE_WEIGHT, ENTROPY_WEIGHT = 0.2, 0.5, 0.02


def layer(inputs, outputs, gain=2**0.5):
    linear = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(linear.weight, gain)
    nn.init.zeros_(linear.bias)
    return linear


class ActorCritic(nn.Module):
    def __init__(self, spec, width=128):
        super().__init__()
        self.trunk = nn.Sequential(layer(spec.layout.size, width), nn.ReLU(), layer(width, width), nn.ReLU())
        self.actor = layer(width, len(spec.actions), gain=0.01)
        self.critic = layer(width, 1, gain=1)

    def forward(self, observations, masks):
        shared = self.trunk(observations)
        return self.actor(shared).masked_fill(masks == 0, -1e9), self.critic(shared).flatten()


torch.manual_seed(args.seed)
torch.set_num_threads(1)
collector = Collector(
    "condottiere", TABLES, args.seed, opponents=["heuristic-v0"], opponent_share=0.5, num_players=2
)
network = ActorCritic(collector.spec)
optimiser = torch.optim.Adam(network.parameters(), eps=1e-5, fused=True)


@torch.no_grad()
def policy(observations, masks):
    logits, values = network(torch.from_numpy(observations), torch.from_numpy(masks))
    return logits.numpy(), values.numpy()


updates = max(args.steps // (TABLES * ROLLOUT_STEPS), 1)
for update in range(updates):
    remaining = 1 - update / updates
    optimiser.param_groups[0]["lr"] = LEARNING_RATE * remaining

    # Play. There is a row for each decision of each seat that the policy holds.
    decisions = collector.collect(policy, ROLLOUT_STEPS)
    observations = torch.from_numpy(decisions.observations)
    masks = torch.from_numpy(decisions.masks)
    actions = torch.from_numpy(decisions.actions)
    old_log_probs = torch.from_numpy(decisions.log_probs)
    advantages = torch.from_numpy(decisions.advantages(GAMMA, GAE_LAMBDA))
    returns = advantages + torch.from_numpy(decisions.values)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

    # Learn. Games are cheap here, so each decision is used only once.
    for rows in torch.randperm(len(decisions)).tensor_split(MINIBATCHES):
        logits, values = network(observations[rows], masks[rows])
        distribution = torch.distributions.Categorical(logits=logits, validate_args=False)
        ratio = (distribution.log_prob(actions[rows]) - old_log_probs[rows]).exp()
        clipped = ratio.clamp(1 - CLIP, 1 + CLIP)

        policy_loss = -torch.min(advantages[rows] * ratio, advantages[rows] * clipped).mean()
        value_loss = nn.functional.mse_loss(values, returns[rows])
        entropy = distribution.entropy().mean()
        loss = policy_loss + VALUE_WEIGHT * value_loss - ENTROPY_WEIGHT * remaining * entropy

        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), MAX_GRAD_NORM)
        optimiser.step()

    if update % 25 == 0:
        print(f"{collector.steps:>10,} steps: value loss {value_loss:.3f}, entropy {entropy:.2f}")


def agent(observations, masks, rng):
    logits, _ = policy(observations, masks)
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # A sample from the softmax.


for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", agent, against=rival, games=args.games, num_players=2)
    low, high = result.win_rate_ci
    print(f"Against {rival}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")
