"""The agent that an ONNX file holds: a run's own network, or a policy from any other framework."""

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any

from sellsword.agents.networks.agent import NetworkAgent, OtherGameError
from sellsword.agents.networks.checkpoint import MAX_BYTES
from sellsword.agents.networks.header import Header
from sellsword.agents.networks.onnx.graph_network import METADATA_KEY, GraphNetwork, takes_observations_of
from sellsword.agents.networks.onnx.runtime import Graph
from sellsword.engine.history import MAX_HISTORY
from sellsword.engine.registry import newest_games
from sellsword.engine.turns import Turns
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, between
from sellsword.support.files import PathLike, read_bytes


class OnnxHeader(Header):
    history: Annotated[int, between(0, MAX_HISTORY)] = 0


class OnnxAgent(NetworkAgent):
    """`content` is a whole ONNX file. Without a `spec`, its metadata or its shapes must tell the game."""

    def __init__(self, content: bytes, spec: GameSpec | None, name: str, greedy: bool = False) -> None:
        graph = Graph(content, f"ONNX agent {name}")
        header = _header(graph)
        spec = header.checked_game(spec, graph.what) if header else _game_by_shape(graph, spec)
        super().__init__(spec, name, greedy, hashlib.sha256(content).hexdigest())
        self._policy = GraphNetwork(graph, spec, header.history if header else 0)
        self.history = self._policy.history
        self.greedy |= self._policy.gives_q_values  # Their softmax would be nearly even.
        self.has_value_head = self._policy.gives_values
        if header:
            self.steps, self.config = header.steps, header.config

    @property
    def content(self) -> bytes:
        return self._policy.graph.content

    def forward(self, observations: Array, history: Array | None = None) -> tuple[Array, Array | None]:
        return self._policy.forward(observations, history, None)

    def _logits_of(self, turns: Turns) -> Array:
        return self._policy.forward(*self.inputs(turns), turns.masks)[0]


def load_onnx(path: PathLike, spec: GameSpec | None = None, greedy: bool = False) -> OnnxAgent:
    return OnnxAgent(read_bytes(path, "ONNX agent", MAX_BYTES), spec, str(path), greedy)


def onnx_metadata(
    spec: GameSpec, history: int = 0, steps: int = 0, config: Mapping[str, Any] | None = None
) -> dict[str, str]:
    """A model's `metadata_props`, which tie it to this version of the game."""
    header = OnnxHeader.of(spec, steps, config, history=history)
    return {METADATA_KEY: json.dumps(header.model_dump(mode="json"))}


def _header(graph: Graph) -> OnnxHeader | None:
    if METADATA_KEY not in graph.metadata:
        return None
    try:
        data = json.loads(graph.metadata[METADATA_KEY])
    except (ValueError, RecursionError) as error:
        raise InputError(f"{graph.what} has damaged metadata: {error}") from error
    return OnnxHeader.parse(data, graph.what)


def _game_by_shape(graph: Graph, spec: GameSpec | None) -> GameSpec:
    fitting = [game for game in newest_games().values() if takes_observations_of(graph, game)]
    if spec is None and len(fitting) != 1:
        raise InputError(
            f"{graph.what} does not say which game it plays, and its shapes don't tell: name the game"
        )
    if spec and fitting and not takes_observations_of(graph, spec):
        raise OtherGameError(f"{graph.what} takes observations of {fitting[0].id}, not {spec.id}")
    return spec or fitting[0]
