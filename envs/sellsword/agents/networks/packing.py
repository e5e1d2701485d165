"""Networks as flat arrays of layers, cells and weights, which `legal_logits` runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sellsword.agents.networks.architecture import ACTIVATIONS, Layer, Network, Operations, SeatEncoder
from sellsword.agents.networks.compiled import LAYER, rounded_up
from sellsword.agents.networks.ring import RingLayout
from sellsword.kernel.jit.lanes import STRIP
from sellsword.kernel.table import NONE
from sellsword.support.arrays import Array

# BLAS reads each weight once for all rows. It wins soon if the weights don't fit in a core's cache, and else late.
CACHED_BYTES = 1_250_000
FEW_ROWS, FEW_ROWS_IF_CACHED = 16, 1024


class _Cells(NamedTuple):
    """Where a layer's outputs will be, with a row for each token if it has tokens."""

    indices: Array
    to_normalise: bool = False  # Whether the next layer is to normalise them.


class PackedNetworks(Operations[_Cells]):
    """The policies of some networks. `starts` has the first layer of each.

    A network of tokens has layers for each number of seats, which all use one copy of its weights.
    """

    def __init__(self, networks: Sequence[Network], observed: int) -> None:
        self.starts: list[int] = []
        self._layers: list[tuple[int, ...]] = []
        self._sources: list[int] = []
        self._weights: list[Array] = []
        self.zero, self.one = observed, observed + 1  # Cells that keep those values.
        self._cells = self._most_cells = self.one + 1
        self._floats = self._seats = 0
        for network in networks:
            self._pack(network, _Cells(np.arange(observed)))
        weights = _aligned(self._floats)
        np.concatenate([weights[:0], *self._weights], out=weights)
        self._packed = np.array(self._layers, LAYER), np.array(self._sources, np.uint32), weights
        self.few_rows = FEW_ROWS_IF_CACHED if weights.nbytes <= CACHED_BYTES * len(networks) else FEW_ROWS
        del self._layers, self._sources, self._weights

    def workspace(self) -> tuple[Array, ...]:
        """The weights and scratch arrays that `legal_logits` takes. Each thread needs its own."""
        size = rounded_up(max(self._most_cells, self._packed[0]["inputs"].max(initial=0)))
        cells = _aligned(size)
        cells[self.one] = 1
        return *self._packed, cells, np.zeros(size, np.float32), np.zeros(size, np.uint32)

    def take(self, observations: _Cells, columns: Array) -> _Cells:
        return _Cells(observations.indices[columns])

    def join(self, parts: list[_Cells]) -> _Cells:
        return _Cells(np.concatenate([part.indices for part in parts]))

    def ring(self, layout: RingLayout, observations: _Cells) -> "_RingOfCells":
        return _RingOfCells(self, layout, self._seats)

    def encode(self, encoder: SeatEncoder, observations: _Cells) -> _Cells:
        columns, layer = encoder
        codes = self.dense(layer, _Cells(columns.by_seat), True).indices.ravel()
        seats, width = len(columns.by_seat), len(layer.bias)
        mean = self._add(Layer(np.tile(np.eye(width), seats) / seats, np.zeros(width)), _Cells(codes))
        return _Cells(np.concatenate([columns.rest, codes, mean.indices]))

    def dense(self, layer: Layer, inputs: _Cells, activates: bool, residual: _Cells | None = None) -> _Cells:
        if inputs.indices.ndim == 1:
            return self._add(layer, inputs, self._activation if activates else NONE, residual)
        residuals = [_Cells(one) for one in residual.indices] if residual else [None] * len(inputs.indices)
        pairs = zip(inputs.indices, residuals, strict=True)
        return _Cells(
            np.array([self.dense(layer, _Cells(one), activates, added).indices for one, added in pairs])
        )

    def output(self, layer: Layer, inputs: _Cells, residual: _Cells | None) -> _Cells:
        return self._add(layer, inputs, NONE, residual, is_last=True)

    def normalise(self, inputs: _Cells) -> _Cells:
        return _Cells(inputs.indices, to_normalise=True)

    def mean(self, tokens: _Cells) -> _Cells:
        width = tokens.indices.shape[1]
        return self._add(Layer(np.zeros((width, 0)), np.zeros(width)), _Cells(np.arange(0)), NONE, tokens)

    def _pack(self, network: Network, observations: _Cells) -> None:
        self.starts.append(len(self._layers))
        self._activation = list(ACTIVATIONS).index(network.activation)
        # Where each layer's weights are. A seat encoder's have always been repeated, which decides `few_rows`.
        self._stored = {
            id(layer): NONE for part in network.parts().values() for layer in part if network.tokens
        }
        if not network.tokens:
            network.run(self, observations)
            return
        layout, branches = network.tokens.layout, len(self._sources) + network.tokens.layout.seats
        self._layers.append((len(self._sources), layout.seats, 0, 0, 0, 0, NONE, False, False, True))
        self._sources += [*layout.present.tolist(), *[len(self._layers)] * (layout.seats + 1)]
        for seats in range(1, layout.seats + 1):
            self._seats, self._cells, self._sources[branches + seats] = seats, self.one + 1, len(self._layers)
            network.run(self, observations)

    def _add(
        self,
        layer: Layer,
        cells: _Cells,
        activation: int = NONE,
        residuals: _Cells | None = None,
        is_last: bool = False,
    ) -> _Cells:
        (inputs, normalises), outputs, cell = cells, len(layer.bias), rounded_up(self._cells)
        added = residuals.indices.ravel().tolist() if residuals else []
        offsets = len(self._sources), len(inputs), self._store(layer, is_last), outputs, cell
        self._layers.append((*offsets, len(added) // outputs, activation, normalises, is_last, False))
        self._sources += [*inputs.tolist(), *added]
        self._cells = cell + outputs
        self._most_cells = max(self._most_cells, self._cells)
        return _Cells(np.arange(cell, self._cells))

    def _store(self, layer: Layer, is_last: bool) -> int:
        if (first := self._stored.get(id(layer), NONE)) != NONE:
            return first
        first, padding = self._floats, [(0, -len(layer.bias) % STRIP), (0, 0)]
        bias, weight = (np.pad(part, padding) for part in (layer.bias[:, None], layer.weight))
        strips = (
            weight if is_last else weight.reshape(len(weight) // STRIP, STRIP, weight.shape[1]).swapaxes(1, 2)
        )
        self._weights += [bias.ravel(), strips.ravel()]
        self._floats += bias.size + strips.size
        if id(layer) in self._stored:
            self._stored[id(layer)] = first
        return first


class _RingOfCells(NamedTuple):
    packed: PackedNetworks
    layout: RingLayout
    seats: int

    def inputs(self) -> _Cells:
        places = np.where(np.eye(self.layout.seats), self.packed.one, self.packed.zero)
        return _Cells(np.hstack([self.layout.by_seat, places])[: self.seats])

    def spread(self, values: _Cells) -> _Cells:
        return _Cells(np.tile(values.indices, (self.seats, 1)))

    def around(self, tokens: _Cells) -> _Cells:
        return _Cells(tokens.indices[self.layout.around[self.seats, : self.seats]].reshape(self.seats, -1))

    def first(self, tokens: _Cells) -> _Cells:
        return _Cells(self.around(tokens).indices[0])

    def mean(self, tokens: _Cells) -> _Cells:
        return self.packed.mean(tokens)

    def pointed(self, scores: _Cells) -> _Cells:
        cells = np.full(self.layout.num_actions, self.packed.zero)
        cells[self.layout.actions] = scores.indices.take(self.layout.pointed[self.seats])
        return _Cells(cells)


def _aligned(floats: int) -> Array:
    scratch = np.zeros(floats + STRIP, np.float32)
    return scratch[-scratch.ctypes.data // scratch.itemsize % STRIP :][:floats]
