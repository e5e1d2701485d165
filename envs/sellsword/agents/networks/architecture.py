"""The built-in network: its weights, and its forward pass, written once for NumPy, compiled code and ONNX."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from sellsword.agents.networks.operations import Dense, T
from sellsword.agents.networks.operations import Layer as Layer
from sellsword.agents.networks.ring import RingIndices, RingLayout
from sellsword.agents.networks.tokens import TokenEncoder
from sellsword.kernel.observation import Layout
from sellsword.support.arrays import Array

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}
NORM_EPSILON = 1e-5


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


class Operations(Dense[T], Protocol[T]):
    def encode(self, encoder: SeatEncoder, observations: T) -> T: ...
    def normalise(self, inputs: T) -> T: ...

    def output(self, layer: Layer, inputs: T, residual: T | None) -> T:
        """A head's last layer."""
        return self.dense(layer, inputs, False, residual)


@dataclass(frozen=True)
class Network:
    """An optional seat encoder or ring of tokens, a trunk and optional residual blocks, which two heads share.

    The activation follows every layer but each head's last and each block's second.
    """

    trunk: Sequence[Layer]
    policy: Sequence[Layer]
    value: Sequence[Layer]
    activation: str
    blocks: Sequence[Layer] = ()  # Two layers for each.
    encoder: SeatEncoder | None = None
    tokens: TokenEncoder | None = None

    def parts(self) -> dict[str, Sequence[Layer]]:
        """All its layers, as a checkpoint names them."""
        heads = {name: getattr(self, name) for name in ("trunk", "blocks", "policy", "value")}
        encoder, tokens = (
            [self.encoder.layer] if self.encoder else [],
            self.tokens.layers if self.tokens else [],
        )
        return heads | {"encoder": encoder, "tokens": tokens}

    def settings(self) -> dict[str, Any]:
        """Its shape, as a recipe gives it."""

        def widths(layers: Sequence[Layer]) -> list[int]:
            return [len(layer.bias) for layer in layers]

        return {
            "seat_encoder": len(self.encoder.layer.bias) if self.encoder else 0,
            "seat_tokens": self.tokens.width if self.tokens else 0,
            "trunk": widths(self.trunk),
            "blocks": len(self.blocks) // 2,
            "policy_layers": widths(self.policy[:-1]),
            "value_layers": widths(self.value[:-1]),
        }

    def run(self, operations: Operations[T], observations: T) -> tuple[T, T]:
        """The logits, and what the value's head reads."""
        if self.tokens:
            encoded, ring, tokens = self.tokens.encode(operations, observations)
            shared = self._shared(operations, encoded)
            pointed = self.tokens.point(operations, ring, tokens, shared)
        else:
            encoded = operations.encode(self.encoder, observations) if self.encoder else observations
            shared, pointed = self._shared(operations, encoded), None
        return self.head(operations, self.policy, shared, pointed), shared

    def _shared(self, operations: Operations[T], values: T) -> T:
        for layer in self.trunk:
            values = operations.dense(layer, values, activates=True)
        for first, second in zip(self.blocks[::2], self.blocks[1::2], strict=True):
            inner = operations.dense(first, operations.normalise(values), activates=True)
            values = operations.dense(second, inner, activates=False, residual=values)
        return operations.normalise(values) if self.blocks else values

    def head(
        self, operations: Operations[T], layers: Sequence[Layer], values: T, added: T | None = None
    ) -> T:
        for layer in layers[:-1]:
            values = operations.dense(layer, values, activates=True)
        return operations.output(layers[-1], values, added)

    def logits(self, observations: Array) -> Array:
        return self.run(_InNumPy(self.activation), observations)[0]

    def forward(self, observations: Array) -> tuple[Array, Array]:
        """The logits and the values, for little more than the cost of the first."""
        logits, shared = self.run(numpy := _InNumPy(self.activation), observations)
        return logits, self.head(numpy, self.value, shared)[:, 0]


class _InNumPy(Operations[Array]):
    def __init__(self, activation: str) -> None:
        self.activate = ACTIVATIONS[activation]

    def take(self, observations: Array, columns: Array) -> Array:
        return observations.take(columns, axis=1)

    def join(self, parts: list[Array]) -> Array:
        return np.hstack(parts)

    def ring(self, layout: RingLayout, observations: Array) -> "_RingInNumPy":
        return _RingInNumPy(
            layout, observations, RingIndices(layout, self.take(observations, layout.present))
        )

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


class _RingInNumPy(NamedTuple):
    layout: RingLayout
    observations: Array
    at: RingIndices

    def inputs(self) -> Array:
        by_seat = self.observations.take(self.layout.by_seat, axis=1).reshape(
            -1, self.layout.by_seat.shape[1]
        )
        return np.hstack(
            [by_seat[self.at.slots], np.eye(self.layout.seats, dtype=np.float32)[self.at.places]]
        )

    def spread(self, values: Array) -> Array:
        return values.take(self.at.rows, axis=0)

    def around(self, tokens: Array) -> Array:
        return _side_by_side(tokens, self.at.around)

    def first(self, tokens: Array) -> Array:
        return _side_by_side(tokens, self.at.first)

    def mean(self, tokens: Array) -> Array:
        by_seat = np.zeros((len(self.observations), self.layout.seats, tokens.shape[1]), np.float32)
        by_seat[self.at.rows, self.at.places] = tokens
        mean: Array = by_seat.sum(axis=1) / self.at.counts[:, None].astype(np.float32)
        return mean

    def pointed(self, scores: Array) -> Array:
        added = np.zeros((len(self.observations), self.layout.num_actions), np.float32)
        added[:, self.layout.actions] = scores.take(self.at.pointed)
        return added


def _side_by_side(tokens: Array, indices: Array) -> Array:
    return tokens.take(indices, axis=0).reshape(len(indices), indices.shape[1] * tokens.shape[1])
