"""A policy's forward pass in compiled code. For a few rows it is several times faster than NumPy.

About a fifth of an observation is non-zero, and half of what follows a ReLU. So weights are stored inputs-first,
and only the rows of non-zero inputs are added up. Of the logits, only the legal ones are worked out.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sellsword.agents.networks.architecture import ACTIVATIONS, NORM_EPSILON, Layer, Network, SeatEncoder
from sellsword.kernel.jit.compiler import F, borrowing_rule
from sellsword.kernel.jit.lanes import STRIP, add_rows
from sellsword.kernel.record import record_dtype
from sellsword.kernel.table import NONE
from sellsword.support.arrays import Array

# BLAS reads each weight once for all rows. It wins soon if the weights don't fit in a core's cache, and else late.
CACHED_BYTES = 1_250_000
FEW_ROWS, FEW_ROWS_IF_CACHED = 16, 1024

_RELU, _TANH = map(list(ACTIVATIONS).index, ("relu", "tanh"))

# A layer reads the cells that `sources` lists, and writes the next free cells. The observation fills the first.
_LAYER = record_dtype(
    [
        *((name, np.int64) for name in ("first_source", "inputs", "first_weight", "outputs", "first_cell")),
        ("first_residual", np.int64),  # In `sources`: the cells that are added to its outputs. Or NONE.
        ("activation", np.int64),  # Or NONE.
        ("normalises", np.bool_),  # Whether its inputs are normalised first.
        ("is_last", np.bool_),
    ]
)


def _vectorised(function: F) -> F:
    """A rule whose sums may be reordered, which lets them be vectorised."""
    return borrowing_rule(function, fastmath={"reassoc", "contract"})


class _Cells(NamedTuple):
    """Where a layer's outputs will be, and whether the next layer is to normalise them."""

    indices: Array
    to_normalise: bool = False


class PackedNetworks:
    """The policies of some networks, packed into flat arrays. `starts` has the first layer of each."""

    def __init__(self, networks: Sequence[Network], observed: int) -> None:
        self.starts: list[int] = []
        self._layers: list[tuple[int, ...]] = []
        self._sources: list[int] = []
        self._weights: list[Array] = []
        self._cells, self._floats = observed, 0
        for network in networks:
            self.starts.append(len(self._layers))
            self._activation = list(ACTIVATIONS).index(network.activation)
            network.head(self, network.policy, network.shared(self, _Cells(np.arange(observed))))
        weights = _aligned(self._floats)
        np.concatenate([weights[:0], *self._weights], out=weights)
        self._packed = np.array(self._layers, _LAYER), np.array(self._sources, np.uint32), weights
        self.few_rows = FEW_ROWS_IF_CACHED if weights.nbytes <= CACHED_BYTES * len(networks) else FEW_ROWS
        del self._layers, self._sources, self._weights

    def workspace(self) -> tuple[Array, ...]:
        """The weights and scratch arrays that `legal_logits` takes. Each thread needs its own."""
        scratch = _rounded_up(self._cells)
        return *self._packed, _aligned(scratch), np.zeros(scratch, np.float32), np.zeros(scratch, np.uint32)

    def encode(self, encoder: SeatEncoder, observations: _Cells) -> _Cells:
        columns, layer = encoder
        codes = np.concatenate([self.dense(layer, _Cells(own), True).indices for own in columns.by_seat])
        seats, width = len(columns.by_seat), len(layer.bias)
        mean = self._add(Layer(np.tile(np.eye(width), seats) / seats, np.zeros(width)), _Cells(codes))
        return _Cells(np.concatenate([columns.rest, codes, mean.indices]))

    def dense(self, layer: Layer, inputs: _Cells, activates: bool, residual: _Cells | None = None) -> _Cells:
        activation, added = self._activation if activates else NONE, residual.indices if residual else None
        return self._add(layer, inputs, activation, added, is_last=not (activates or residual))

    def normalise(self, inputs: _Cells) -> _Cells:
        return _Cells(inputs.indices, to_normalise=True)

    def _add(
        self,
        layer: Layer,
        cells: _Cells,
        activation: int = NONE,
        residual: Array | None = None,
        is_last: bool = False,
    ) -> _Cells:
        inputs, normalises = cells
        source, outputs, cell = len(self._sources), len(layer.bias), _rounded_up(self._cells)
        offsets = source, len(inputs), self._floats, outputs, cell
        self._layers.append(
            (*offsets, NONE if residual is None else source + len(inputs), activation, normalises, is_last)
        )
        self._sources += [*inputs.tolist(), *([] if residual is None else residual.tolist())]
        bias, weight = (
            np.pad(part, [(0, -outputs % STRIP), (0, 0)]) for part in (layer.bias[:, None], layer.weight)
        )
        strips = weight if is_last else weight.reshape(-1, STRIP, len(inputs)).swapaxes(1, 2)
        self._weights += [bias.ravel(), strips.ravel()]
        self._cells, self._floats = cell + outputs, self._floats + bias.size + strips.size
        return _Cells(np.arange(cell, self._cells))


