"""The network that is trained: Stable-Baselines3's masked actor-critic, with a shared trunk."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from sellsword.agents.network import Layer, Network

_ILLEGAL = -1e9


class Trunk(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Box, widths: Sequence[int]) -> None:
        sizes = [observation_space.shape[0], *widths]
        super().__init__(observation_space, sizes[-1])
        self.layers = nn.Sequential(
            *(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU(inplace=True)))
        )

    def forward(self, observations: Tensor) -> Any:
        return self.layers(observations)


class Policy(MaskableActorCriticPolicy):
    def hidden_weights(self) -> list[Tensor]:
        parts = [*self.features_extractor.modules(), *self.mlp_extractor.modules()]
        return [part.weight for part in parts if isinstance(part, nn.Linear)]

    def logits_and_values(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        for_policy, for_value = self.mlp_extractor(self.features_extractor(observations))
        return self.action_net(for_policy), self.value_net(for_value).flatten()

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The same numbers as the inherited method, which builds and validates two distributions to get them."""
        logits, values = self.logits_and_values(obs)
        if action_masks is not None:
            logits = torch.where(action_masks, logits, _ILLEGAL)
        log_chances = logits.log_softmax(dim=1)
        entropy = -(logits.softmax(dim=1) * log_chances).sum(dim=1)
        return values, log_chances.gather(1, actions[:, None]).flatten(), entropy


def to_network(policy: MaskableActorCriticPolicy, activation: str = "relu") -> Network:
    """A copy of the weights that runs without torch."""
    return Network(
        trunk=_layers_of(policy.features_extractor),
        policy=_layers_of(policy.mlp_extractor.policy_net, policy.action_net),
        value=_layers_of(policy.mlp_extractor.value_net, policy.value_net),
        activation=activation,
    )


def _layers_of(*modules: nn.Module) -> list[Layer]:
    linear = [part for module in modules for part in module.modules() if isinstance(part, nn.Linear)]
    return [
        Layer(*(values.numpy(force=True).copy() for values in (part.weight, part.bias))) for part in linear
    ]
