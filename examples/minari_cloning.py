"""Offline RL: write a Minari data set of `ppo-v0`'s play, load it again, and clone the policy.

Minari keeps data sets in MINARI_DATASETS_PATH, or else in ~/.minari. A second run reads the first one's.
"""

import gymnasium
import minari
import numpy as np
import torch
from minari.data_collector import EpisodeBuffer
from torch import nn

import sellsword
from sellsword_training import evaluate

DATASET, GAMES = "sellsword/condottiere/ppo-v0", 500

env = gymnasium.make("sellsword/Condottiere-v0", num_players=2, opponents="heuristic-v0")
teacher = sellsword.load_agent("ppo-v0", game="condottiere")


def play(seed):
    observation, info = env.reset(seed=seed)
    observations, masks, steps, is_over = [observation], [info["action_mask"]], [], False
    rng = np.random.default_rng(seed)
    while not is_over:
        action = teacher.act(env.unwrapped.game.turn(), rng)
        observation, reward, terminated, truncated, info = env.step(action)
        observations.append(observation)
        masks.append(info["action_mask"])
        steps.append((action, reward, terminated, truncated))
        is_over = terminated or truncated
    columns = zip(
        ("actions", "rewards", "terminations", "truncations"),
        map(list, zip(*steps, strict=True)),
        strict=True,
    )
    return EpisodeBuffer(
        seed=seed,
        observations=np.stack(observations),
        infos={"action_mask": np.stack(masks)},
        **dict(columns),
    )


if DATASET not in minari.list_local_datasets():
    episodes = [play(seed) for seed in range(GAMES)]
    minari.create_dataset_from_buffers(DATASET, episodes, env=env, eval_env=env, algorithm_name=teacher.name)

episodes = list(minari.load_dataset(DATASET))
# An episode has one more observation and mask than it has actions.
observations = torch.tensor(np.concatenate([one.observations[:-1] for one in episodes]))
masks = torch.tensor(np.concatenate([one.infos["action_mask"][:-1] for one in episodes]))
actions = torch.tensor(np.concatenate([one.actions for one in episodes]))
print(f"Loaded {len(actions):,} decisions of {len(episodes):,} games")

torch.manual_seed(0)
network = nn.Sequential(nn.Linear(observations.shape[1], 128), nn.ReLU(), nn.Linear(128, masks.shape[1]))
optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
for _ in range(8):
    for rows in torch.randperm(len(actions)).split(256):
        logits = network(observations[rows]).masked_fill(masks[rows] == 0, -torch.inf)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, actions[rows]).backward()
        optimiser.step()


@torch.no_grad()
def policy(observations, masks, rng):
    return np.where(masks, network(torch.tensor(observations)).numpy(), -np.inf).argmax(axis=1)


for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", policy, against=rival, num_players=2)
    print("Against {}: {:.1%} ({:.1%} to {:.1%})".format(rival, result.win_rate, *result.win_rate_ci))
