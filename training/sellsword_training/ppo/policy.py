"""The network that is trained: Stable-Baselines3's masked actor-critic, with a shared trunk."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from sellsword.agents.network import NORM_EPSILON, Layer, Network, SeatColumns, SeatEncoder
from sellsword_training.recipe import Recipe

_ILLEGAL = -1e9

# One decision in this many is learnt without the secrets, so that a checkpoint's value can do without them.
_BLIND_EVERY = 8


class SeatReader(nn.Module):
    def __init__(self, columns: SeatColumns, width: int) -> None:
        super().__init__()
        self.columns = columns
        self.layer = nn.Linear(columns.by_seat.shape[1], width)
        self.by_seat = nn.Buffer(torch.from_numpy(columns.by_seat.ravel()), persistent=False)
        self.rest = nn.Buffer(torch.from_numpy(columns.rest), persistent=False)

    def forward(self, observations: Tensor) -> Tensor:
        rows = len(observations)
        by_seat = observations.gather(1, self.by_seat.expand(rows, -1))
        codes = self.layer(by_seat.view(-1, self.layer.in_features)).relu_()
        codes = codes.view(rows, len(self.columns.by_seat), self.layer.out_features)
        rest = observations.gather(1, self.rest.expand(rows, -1))
        return torch.cat([rest, codes.flatten(1), codes.mean(dim=1)], dim=1)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_normaliser(width), *_dense([width, width]), nn.Linear(width, width))

    def forward(self, values: Tensor) -> Any:
        return values + self.layers(values)


class Trunk(BaseFeaturesExtractor):
    """All that policy and value share. `sellsword.agents.network.Network` computes the same without torch."""

    def __init__(self, observation_space: spaces.Box, recipe: Recipe) -> None:
        sizes = recipe.trunk_sizes()
        super().__init__(observation_space, sizes[-1])
        self.encoder = SeatReader(recipe.seat_columns(), recipe.seat_encoder) if recipe.seat_encoder else None
        self.layers = nn.Sequential(*_dense(sizes))
        self.blocks = nn.Sequential(*(Block(sizes[-1]) for _ in range(recipe.blocks)))
        if recipe.blocks:
            self.blocks.append(_normaliser(sizes[-1]))

    def forward(self, observations: Tensor) -> Any:
        return self.blocks(self.layers(self.encoder(observations) if self.encoder else observations))


def _dense(sizes: Sequence[int]) -> list[nn.Module]:
    return [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU(inplace=True))]


def _normaliser(width: int) -> nn.Module:
    return nn.LayerNorm(width, NORM_EPSILON, elementwise_affine=False)


class Policy(MaskableActorCriticPolicy):
    """Its input is an observation, followed by any secrets, which reach only the value's first own layer."""

    def __init__(self, *spaces_and_schedule: Any, recipe: Recipe) -> None:
        super().__init__(  # type: ignore[misc]
            *spaces_and_schedule,
            net_arch={"pi": list(recipe.policy_layers), "vf": list(recipe.value_layers)},
            activation_fn=nn.ReLU,
            features_extractor_class=Trunk,
            features_extractor_kwargs={"recipe": recipe},
        )
        self._observed = recipe.spec.layout.size
        self.secrets_layer = (
            nn.Linear(recipe.secrets_size, recipe.value_layers[0], bias=False) if recipe.critic_sees else None
        )

    def hidden_weights(self) -> list[Tensor]:
        return [part.weight for part in _linear_parts(self.features_extractor, self.mlp_extractor)]

    @torch.no_grad()
    def take_weights(self, network: Network) -> None:
        """From a network of the same shape. It holds none for the secrets, so the value starts blind."""
        heads = self.mlp_extractor
        parts = _linear_parts(
            self.features_extractor, heads.policy_net, self.action_net, heads.value_net, self.value_net
        )
        encoder = [network.encoder.layer] if network.encoder else []
        layers = [*encoder, *network.trunk, *network.blocks, *network.policy, *network.value]
        for part, layer in zip(parts, layers, strict=True):
            part.weight.copy_(torch.from_numpy(layer.weight))
            part.bias.copy_(torch.from_numpy(layer.bias))
        if self.secrets_layer is not None:
            self.secrets_layer.weight.zero_()

    def logits_and_values(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        seen = self._observed
        shared, heads = self.features_extractor(inputs[:, :seen]), self.mlp_extractor
        if self.secrets_layer is None:
            for_value = heads.value_net(shared)
        else:
            for_value = heads.value_net[1:](heads.value_net[0](shared) + self.secrets_layer(inputs[:, seen:]))
        return self.action_net(heads.policy_net(shared)), self.value_net(for_value).flatten()

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """As the inherited method, which builds and validates two distributions and knows of no secrets."""
        obs[::_BLIND_EVERY, self._observed :] = 0
        logits, values = self.logits_and_values(obs)
        if action_masks is not None:
            logits = torch.where(action_masks, logits, _ILLEGAL)
        log_probs = logits.log_softmax(dim=1)
        entropy = -(logits.softmax(dim=1) * log_probs).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None]).flatten(), entropy


def to_network(policy: MaskableActorCriticPolicy, activation: str = "relu") -> Network:
    """A copy of the weights that runs without torch."""
    heads = Network(
        trunk=[],
        policy=_layers_of(policy.mlp_extractor.policy_net, policy.action_net),
        value=_layers_of(policy.mlp_extractor.value_net, policy.value_net),
        activation=activation,
    )
    shared = policy.features_extractor
    if not isinstance(shared, Trunk):
        return heads
    encoder = SeatEncoder(shared.encoder.columns, *_layers_of(shared.encoder)) if shared.encoder else None
    return replace(heads, encoder=encoder, trunk=_layers_of(shared.layers), blocks=_layers_of(shared.blocks))


def _layers_of(*modules: nn.Module) -> list[Layer]:
    return [
        Layer(*(values.numpy(force=True).copy() for values in (part.weight, part.bias)))
        for part in _linear_parts(*modules)
    ]


def _linear_parts(*modules: nn.Module) -> list[nn.Linear]:
    return [part for module in modules for part in module.modules() if isinstance(part, nn.Linear)]
