"""The checkpoint format: one safetensors file of weights and JSON metadata. Nothing is ever unpickled."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from sellsword.agents.networks.agent import CheckpointAgent
from sellsword.agents.networks.architecture import ACTIVATIONS, Layer, Network, SeatColumns, SeatEncoder
from sellsword.agents.networks.header import Header
from sellsword.agents.networks.ring import RingLayout
from sellsword.agents.networks.tokens import TokenEncoder
from sellsword.kernel.spec import GameSpec
from sellsword.kernel.tokens import SeatTokens
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, Model, between, one_of
from sellsword.support.files import PathLike, exists
from sellsword.support.tensors import read_tensors, write_tensors

RUN_AGENT = "agent.safetensors"  # A run folder's newest agent.
RUN_ONNX_AGENT = "agent.onnx"  # The same, for a run with a network of the user's own.

FORMAT = 2  # It added the tokens. A checkpoint without them has format 1, which older releases can read.
MAX_BYTES = 2**30
MAX_LAYERS = 64
MAX_WEIGHT = 1e4  # Trained weights are near 1. Far larger ones would overflow on the way to an action.


class StoredTokens(Model):
    """The game's `SeatTokens` as they were in training, with all the pieces that are read."""

    present: str
    moves: dict[str, dict[str, int]]
    pieces: tuple[str, ...]


class Architecture(Model):
    activation: Annotated[str, one_of("activation", ACTIVATIONS)]
    seat_pieces: tuple[str, ...] = ()  # What the encoder reads. Without any there is no encoder.
    trunk: Annotated[int, between(0, MAX_LAYERS)]
    blocks: Annotated[int, between(0, MAX_LAYERS // 2)] = 0
    policy: Annotated[int, between(1, MAX_LAYERS)]
    value: Annotated[int, between(1, MAX_LAYERS)]
    tokens: StoredTokens | None = None


class CheckpointHeader(Header):
    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)]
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
        tokens=stored_tokens(network.tokens.layout) if network.tokens else None,
    )
    header = CheckpointHeader.of(spec, steps, config, architecture=architecture)
    tensors = {
        f"{part}.{depth}.{name}": values
        for part, layers in network.parts().items()
        for depth, layer in enumerate(layers)
        for name, values in layer._asdict().items()
    }
    data = header.model_dump(mode="json", exclude=None if network.tokens else {"architecture": {"tokens"}})
    write_tensors(path, tensors, data | {"format": FORMAT if network.tokens else 1})


def stored_tokens(layout: RingLayout) -> StoredTokens:
    moves = {kind: dict(actions) for kind, actions in layout.declared.moves.items()}
    return StoredTokens(present=layout.declared.present, moves=moves, pieces=layout.pieces)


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
    if ring := architecture.tokens and _ring_layout(architecture.tokens, spec, what):
        token_width = np.size(tensors.get("tokens.1.bias", ()))
        if encoder or not token_width:
            raise InputError(f"{what}: its tokens must have layers, and no seat encoder beside them")
        width = ring.encoded_size(token_width)
    trunk = _layers(tensors, "trunk", architecture.trunk, width, what)
    width = len(trunk[-1].bias) if trunk else width
    blocks = _layers(tensors, "blocks", 2 * architecture.blocks, width, what)
    if any(len(layer.bias) != width for layer in blocks):
        raise InputError(f"{what}: its blocks must keep the trunk's width of {width}")
    policy = _layers(tensors, "policy", architecture.policy, width, what)
    value = _layers(tensors, "value", architecture.value, width, what)
    if (len(policy[-1].bias), len(value[-1].bias)) != (len(spec.actions), 1):
        raise InputError(f"{what} must give {len(spec.actions)} logits and one value")
    tokens = _tokens(tensors, ring, ring.layer_sizes(token_width, width), what) if ring else None
    return Network(trunk, policy, value, architecture.activation, blocks, encoder, tokens)


def _ring_layout(stored: StoredTokens, spec: GameSpec, what: str) -> RingLayout:
    declared = SeatTokens(stored.present, stored.moves, stored.pieces)
    try:
        declared.check(spec.layout, spec.actions, spec.max_players)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if (layout := RingLayout(spec, declared)).pieces != stored.pieces:
        raise InputError(f"{what} reads other pieces by seat than {spec.id} has")
    return layout


def _tokens(
    tensors: Mapping[str, Array], layout: RingLayout, sizes: list[tuple[int, int]], what: str
) -> TokenEncoder:
    layers = [_layer(tensors, f"tokens.{number}", inputs, what) for number, (inputs, _) in enumerate(sizes)]
    if [len(layer.bias) for layer in layers] != [outputs for _, outputs in sizes]:
        raise InputError(
            f"{what}: its tokens' layers must have the widths {[outputs for _, outputs in sizes]}"
        )
    return TokenEncoder(layout, layers)


def _layers(tensors: Mapping[str, Array], part: str, depth: int, inputs: int, what: str) -> list[Layer]:
    layers = []
    for number in range(depth):
        layers.append(_layer(tensors, f"{part}.{number}", inputs, what))
        inputs = len(layers[-1].bias)
    return layers


def _layer(tensors: Mapping[str, Array], name: str, inputs: int, what: str) -> Layer:
    weight, bias = tensors.get(f"{name}.weight"), tensors.get(f"{name}.bias")
    if weight is None or bias is None or bias.ndim != 1 or weight.shape != (len(bias), inputs):
        raise InputError(f"{what}: layer {name} is missing, or does not take {inputs} inputs")
    if not all((np.abs(values) <= MAX_WEIGHT).all() for values in (weight, bias)):
        raise InputError(f"{what}: layer {name} holds NaN, infinite or huge weights")
    return Layer(weight.astype(np.float32), bias.astype(np.float32))
