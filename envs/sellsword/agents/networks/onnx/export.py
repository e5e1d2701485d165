"""Writing a network agent as an ONNX file, without torch."""

from typing import Any

import numpy as np

from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.networks.architecture import NORM_EPSILON, Layer, Network, Operations, SeatEncoder
from sellsword.agents.networks.onnx.agent import OnnxAgent, onnx_metadata
from sellsword.agents.networks.onnx.runtime import libraries
from sellsword.agents.networks.ring import RingLayout
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array

# Of 2022, so that runtimes of several years read the file. It is the first set with LayerNormalization.
_OPSET, _IR_VERSION = 17, 8

# How each file that `to_onnx` makes begins: with its IR version, and then its producer's name.
OPENING = rb"\x08.\x12\x09sellsword"


def to_onnx(agent: NetworkAgent) -> bytes:
    """The agent as an ONNX file, with the game's version, pieces and action names in its metadata."""
    onnx, _ = libraries()
    if isinstance(agent, OnnxAgent):
        model = onnx.load_model_from_string(agent.content)
    else:
        assert agent.network
        model = _Builder(agent.network).model(agent.spec)
    model.producer_name, model.producer_version = "sellsword", ""
    kept = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(
        model, kept | onnx_metadata(agent.spec, agent.history, agent.steps, agent.config)
    )
    return bytes(model.SerializeToString())


class _Builder(Operations[str]):
    """The `Operations` of a graph. Each adds nodes, and returns the name of their result."""

    def __init__(self, network: Network) -> None:
        self._onnx, self._network = libraries()[0], network
        self._nodes: list[Any] = []
        self._weights: list[Any] = []

    def model(self, spec: GameSpec) -> Any:
        helper, network = self._onnx.helper, self._network
        outputs, shared = network.run(self, "observations")
        self.node("Identity", outputs, output="logits")
        self.node(
            "Reshape", network.head(self, network.value, shared), np.array([-1], np.int64), output="values"
        )
        shapes = {"observations": [int(spec.layout.size)], "logits": [len(spec.actions)], "values": []}
        observations, logits, values = (
            helper.make_tensor_value_info(name, self._onnx.TensorProto.FLOAT, ["rows", *shape])
            for name, shape in shapes.items()
        )
        graph = helper.make_graph(self._nodes, spec.id, [observations], [logits, values], self._weights)
        return helper.make_model(
            graph, ir_version=_IR_VERSION, opset_imports=[helper.make_opsetid("", _OPSET)]
        )

    def encode(self, encoder: SeatEncoder, observations: str) -> str:
        by_seat, rest = (
            self.take(observations, one) for one in (encoder.columns.by_seat, encoder.columns.rest)
        )
        codes = self.dense(encoder.layer, by_seat, activates=True)
        mean = self.node("ReduceMean", codes, axes=[1], keepdims=0)
        return self.node("Concat", rest, self.node("Flatten", codes), mean, axis=1)

    def take(self, observations: str, columns: Array) -> str:
        return self.node("Gather", observations, columns.astype(np.int64), axis=1)

    def join(self, parts: list[str]) -> str:
        return self.node("Concat", *parts, axis=-1)

    def ring(self, layout: RingLayout, observations: str) -> "_RingOfNodes":
        return _RingOfNodes(self, layout, observations)

    def dense(self, layer: Layer, inputs: str, activates: bool, residual: str | None = None) -> str:
        product = self.node("MatMul", inputs, layer.weight.T.astype(np.float32))
        outputs = self.node("Add", product, layer.bias.astype(np.float32))
        outputs = self.node("Add", residual, outputs) if residual else outputs
        return self.node(self._network.activation.capitalize(), outputs) if activates else outputs

    def normalise(self, inputs: str) -> str:
        scale = np.ones(len(self._network.blocks[0].bias), np.float32)
        return self.node("LayerNormalization", inputs, scale, epsilon=NORM_EPSILON)

    def node(self, operator: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or f"{operator.lower()}_{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: Array) -> str:
        name = f"weight_{len(self._weights)}"
        self._weights.append(self._onnx.numpy_helper.from_array(values, name))
        return name


class _RingOfNodes:
    """A graph has a token for every seat. Matrices for each number of seats leave out the absent ones."""

    def __init__(self, builder: _Builder, layout: RingLayout, observations: str) -> None:
        self._builder, self._node = builder, builder.node
        self._layout, self._observations = layout, observations
        is_present = self._node(
            "Greater", builder.take(observations, layout.present), np.zeros((), np.float32)
        )
        ones = self._node("Cast", is_present, to=libraries()[0].TensorProto.INT64)
        self._count = self._node("ReduceSum", ones, np.array([1], np.int64), keepdims=0)

    def inputs(self) -> str:
        seats = self._layout.seats
        places = self._by_count(np.tile(np.eye(seats), (seats + 1, 1, 1)))
        return self._builder.join([self._builder.take(self._observations, self._layout.by_seat), places])

    def spread(self, values: str) -> str:
        return self._node("Unsqueeze", values, np.array([1], np.int64))

    def around(self, tokens: str) -> str:
        picks = np.eye(self._layout.seats)[self._layout.around]
        return self._builder.join([self._mix(picks[:, :, side], tokens) for side in range(picks.shape[2])])

    def first(self, tokens: str) -> str:
        return self._node("Flatten", self._mix(np.eye(self._layout.seats)[self._layout.around[:, 0]], tokens))

    def mean(self, tokens: str) -> str:
        counts = np.arange(self._layout.seats + 1).clip(1)[:, None, None]
        return self._node("Flatten", self._mix((np.arange(self._layout.seats) < counts) / counts, tokens))

    def pointed(self, scores: str) -> str:
        layout = self._layout
        indices = self._node("Gather", layout.pointed.astype(np.int64), self._count)
        picked = self._node("GatherElements", self._node("Flatten", scores), indices, axis=1)
        return self._node("MatMul", picked, np.eye(layout.num_actions, dtype=np.float32)[layout.actions])

    def _by_count(self, matrices: Array) -> str:
        return self._node("Gather", matrices.astype(np.float32), self._count)

    def _mix(self, matrices: Array, tokens: str) -> str:
        return self._node("MatMul", self._by_count(matrices), tokens)
