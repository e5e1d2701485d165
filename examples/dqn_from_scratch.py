"""Double DQN with a duelling network, for two-seat Condottiere.

A collector's decision is a whole transition of one seat, so it goes into a replay buffer as it is.
Half of the games are self-play, and the others are against the heuristic that the end also scores against.
"""

import argparse
import copy

import numpy as np
import torch
from torch import nn

from sellsword_training import Collector, evaluate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=2_000_000, help="moves to play, the heuristic's included")
parser.add_argument("--games", type=int, default=2000, help="games against each rival at the end")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

TABLES, ROLLOUT_STEPS = 256, 8
BUFFER_SIZE, BATCH_SIZE, BATCHES = 50_000, 512, 4
LEARNING_RATE, GAMMA, TARGET_RATE = 1e-3, 0.99, 0.3
FIRST_EPSILON, LAST_EPSILON = 0.3, 0.02


class QNetwork(nn.Module):
    def __init__(self, spec, width=128):
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Linear(spec.layout.size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.value = nn.Linear(width, 1)
        self.advantages = nn.Linear(width, len(spec.actions))

    def forward(self, observations, masks):
        shared = self.trunk(observations)
        advantages = self.advantages(shared)
        mean = (advantages * masks).sum(dim=1, keepdim=True) / masks.sum(dim=1, keepdim=True)
        return (self.value(shared) + advantages - mean).masked_fill(masks == 0, -torch.inf)


class ReplayBuffer:
    COLUMNS = ("observations", "masks", "actions", "rewards", "done", "next_observations", "next_masks")

    def __init__(self):
        self.columns, self.added = [], 0

    def add(self, decisions):
        new = [torch.from_numpy(getattr(decisions, name)) for name in self.COLUMNS]
        self.columns = self.columns or [one.new_empty(BUFFER_SIZE, *one.shape[1:]) for one in new]
        rows = (self.added + torch.arange(len(decisions))) % BUFFER_SIZE
        for column, values in zip(self.columns, new, strict=True):
            column[rows] = values
        self.added += len(decisions)

    def sample(self):
        rows = torch.randint(min(self.added, BUFFER_SIZE), (BATCH_SIZE,))
        return [column.index_select(0, rows) for column in self.columns]


torch.manual_seed(args.seed)
torch.set_num_threads(1)
collector = Collector(
    "condottiere", TABLES, args.seed, opponents=["heuristic-v0"], opponent_share=0.5, num_players=2
)
network = QNetwork(collector.spec)
target_network = copy.deepcopy(network).requires_grad_(False)
optimiser = torch.optim.Adam(network.parameters(), fused=True)
buffer = ReplayBuffer()


@torch.no_grad()
def greedy(observations, masks, rng=None):
    return network(torch.as_tensor(observations), torch.as_tensor(masks)).argmax(dim=1).numpy()


def epsilon_greedy(observations, masks):
    """The collector samples from logits, so these are the logarithms of the actions' probabilities."""
    probabilities = np.ones(masks.shape) * epsilon / masks.sum(axis=1, keepdims=True)
    probabilities[np.arange(len(masks)), greedy(observations, masks)] += 1 - epsilon
    return np.log(probabilities), None


updates = max(args.steps // (TABLES * ROLLOUT_STEPS), 1)
for update in range(updates):
    remaining = 1 - update / updates
    epsilon = LAST_EPSILON + (FIRST_EPSILON - LAST_EPSILON) * remaining
    optimiser.param_groups[0]["lr"] = LEARNING_RATE * remaining
    buffer.add(collector.collect(epsilon_greedy, ROLLOUT_STEPS))

    for _ in range(BATCHES):
        observations, masks, actions, rewards, done, next_observations, next_masks = buffer.sample()
        with torch.no_grad():  # One network chooses the next action, and the other says what it is worth.
            best = network(next_observations, next_masks).argmax(dim=1, keepdim=True)
            next_values = target_network(next_observations, next_masks).gather(1, best).flatten()
        values = network(observations, masks).gather(1, actions[:, None]).flatten()
        loss = nn.functional.mse_loss(values, rewards + GAMMA * next_values * ~done)

        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    for old, new in zip(target_network.parameters(), network.parameters(), strict=True):
        old.lerp_(new.detach(), TARGET_RATE)
    if update % 100 == 0:
        print(f"{collector.steps:>10,} steps: loss {loss:.4f}, mean value {values.mean():.2f}")

for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", greedy, against=rival, games=args.games, num_players=2)
    low, high = result.win_rate_ci
    print(f"Against {rival}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")
