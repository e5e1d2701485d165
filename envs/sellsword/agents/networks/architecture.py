"""The built-in network: its weights, and its forward pass, written once for NumPy, compiled code and ONNX."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from sellsword.kernel.observation import Layout
from sellsword.support.arrays import Array

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}
NORM_EPSILON = 1e-5
T = TypeVar("T")


class Layer(NamedTuple):
    weight: Array  # (outputs, inputs), as torch has it
    bias: Array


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


class Operations(Protocol[T]):
    """What a forward pass is made of. `T` holds a layer's outputs, or says where they will be."""

    def encode(self, encoder: SeatEncoder, observations: T) -> T: ...
    def dense(self, layer: Layer, inputs: T, activates: bool, residual: T | None = None) -> T: ...
    def normalise(self, inputs: T) -> T: ...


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

    def shared(self, operations: Operations[T], observations: T) -> T:
        values = operations.encode(self.encoder, observations) if self.encoder else observations
        for layer in self.trunk:
            values = operations.dense(layer, values, activates=True)
        for first, second in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            inner = operations.dense(first, operations.normalise(values), activates=True)
            values = operations.dense(second, inner, activates=False, residual=values)
        return operations.normalise(values) if self.blocks else values

    def head(self, operations: Operations[T], layers: Sequence[Layer], values: T) -> T:
        for depth, layer in enumerate(layers, start=1):
            values = operations.dense(layer, values, activates=depth < len(layers))
        return values

    def logits(self, observations: Array) -> Array:
        numpy = _InNumPy(ACTIVATIONS[self.activation])
        return self.head(numpy, self.policy, self.shared(numpy, observations))

    def forward(self, observations: Array) -> tuple[Array, Array]:
        """The logits and the values, for little more than the cost of the first."""
        shared = self.shared(numpy := _InNumPy(ACTIVATIONS[self.activation]), observations)
        return self.head(numpy, self.policy, shared), self.head(numpy, self.value, shared)[:, 0]


class _InNumPy(NamedTuple):
    activate: Callable[[Array], Array]

    def encode(self, encoder: SeatEncoder, observations: Array) -> Array:
        columns, layer = encoder
        rows, (seats, inputs), width = len(observations), columns.by_seat.shape, len(layer.bias)
        by_seat = observations.take(columns.by_seat, axis=1).reshape(rows * seats, inputs)
        codes = self.dense(layer, by_seat, activates=True)
        mean = codes.reshape(rows, seats, width).mean(axis=1)
        return np.hstack([observations.take(columns.rest, axis=1), codes.reshape(rows, seats * width), mean])

    def dense(self, layer: Layer, inputs: Array, activates: bool, residual: Array | None = None) -> Array:
        outputs: Array = inputs @ layer.weight.T
        outputs += layer.bias
        if residual is not None:
            outputs += residual
        return self.activate(outputs) if activates else outputs

    def normalise(self, inputs: Array) -> Array:
        centred: Array = inputs - inputs.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + NORM_EPSILON)
        return centred
