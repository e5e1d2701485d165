"""Frozen copies of a network, as agents: a checkpoint for the built-in kind, and ONNX for a user's own."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from sellsword.agents.base import BaseAgent
from sellsword.agents.networks.agent import CheckpointAgent, NetworkAgent
from sellsword.agents.networks.onnx.agent import OnnxAgent, onnx_metadata
from sellsword.engine.batch import Batch
from sellsword.seating.line_up import CALLER, LineUp
from sellsword.support.arrays import Array, agree
from sellsword.support.checks import InputError
from sellsword_training.ppo.network import ActorCritic
from sellsword_training.ppo.policy import NetworkPolicy, to_device
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.shape import Shape
from sellsword_training.storage.run_folder import OWN_WEIGHTS

_TOLERANCE = 0.02  # Of the outputs' size. GPUs may round to ten bits.


def sample_inputs(recipe: Recipe, rows: int) -> tuple[Array, ...]:
    """The inputs that a network gets in real games, after 0 to `rows` - 1 moves."""
    batch = Batch(recipe.spec, rows, seed=0, **recipe.table_options(done=0)[0])
    line_up = LineUp(batch, [], keeps_history=True)
    for first in range(1, rows):
        line_up.seat(line_up.step(batch.masks.argmax(axis=1), np.arange(first, rows)), CALLER)
    turns = line_up.log.turns(np.ones(rows, np.bool_))
    return turns.observations, *([turns.history(recipe.history)] if recipe.history else [])


class Freezer:
    """Makes frozen copies of a policy, and checks that each plays as the policy does."""

    def __init__(self, policy: NetworkPolicy, recipe: Recipe) -> None:
        self._policy, self._recipe, self._inputs = policy, recipe, sample_inputs(recipe, 13)
        self._graphs: dict[tuple[str, ...], onnx.ModelProto] = {}  # By the names of the weights.

    def agent(self, steps: int) -> NetworkAgent:
        policy, was_training = self._policy, self._policy.training
        policy.set_training_mode(False)
        # This comes before the copy, since `weight_norm` and its kind update a layer's weights as it runs.
        with _in_float32(policy.network):
            expected = policy.in_numpy(self._inputs[0], np.empty(0), *self._inputs[1:])
        policy.set_training_mode(was_training)
        for _ in range(2):
            agent = self._copy(steps)
            if agree(expected, agent.forward(*self._inputs), _TOLERANCE):
                return agent
            self._graphs.clear()  # The module may have been changed since its export.
        cause = (
            "all that changes in it must be a parameter or a buffer, and it must not be random in eval mode"
            if self._recipe.network
            else "its layers have been changed. Give a module of your own as `network`"
        )
        raise InputError(f"a saved copy of the network would play otherwise: {cause}")

    def _copy(self, steps: int) -> NetworkAgent:
        recipe, network = self._recipe, self._policy.network
        if recipe.network:
            return OnnxAgent(self._as_onnx(steps), recipe.spec, "the learner")
        assert isinstance(network, ActorCritic)
        agent = CheckpointAgent(recipe.spec, network.without_torch(), "the learner")
        agent.steps, agent.config = steps, recipe.plain()
        return agent

    def _export(self) -> onnx.ModelProto:
        """Export the network's graph, unoptimised, so that it keeps the weights by name."""
        inputs = tuple(torch.from_numpy(one[:5]) for one in self._inputs)
        try:
            with _Detaching():
                network = copy.deepcopy(self._policy.network)
            with _quietly():
                program = torch.onnx.export(
                    _Exported(network).cpu().eval(),
                    inputs,
                    input_names=["observations", "history"][: len(inputs)],
                    output_names=["logits", "values"],
                    dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(inputs),
                    dynamo=True,
                    optimize=False,
                    verbose=False,
                )
        except torch.OutOfMemoryError:
            raise
        except Exception as error:  # The user's code runs, and the exporter wraps what it raises.
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise InputError(
                f"network {self._recipe.network} can't be exported to ONNX, so it could not be saved: {cause}"
            ) from error
        assert program is not None
        graph = program.model_proto
        for node in graph.graph.node:
            del node.metadata_props[:]  # They quote the author's code, with its paths.
        return graph

    def _as_onnx(self, steps: int) -> bytes:
        """The graph with the present weights. It holds those that it doesn't use too, for `start_from`."""
        recipe, weights = self._recipe, self._policy.network.state_dict(prefix=OWN_WEIGHTS)
        if (names := tuple(weights)) not in self._graphs:  # An export takes seconds.
            self._graphs = {names: self._export()}
        model = copy.deepcopy(self._graphs[names])
        tensors = {one.name: one for one in model.graph.initializer}
        for name, values in weights.items():
            tensor = tensors[name] if name in tensors else model.graph.initializer.add()
            tensor.CopyFrom(numpy_helper.from_array(values.numpy(force=True), name))
        onnx.helper.set_model_props(model, onnx_metadata(recipe.spec, recipe.history, steps, recipe.plain()))
        return bytes(model.SerializeToString())


@contextmanager
def _in_float32(network: nn.Module) -> Iterator[None]:
    """A frozen copy plays in float32, whatever the precision of its training."""
    if not (isinstance(network, ActorCritic) and network.uses_bfloat16):
        yield
        return
    network.uses_bfloat16 = False
    try:
        yield
    finally:
        network.uses_bfloat16 = True


def weights_of(agent: OnnxAgent) -> dict[str, Tensor]:
    """The `state_dict` of the module that a run saved as this agent."""
    return {
        one.name.removeprefix(OWN_WEIGHTS): torch.tensor(numpy_helper.to_array(one))
        for one in onnx.load_from_string(agent.content).graph.initializer
        if one.name.startswith(OWN_WEIGHTS)
    }


def on_device(agent: BaseAgent, device: torch.device) -> BaseAgent:
    """Beside a learner on a GPU, frozen networks in NumPy would take most of the time."""

    def moved(part: BaseAgent) -> BaseAgent:
        plain = part.as_network()
        return (
            TorchAgent(plain, device)
            if plain and plain.network and plain.network.activation == "relu"
            else part
        )

    return agent if device.type == "cpu" else agent.with_each_part(moved)


class TorchAgent(NetworkAgent):
    """A checkpoint's network, run by torch on a device."""

    def __init__(self, agent: CheckpointAgent, device: torch.device) -> None:
        super().__init__(agent.spec, agent.name, agent.greedy, agent.sha256)
        self.network = agent.network
        shape = Shape(agent.spec, **agent.network.settings())
        with torch.random.fork_rng(devices=[]):
            self._network, self._device = ActorCritic(shape), device
        self._network.take_weights(agent.network)
        self._network.to(device)

    @torch.no_grad()
    def forward(self, observations: Array, history: Array | None = None) -> tuple[Array, Array]:
        logits, values = self._network(to_device(observations, self._device))
        return logits.numpy(force=True), values.numpy(force=True)


class _Detaching(TorchFunctionMode):
    """Lets `deepcopy` take a tensor that has a history of gradients, as `weight_norm` keeps on a module."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return function(*args, **(kwargs or {}))


class _Exported(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor, history: Tensor | None = None) -> tuple[Any, Any]:
        logits, values = self.network(observations, *([] if history is None else [history]))[:2]
        return logits, values.flatten()


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence the exporter's notes, such as that torchvision is not installed."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
