"""A policy network's weights, and its forward pass in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sellsword.kernel.observation import Layout
from sellsword.support.arrays import Array

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}
NORM_EPSILON = 1e-5


class Layer(NamedTuple):
    weight: Array  # (outputs, inputs), as torch has it
    bias: Array

    def __call__(self, inputs: Array) -> Array:
        outputs: Array = inputs @ self.weight.T
        outputs += self.bias
        return outputs


class SeatColumns:
    """An observation's numbers in two groups: those of `pieces`, with a row for each seat, and the rest."""

    def __init__(self, layout: Layout, pieces: Sequence[str]) -> None:
        self.pieces = tuple(pieces)
        self.by_seat = layout.columns_by_seat(pieces)
        self.rest = np.setdiff1d(np.arange(layout.size), self.by_seat)

    def encoded_size(self, width: int) -> int:
        """The rest, a code of `width` for each seat, and the mean of those codes."""
        return len(self.rest) + (len(self.by_seat) + 1) * width


class SeatEncoder(NamedTuple):
    """One layer that reads every seat, so that what is learnt of one holds for all."""

    columns: SeatColumns
    layer: Layer


@dataclass(frozen=True)
class Network:
    """An optional seat encoder, a trunk and optional residual blocks, which two heads share.

    The activation follows every layer but each head's last and each block's second.
    """

    trunk: Sequence[Layer]
    policy: Sequence[Layer]
    value: Sequence[Layer]
    activation: str
    blocks: Sequence[Layer] = ()  # Two layers for each.
    encoder: SeatEncoder | None = None

    def parts(self) -> dict[str, Sequence[Layer]]:
        """All its layers, as a checkpoint names them."""
        heads = {name: getattr(self, name) for name in ("trunk", "blocks", "policy", "value")}
        return heads | {"encoder": [self.encoder.layer] if self.encoder else []}

    def settings(self) -> dict[str, Any]:
        """Its shape, as a recipe gives it."""

        def widths(layers: Sequence[Layer]) -> list[int]:
            return [len(layer.bias) for layer in layers]

        return {
            "seat_encoder": len(self.encoder.layer.bias) if self.encoder else 0,
            "trunk": widths(self.trunk),
            "blocks": len(self.blocks) // 2,
            "policy_layers": widths(self.policy[:-1]),
            "value_layers": widths(self.value[:-1]),
        }

    def logits(self, observations: Array) -> Array:
        return self._head(self.policy, self._shared(observations))

    def values(self, observations: Array) -> Array:
        return self._head(self.value, self._shared(observations))[:, 0]

    def forward(self, observations: Array) -> tuple[Array, Array]:
        """Both, for little more than the cost of one."""
        shared = self._shared(observations)
        return self._head(self.policy, shared), self._head(self.value, shared)[:, 0]

    def _shared(self, observations: Array) -> Array:
        activate = ACTIVATIONS[self.activation]
        values = self._encode(observations)
        for layer in self.trunk:
            values = activate(layer(values))
        for first, second in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            values = values + second(activate(first(_normalised(values))))
        return _normalised(values) if self.blocks else values

    def _head(self, layers: Sequence[Layer], values: Array) -> Array:
        for layer in layers[:-1]:
            values = ACTIVATIONS[self.activation](layer(values))
        return layers[-1](values)

    def _encode(self, observations: Array) -> Array:
        if self.encoder is None:
            return observations
        columns, layer = self.encoder
        rows, (seats, inputs), width = len(observations), columns.by_seat.shape, len(layer.bias)
        by_seat = observations.take(columns.by_seat, axis=1).reshape(rows * seats, inputs)
        codes = ACTIVATIONS[self.activation](layer(by_seat))
        mean = codes.reshape(rows, seats, width).mean(axis=1)
        return np.hstack([observations.take(columns.rest, axis=1), codes.reshape(rows, seats * width), mean])


def _normalised(values: Array) -> Array:
    centred: Array = values - values.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + NORM_EPSILON)
    return centred
