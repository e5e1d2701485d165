"""OpenSpiel's DQN learns two-seat Condottiere against a random rival, and `evaluate` scores it."""

import numpy as np
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.random_agent import RandomAgent
from open_spiel.python.pytorch.dqn import DQN

import sellsword
from sellsword_training import evaluate

sellsword.register_open_spiel()
env = rl_environment.Environment("sellsword_condottiere", players=2)
env.seed(0)
inputs, actions = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
learner = DQN(
    0,
    inputs,
    actions,
    hidden_layers_sizes=[64],
    optimizer_str="adam",
    learning_rate=1e-3,
    update_target_network_every=100,
    epsilon_decay_duration=10_000,
    replay_buffer_capacity=30_000,
    seed=0,
)
seats = [learner, RandomAgent(1, actions)]

for _ in range(400):
    step = env.reset()
    while not step.last():
        step = env.step([seats[step.current_player()].step(step).action])
    learner.step(step)


def policy(observations, masks, rng):
    turns = zip(observations, masks, strict=True)
    return [learner.act_epsilon_greedy(seen, np.flatnonzero(mask), epsilon=0)[0] for seen, mask in turns]


for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", policy, against=rival, games=400, num_players=2)
    print("Against {}: {:.1%} ({:.1%} to {:.1%})".format(rival, result.win_rate, *result.win_rate_ci))
