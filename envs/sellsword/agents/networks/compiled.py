"""A policy's forward pass in compiled code. For a few rows it is several times faster than NumPy.

About a fifth of an observation is non-zero, and half of what follows a ReLU. So weights are stored inputs-first,
and only the rows of non-zero inputs are added up. Of the logits, only the legal ones are worked out.
"""

import math
from typing import Any

import numpy as np

from sellsword.agents.networks.architecture import ACTIVATIONS, NORM_EPSILON
from sellsword.kernel.jit.compiler import F, borrowing_rule
from sellsword.kernel.jit.lanes import STRIP, add_rows
from sellsword.kernel.record import record_dtype
from sellsword.support.arrays import Array

_RELU, _TANH = map(list(ACTIVATIONS).index, ("relu", "tanh"))

# A layer reads the cells that `sources` lists, and writes the next free cells. The observation fills the first.
LAYER = record_dtype(
    [
        *((name, np.int64) for name in ("first_source", "inputs", "first_weight", "outputs", "first_cell")),
        # After its inputs, `sources` lists so many sets of cells. Their mean is added.
        ("residuals", np.int64),
        ("activation", np.int64),  # Or NONE.
        ("normalises", np.bool_),  # Whether its inputs are normalised first.
        ("is_last", np.bool_),
        # It only counts its inputs that are above 0. After them, `sources` has the next layer for each count.
        ("branches", np.bool_),
    ]
)


def _vectorised(function: F) -> F:
    """A rule whose sums may be reordered, which lets them be vectorised."""
    return borrowing_rule(function, fastmath={"reassoc", "contract"})


@_vectorised
def rounded_up(floats: int) -> int:
    return floats + -floats % STRIP


@_vectorised
def legal_logits(workspace: Any, start: int, observation: Array, mask: Array, logits: Array) -> None:
    """Fill in `logits` where `mask` allows, by the policy whose first layer is `start`."""
    layers, sources, weights, cells, scratch, indices = workspace
    for index in range(len(observation)):
        cells[index] = observation[index]
    for layer in layers[_first_layer(layers, sources, cells, start) :]:
        inputs, own_sources = scratch[: layer.inputs], sources[layer.first_source :]
        for index in range(len(inputs)):
            inputs[index] = cells[own_sources[index]]
        if layer.normalises:
            _normalise(inputs)
        bias, rows = weights[layer.first_weight :], weights[layer.first_weight + rounded_up(layer.outputs) :]
        residuals = own_sources[layer.inputs :]
        if layer.is_last:
            for action in range(layer.outputs):
                if mask[action]:
                    logits[action] = bias[action] + _dot(inputs, rows[action * len(inputs) :])
                    if layer.residuals:
                        logits[action] += cells[residuals[action]]
            return
        outputs = cells[layer.first_cell :][: layer.outputs]
        for index in range(len(outputs)):
            outputs[index] = bias[index]
        for residual in range(layer.residuals):
            share = np.float32(1 / layer.residuals)
            for index, source in enumerate(residuals[residual * len(outputs) :][: len(outputs)]):
                outputs[index] += share * cells[source]
        values = inputs[: _keep_non_zero(inputs, indices)]
        for first in range(0, len(outputs), STRIP):
            add_rows(cells[layer.first_cell + first :], rows[first * len(inputs) :], values, indices)
        _activate(outputs, layer.activation)


@_vectorised
def _first_layer(layers: Array, sources: Array, cells: Array, start: int) -> int:
    layer, count = layers[start], 0
    if not layer.branches:
        return start
    own_sources = sources[layer.first_source :]
    for index in range(layer.inputs):
        count += 1 if cells[own_sources[index]] > 0 else 0
    return np.int64(own_sources[layer.inputs + count])  # type: ignore[return-value]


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
