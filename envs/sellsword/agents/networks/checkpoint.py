"""The checkpoint format: one safetensors file of weights and JSON metadata. Nothing is ever unpickled."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from sellsword.agents.networks.agent import CheckpointAgent
from sellsword.agents.networks.architecture import ACTIVATIONS, Layer, Network, SeatColumns, SeatEncoder
from sellsword.agents.networks.header import Header
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, Model, between, one_of
from sellsword.support.files import PathLike, exists
from sellsword.support.tensors import read_tensors, write_tensors

RUN_AGENT = "agent.safetensors"  # A run folder's newest agent.
RUN_ONNX_AGENT = "agent.onnx"  # The same, for a run with a network of the user's own.

MAX_BYTES = 2**30
MAX_LAYERS = 64
MAX_WEIGHT = 1e4  # Trained weights are near 1. Far larger ones would overflow on the way to an action.


class Architecture(Model):
    activation: Annotated[str, one_of("activation", ACTIVATIONS)]
    seat_pieces: tuple[str, ...] = ()  # What the encoder reads. Without any there is no encoder.
    trunk: Annotated[int, between(0, MAX_LAYERS)]
    blocks: Annotated[int, between(0, MAX_LAYERS // 2)] = 0
    policy: Annotated[int, between(1, MAX_LAYERS)]
    value: Annotated[int, between(1, MAX_LAYERS)]


class CheckpointHeader(Header):
    architecture: Architecture


def agent_file(run: Path) -> Path:
    """Where a run folder has its newest agent, or would have it."""
    return run / (
        RUN_ONNX_AGENT if exists(run / RUN_ONNX_AGENT) and not exists(run / RUN_AGENT) else RUN_AGENT
    )


def save_checkpoint(
    path: PathLike, spec: GameSpec, network: Network, steps: int = 0, config: Mapping[str, Any] | None = None
) -> None:
    architecture = Architecture(
        activation=network.activation,
        seat_pieces=network.encoder.columns.pieces if network.encoder else (),
        trunk=len(network.trunk),
        blocks=len(network.blocks) // 2,
        policy=len(network.policy),
        value=len(network.value),
    )
    header = CheckpointHeader.of(spec, steps, config, architecture=architecture)
    tensors = {
        f"{part}.{depth}.{name}": values
        for part, layers in network.parts().items()
        for depth, layer in enumerate(layers)
        for name, values in layer._asdict().items()
    }
    write_tensors(path, tensors, header.model_dump(mode="json"))


def load_checkpoint(path: PathLike, spec: GameSpec | None = None, greedy: bool = False) -> CheckpointAgent:
    what = f"checkpoint {path}"
    tensors, data, sha256 = read_tensors(path, "checkpoint", MAX_BYTES)
    header = CheckpointHeader.parse(data, what)
    spec = header.checked_game(spec, what)
    agent = CheckpointAgent(
        spec, _network(tensors, header.architecture, spec, what), str(path), greedy, sha256
    )
    agent.steps, agent.config = header.steps, header.config
    return agent


def _network(tensors: Mapping[str, Array], architecture: Architecture, spec: GameSpec, what: str) -> Network:
    width, encoder = spec.layout.size, None
    if architecture.seat_pieces:
        if not Counter(architecture.seat_pieces) <= Counter(spec.layout.seat_pieces):
            raise InputError(f"{what} reads pieces by seat that have no row for each seat in {spec.id}")
        columns = SeatColumns(spec.layout, architecture.seat_pieces)
        encoder = SeatEncoder(columns, *_layers(tensors, "encoder", 1, columns.by_seat.shape[1], what))
        width = columns.encoded_size(len(encoder.layer.bias))
    trunk = _layers(tensors, "trunk", architecture.trunk, width, what)
    width = len(trunk[-1].bias) if trunk else width
    blocks = _layers(tensors, "blocks", 2 * architecture.blocks, width, what)
    if any(len(layer.bias) != width for layer in blocks):
        raise InputError(f"{what}: its blocks must keep the trunk's width of {width}")
    policy = _layers(tensors, "policy", architecture.policy, width, what)
    value = _layers(tensors, "value", architecture.value, width, what)
    if (len(policy[-1].bias), len(value[-1].bias)) != (len(spec.actions), 1):
        raise InputError(f"{what} must give {len(spec.actions)} logits and one value")
    return Network(trunk, policy, value, architecture.activation, blocks, encoder)


def _layers(tensors: Mapping[str, Array], part: str, depth: int, inputs: int, what: str) -> list[Layer]:
    layers = []
    for name in (f"{part}.{number}" for number in range(depth)):
        weight, bias = tensors.get(f"{name}.weight"), tensors.get(f"{name}.bias")
        if weight is None or bias is None or bias.ndim != 1 or weight.shape != (len(bias), inputs):
            raise InputError(f"{what}: layer {name} is missing, or does not take {inputs} inputs")
        if not all((np.abs(values) <= MAX_WEIGHT).all() for values in (weight, bias)):
            raise InputError(f"{what}: layer {name} holds NaN, infinite or huge weights")
        layers.append(Layer(weight.astype(np.float32), bias.astype(np.float32)))
        inputs = len(bias)
    return layers
