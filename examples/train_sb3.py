"""A stock MaskablePPO learns two-seat Condottiere against the heuristic."""

from sb3_contrib import MaskablePPO
from torch import nn

from sellsword_training import SB3VecEnv, evaluate

envs = SB3VecEnv("condottiere", num_envs=256, num_players=2, opponents="heuristic-v0")
model = MaskablePPO(
    "MlpPolicy",
    envs,
    n_steps=32,
    batch_size=512,
    n_epochs=2,
    learning_rate=1e-3,
    gamma=1.0,
    gae_lambda=0.9,
    ent_coef=0.01,
    policy_kwargs={"activation_fn": nn.ReLU},
    seed=0,
    device="cpu",
)
model.learn(500_000)


def policy(observations, masks, rng):
    return model.predict(observations, action_masks=masks)[0]


for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", policy, against=rival, num_players=2)
    low, high = result.win_rate_ci
    print(f"Against {rival}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")
