"""Frozen copies of a network, as agents: a checkpoint for the built-in kind, and ONNX for a user's own."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from sellsword.agents.base import Agent
from sellsword.agents.networks.agent import CheckpointAgent, NetworkAgent
from sellsword.agents.networks.onnx.agent import OnnxAgent, onnx_metadata
from sellsword.agents.pool import Pool
from sellsword.engine.batch import Batch
from sellsword.seating.line_up import CALLER, LineUp
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword_training.ppo.network import ActorCritic
from sellsword_training.ppo.policy import Policy, to_device
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.warm_start import network_settings

_WEIGHTS = "network."  # In an ONNX file, the start of the name of each entry of the module's `state_dict`.
_TOLERANCE = 0.02  # Of the outputs' size. GPUs may round to ten bits.


def sample_inputs(recipe: Recipe, rows: int) -> tuple[Array, ...]:
    """What a network gets in real games, of 0 to `rows` - 1 moves."""
    batch = Batch(recipe.spec, rows, seed=0, **recipe.table_options(done=0)[0])
    line_up = LineUp(batch, [], keeps_history=True)
    for first in range(1, rows):
        line_up.seat(line_up.step(batch.masks.argmax(axis=1), np.arange(first, rows)), CALLER)
    turns = line_up.turns(np.ones(rows, np.bool_))
    return turns.observations, *([turns.history(recipe.history)] if recipe.history else [])


class Freezer:
    def __init__(self, policy: Policy, recipe: Recipe) -> None:
        self._policy, self._recipe, self._inputs = policy, recipe, sample_inputs(recipe, 13)

    def agent(self, steps: int) -> NetworkAgent:
        recipe, network = self._recipe, self._policy.network
        if recipe.network is None:
            assert isinstance(network, ActorCritic)
            agent: NetworkAgent = CheckpointAgent(recipe.spec, network.without_torch(), "the learner")
            agent.steps, agent.config = steps, recipe.plain()
        else:
            agent = OnnxAgent(self._as_onnx(steps), recipe.spec, "the learner")
        self._check_same(agent)
        return agent

    @cached_property
    def _graph(self) -> onnx.ModelProto:
        """Exporting takes seconds, so it is done once. Unoptimised, the graph keeps the weights by name."""
        inputs = tuple(torch.from_numpy(one[:5]) for one in self._inputs)
        try:
            with _quietly():
                program = torch.onnx.export(
                    _Exported(copy.deepcopy(self._policy.network)).cpu().eval(),
                    inputs,
                    input_names=["observations", "history"][: len(inputs)],
                    output_names=["logits", "values"],
                    dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(inputs),
                    dynamo=True,
                    optimize=False,
                    verbose=False,
                )
        except Exception as error:  # The user's code runs, and the exporter wraps what it raises.
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise InputError(
                f"network {self._recipe.network} can't be exported to ONNX, so no run could save it: {cause}"
            ) from error
        assert program is not None
        graph = program.model_proto
        for node in graph.graph.node:
            del node.metadata_props[:]  # They quote the author's code, with its paths.
        return graph

    def _as_onnx(self, steps: int) -> bytes:
        """It holds the weights that the graph doesn't use too, for `start_from`."""
        recipe, model = self._recipe, copy.deepcopy(self._graph)
        tensors = {one.name: one for one in model.graph.initializer}
        for name, values in self._policy.network.state_dict(prefix=_WEIGHTS).items():
            tensor = tensors[name] if name in tensors else model.graph.initializer.add()
            tensor.CopyFrom(numpy_helper.from_array(values.numpy(force=True), name))
        onnx.helper.set_model_props(model, onnx_metadata(recipe.spec, recipe.history, steps, recipe.plain()))
        return bytes(model.SerializeToString())

    def _check_same(self, agent: NetworkAgent) -> None:
        was_training = self._policy.training
        self._policy.set_training_mode(False)
        expected = self._policy.in_numpy(self._inputs[0], np.empty(0), *self._inputs[1:])
        self._policy.set_training_mode(was_training)
        for own, theirs in zip(expected, agent.forward(*self._inputs), strict=True):
            if np.abs(own - theirs).max() > _TOLERANCE * (1 + np.abs(own).max()):
                cause = (
                    "all that changes in it must be a parameter or a buffer, and it must not be random in eval mode"
                    if self._recipe.network
                    else "its layers have been changed. Give a module of your own as `network`"
                )
                raise InputError(f"a saved copy of the network would play otherwise: {cause}")


def weights_of(agent: OnnxAgent) -> dict[str, Tensor]:
    """The `state_dict` of the module that a run saved as this agent."""
    return {
        one.name.removeprefix(_WEIGHTS): torch.tensor(numpy_helper.to_array(one))
        for one in onnx.load_from_string(agent.content).graph.initializer
        if one.name.startswith(_WEIGHTS)
    }


def on_device(agent: Agent, device: torch.device) -> Agent:
    """Beside a learner on a GPU, frozen networks in NumPy would take most of the time."""
    if isinstance(agent, Pool) and device.type != "cpu":
        return agent.with_each(lambda member: on_device(member, device))
    is_buildable = type(agent) is CheckpointAgent and agent.network.activation == "relu"
    return TorchAgent(agent, device) if is_buildable and device.type != "cpu" else agent  # type: ignore[arg-type]


class TorchAgent(NetworkAgent):
    def __init__(self, agent: CheckpointAgent, device: torch.device) -> None:
        super().__init__(agent.spec, agent.name, agent.greedy, agent.sha256)
        shape = Recipe.model_construct(**network_settings(agent)).model_copy(update={"spec": agent.spec})
        with torch.random.fork_rng(devices=[]):
            self._network, self._device = ActorCritic(shape), device
        self._network.take_weights(agent.network)
        self._network.to(device)

    @torch.no_grad()
    def forward(self, observations: Array, history: Array | None = None) -> tuple[Array, Array]:
        logits, values = self._network(to_device(observations, self._device))
        return logits.numpy(force=True), values.numpy(force=True)


class _Exported(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observations: Tensor, history: Tensor | None = None) -> tuple[Any, Any]:
        logits, values = self.network(observations, *([] if history is None else [history]))[:2]
        return logits, values.flatten()


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter tells of its own affairs, such as that torchvision is not installed."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
