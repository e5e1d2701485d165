"""RLlib's multi-agent PPO learns two-seat Condottiere by self-play. RLlib starts a local Ray if none runs."""

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import nn

import sellsword
from sellsword_training import evaluate


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's default module takes no Dict observation, and knows nothing of masks."""

    def setup(self):
        inputs = self.observation_space["observation"].shape[0]
        self.actor = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, self.action_space.n))
        self.critic = nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 1))

    def logits(self, observations, masks):
        return self.actor(observations).masked_fill(masks == 0, -1e9)

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        return {Columns.ACTION_DIST_INPUTS: self.logits(seen["observation"], seen["action_mask"])}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


register_env("condottiere", lambda _: PettingZooEnv(sellsword.env("condottiere", num_players=2)))
algorithm = (
    PPOConfig()
    .environment("condottiere")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=16, batch_mode="complete_episodes")
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
    .training(
        train_batch_size_per_learner=4000,
        minibatch_size=500,
        num_epochs=4,
        lr=3e-3,
        gamma=1.0,
        lambda_=0.9,
        clip_param=0.2,
        use_kl_loss=False,
    )
    .debugging(seed=0)
    .build_algo()
)
for _ in range(10):
    algorithm.train()
module = algorithm.get_module("shared")
algorithm.stop()


@torch.no_grad()
def policy(observations, masks, rng):
    logits = module.logits(torch.tensor(observations), torch.tensor(masks)).numpy()
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # A sample from the softmax.


for rival in ("random", "heuristic-v0"):
    result = evaluate("condottiere", policy, against=rival, num_players=2)
    low, high = result.win_rate_ci
    print(f"Against {rival}: {result.win_rate:.1%} ({low:.1%} to {high:.1%})")
