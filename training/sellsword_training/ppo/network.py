"""The built-in network in torch. `sellsword.agents.networks.architecture.Network` computes the same without it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import MlpExtractor
from torch import Tensor, nn

from sellsword.agents.networks.architecture import NORM_EPSILON, Network, SeatColumns, SeatEncoder
from sellsword_training.ppo.token_network import SeatRing
from sellsword_training.recipes.shape import Shape
from sellsword_training.sb3.weights import heads_of, layers_of, linear_parts

# In bfloat16, torch builds a kernel for each new number of rows, which would undo the gain.
_ROW_MULTIPLE = 64


class SeatReader(nn.Module):
    """The `seat_encoder`: one layer that reads each seat's part of the observation."""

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


class ResidualBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(_normaliser(width), *_dense([width, width]), nn.Linear(width, width))

    def forward(self, values: Tensor) -> Any:
        return values + self.layers(values)


class Trunk(nn.Module):
    """The layers that policy and value share."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        sizes = shape.trunk_sizes()
        self.encoder = SeatReader(shape.seat_columns(), shape.seat_encoder) if shape.seat_encoder else None
        self.layers = nn.Sequential(*_dense(sizes))
        self.blocks = nn.Sequential(*(ResidualBlock(sizes[-1]) for _ in range(shape.blocks)))
        if shape.blocks:
            self.blocks.append(_normaliser(sizes[-1]))

    def forward(self, observations: Tensor) -> Any:
        return self.blocks(self.layers(self.encoder(observations) if self.encoder else observations))


def _dense(sizes: Sequence[int]) -> list[nn.Module]:
    return [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU(inplace=True))]


def _normaliser(width: int) -> nn.Module:
    return nn.LayerNorm(width, NORM_EPSILON, elementwise_affine=False)


class ActorCritic(nn.Module):
    """The built-in network. Its parts are initialised and named as SB3's, and saved runs use those names."""

    def __init__(self, shape: Shape, precision: str = "float32") -> None:
        super().__init__()
        widths = {"pi": list(shape.policy_layers), "vf": list(shape.value_layers)}
        self.features_extractor = Trunk(shape)
        self.mlp_extractor = heads = MlpExtractor(shape.trunk_sizes()[-1], widths, nn.ReLU, "cpu")
        self.action_net = nn.Linear(heads.latent_dim_pi, len(shape.spec.actions))
        self.value_net = nn.Linear(heads.latent_dim_vf, 1)
        for part, gain in zip(self.children(), (math.sqrt(2), math.sqrt(2), 0.01, 1), strict=True):
            part.apply(partial(BasePolicy.init_weights, gain=gain))
        self.secrets_layer = (
            nn.Linear(shape.secrets_size, shape.value_layers[0], bias=False) if shape.critic_sees else None
        )
        self.tokens = SeatRing(shape) if shape.seat_tokens else None
        self.uses_bfloat16 = precision == "bfloat16"

    def forward(self, observations: Tensor, secrets: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits and values. Any secrets reach only the value's first own layer."""
        shared, pointed = (self._shared_in_bfloat16 if self.uses_bfloat16 else self._shared)(observations)
        heads = self.mlp_extractor
        if secrets is None or self.secrets_layer is None:
            for_value = heads.value_net(shared)
        else:
            for_value = heads.value_net[1:](heads.value_net[0](shared) + self.secrets_layer(secrets))
        logits = self.action_net(heads.policy_net(shared))
        return logits if pointed is None else logits + pointed, self.value_net(for_value).flatten()

    def hidden_weights(self) -> list[Tensor]:
        own: list[Tensor] = [
            part.weight for part in linear_parts(self.features_extractor, self.mlp_extractor)
        ]
        return own + (self.tokens.hidden_weights() if self.tokens else [])

    def freeze_policy(self) -> None:
        """Freeze all that the logits depend on."""
        self.requires_grad_(False)
        for part in filter(None, [self.mlp_extractor.value_net, self.value_net, self.secrets_layer]):
            part.requires_grad_(True)

    def without_torch(self) -> Network:
        shared = self.features_extractor
        encoder = SeatEncoder(shared.encoder.columns, *layers_of(shared.encoder)) if shared.encoder else None
        trunk, blocks = layers_of(shared.layers), layers_of(shared.blocks)
        tokens = self.tokens.without_torch() if self.tokens else None
        return replace(heads_of(self, "relu"), encoder=encoder, trunk=trunk, blocks=blocks, tokens=tokens)

    @torch.no_grad()
    def take_weights(self, network: Network) -> None:
        """Copy the weights of a network of the same shape, or with fewer blocks: the rest begin by adding nothing.

        A checkpoint holds no weights for the secrets, so the value starts blind.
        """
        heads, blocks = self.mlp_extractor, linear_parts(self.features_extractor.blocks)
        added = blocks[len(network.blocks) :]
        parts = linear_parts(
            self.features_extractor, heads.policy_net, self.action_net, heads.value_net, self.value_net
        )
        encoder = [network.encoder.layer] if network.encoder else []
        layers = [*encoder, *network.trunk, *network.blocks, *network.policy, *network.value]
        if self.tokens and network.tokens:
            parts, layers = [*parts, *linear_parts(self.tokens)], [*layers, *network.tokens.layers]
        for part, layer in zip((part for part in parts if part not in added), layers, strict=True):
            part.weight.copy_(torch.from_numpy(layer.weight))
            part.bias.copy_(torch.from_numpy(layer.bias))
        for part in [*added[1::2], *filter(None, [self.secrets_layer])]:
            part.weight.zero_()

    def _shared(self, observations: Tensor) -> Any:
        trunk = self.features_extractor
        return self.tokens(observations, trunk) if self.tokens else (trunk(observations), None)

    def _shared_in_bfloat16(self, observations: Tensor) -> list[Tensor | None]:
        """The heads stay in float32, since advantages are small differences between values."""
        rows = len(observations)
        padded = nn.functional.pad(observations.bfloat16(), (0, 0, 0, -rows % _ROW_MULTIPLE))
        with torch.autocast(observations.device.type, torch.bfloat16):
            return [None if one is None else one[:rows].float() for one in self._shared(padded)]
