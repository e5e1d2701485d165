"""The seat tokens in torch. Their `TokenEncoder` says what is computed, and this carries it out."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from stable_baselines3.common.policies import BasePolicy
from torch import Tensor, nn

from sellsword.agents.networks.ring import RingIndices, RingLayout
from sellsword.agents.networks.tokens import TokenEncoder
from sellsword.support.arrays import Array
from sellsword_training.recipes.shape import Shape
from sellsword_training.sb3.weights import layers_of

_TOKEN_MULTIPLE = 256  # In bfloat16, torch builds a kernel for each new number of rows.


class SeatRing(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.layout = shape.ring_layout()
        self.layers = nn.ModuleList(nn.Linear(*sizes) for sizes in shape.token_sizes())
        self.layers.apply(partial(BasePolicy.init_weights, gain=math.sqrt(2)))
        if self.layout.kinds:  # As for the logits.
            BasePolicy.init_weights(self.layers[-1], gain=0.01)

    def forward(
        self, observations: Tensor, trunk: Callable[[Tensor], Tensor]
    ) -> tuple[Tensor, Tensor | None]:
        """What the heads read, and what is added to the logits."""
        encoder, operations = TokenEncoder(self.layout, list(self.layers)), _InTorch()
        encoded, ring, tokens = encoder.encode(operations, observations)
        shared = trunk(encoded)
        return shared, encoder.point(operations, ring, tokens, shared)

    def hidden_weights(self) -> list[Any]:
        return [layer.weight for layer in (self.layers[:-1] if self.layout.kinds else self.layers)]

    def without_torch(self) -> TokenEncoder:
        return TokenEncoder(self.layout, layers_of(self.layers))


class _InTorch:
    def take(self, observations: Tensor, columns: Array) -> Tensor:
        indices = torch.as_tensor(columns.ravel(), device=observations.device)
        return observations.gather(1, indices.expand(len(observations), -1))

    def dense(self, layer: Any, inputs: Tensor, activates: bool, residual: Tensor | None = None) -> Tensor:
        outputs: Tensor = layer(inputs) if residual is None else layer(inputs).add_(residual)
        return outputs.relu_() if activates else outputs

    def join(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts, dim=1)

    def ring(self, layout: RingLayout, observations: Tensor) -> "_RingInTorch":
        return _RingInTorch(layout, observations)


class _RingInTorch:
    def __init__(self, layout: RingLayout, observations: Tensor) -> None:
        self._layout, self._observations = layout, observations
        self._tensor = partial(torch.as_tensor, device=observations.device)
        present = _InTorch().take(observations, layout.present).float().numpy(force=True)
        self._at = RingIndices(
            layout, present, _TOKEN_MULTIPLE if observations.dtype == torch.bfloat16 else 1
        )

    def inputs(self) -> Tensor:
        by_seat = (
            _InTorch().take(self._observations, self._layout.by_seat).view(-1, self._layout.by_seat.shape[1])
        )
        places = torch.eye(self._layout.seats, dtype=by_seat.dtype, device=by_seat.device)
        return torch.cat([self._pick(by_seat, self._at.slots), self._pick(places, self._at.places)], dim=1)

    def spread(self, values: Tensor) -> Tensor:
        return self._pick(values, self._at.rows)

    def around(self, tokens: Tensor) -> Tensor:
        return self._pick(tokens, self._at.around).flatten(1)

    def first(self, tokens: Tensor) -> Tensor:
        return self._pick(tokens, self._at.first).flatten(1)

    def mean(self, tokens: Tensor) -> Tensor:
        at = self._at
        sums = tokens.new_zeros(len(at.counts), tokens.shape[1])
        sums.index_add_(0, self._tensor(at.rows[: at.size]), tokens[: at.size])
        return sums / self._tensor(at.counts)[:, None]

    def pointed(self, scores: Tensor) -> Tensor:
        added = scores.new_zeros(len(self._observations), self._layout.num_actions)
        return added.index_copy_(
            1, self._tensor(self._layout.actions), self._pick(scores.flatten(), self._at.pointed)
        )

    def _pick(self, values: Tensor, indices: Array) -> Tensor:
        return values.index_select(0, self._tensor(indices.ravel())).view(*indices.shape, *values.shape[1:])