@_vectorised
def _rounded_up(floats: int) -> int:
    return floats + -floats % STRIP


def _aligned(floats: int) -> Array:
    scratch = np.zeros(floats + STRIP, np.float32)
    return scratch[-scratch.ctypes.data // scratch.itemsize % STRIP :][:floats]


@_vectorised
def legal_logits(workspace: Any, start: int, observation: Array, mask: Array, logits: Array) -> None:
    """Fill in `logits` where `mask` allows, by the policy whose first layer is `start`."""
    layers, sources, weights, cells, scratch, indices = workspace
    for index in range(len(observation)):
        cells[index] = observation[index]
    for layer in layers[start:]:
        inputs, own_sources = scratch[: layer.inputs], sources[layer.first_source :]
        for index in range(len(inputs)):
            inputs[index] = cells[own_sources[index]]
        if layer.normalises:
            _normalise(inputs)
        bias, rows = weights[layer.first_weight :], weights[layer.first_weight + _rounded_up(layer.outputs) :]
        if layer.is_last:
            for action in range(layer.outputs):
                if mask[action]:
                    logits[action] = bias[action] + _dot(inputs, rows[action * len(inputs) :])
            return
        outputs = cells[layer.first_cell :][: layer.outputs]
        for index in range(len(outputs)):
            outputs[index] = bias[index]
        if layer.first_residual != NONE:
            for index, source in enumerate(sources[layer.first_residual :][: len(outputs)]):
                outputs[index] += cells[source]
        values = inputs[: _keep_non_zero(inputs, indices)]
        for first in range(0, len(outputs), STRIP):
            add_rows(cells[layer.first_cell + first :], rows[first * len(inputs) :], values, indices)
        _activate(outputs, layer.activation)


@_vectorised
def _keep_non_zero(values: Array, indices: Array) -> int:
    """Move the non-zero values to the front, note where each was, and return their number."""
    found = np.uint64(0)
    for index in range(len(values)):
        value = values[index]
        values[found], indices[found] = value, index
        found += np.uint64(value != 0)
    return int(found)


@_vectorised
def _activate(values: Array, activation: int) -> None:
    if activation == _RELU:
        for index in range(len(values)):
            values[index] = values[index] if values[index] > 0 else np.float32(0)
    elif activation == _TANH:
        for index in range(len(values)):
            values[index] = math.tanh(values[index])


@_vectorised
def _normalise(values: Array) -> None:
    total = np.float32(0)
    for index in range(len(values)):
        total += values[index]
    for index in range(len(values)):
        values[index] -= total / np.float32(len(values))
    scale = np.float32(1 / math.sqrt(_dot(values, values) / len(values) + NORM_EPSILON))
    for index in range(len(values)):
        values[index] *= scale


@_vectorised
def _dot(values: Array, weights: Array) -> Any:
    total = np.float32(0)
    for index in range(len(values)):
        total += values[index] * weights[index]
    return total
