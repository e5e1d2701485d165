"""Writing a network agent as an ONNX file, without torch."""

from typing import Any

import numpy as np

from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.networks.architecture import NORM_EPSILON, Layer, Network, SeatEncoder
from sellsword.agents.networks.onnx.agent import OnnxAgent, onnx_metadata
from sellsword.agents.networks.onnx.runtime import libraries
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


class _Builder:
    """The `Operations` of a graph. Each adds nodes, and returns the name of their result."""

    def __init__(self, network: Network) -> None:
        self._onnx, self._network = libraries()[0], network
        self._nodes: list[Any] = []
        self._weights: list[Any] = []

    def model(self, spec: GameSpec) -> Any:
        helper, network = self._onnx.helper, self._network
        shared = network.shared(self, "observations")
        self._node("Identity", network.head(self, network.policy, shared), output="logits")
        self._node(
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
            self._node("Gather", observations, columns.astype(np.int64), axis=1)
            for columns in (encoder.columns.by_seat, encoder.columns.rest)
        )
        codes = self.dense(encoder.layer, by_seat, activates=True)
        mean = self._node("ReduceMean", codes, axes=[1], keepdims=0)
        return self._node("Concat", rest, self._node("Flatten", codes), mean, axis=1)

    def dense(self, layer: Layer, inputs: str, activates: bool, residual: str | None = None) -> str:
        product = self._node("MatMul", inputs, layer.weight.T.astype(np.float32))
        outputs = self._node("Add", product, layer.bias.astype(np.float32))
        outputs = self._node("Add", residual, outputs) if residual else outputs
        return self._node(self._network.activation.capitalize(), outputs) if activates else outputs

    def normalise(self, inputs: str) -> str:
        scale = np.ones(len(self._network.blocks[0].bias), np.float32)
        return self._node("LayerNormalization", inputs, scale, epsilon=NORM_EPSILON)

    def _node(self, operator: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or f"{operator.lower()}_{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: Array) -> str:
        name = f"weight_{len(self._weights)}"
        self._weights.append(self._onnx.numpy_helper.from_array(values, name))
        return name
