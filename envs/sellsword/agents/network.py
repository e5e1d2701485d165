"""A policy network, run in NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sellsword.agents.protocol import BatchAgent
from sellsword.kernel.arrays import Array
from sellsword.kernel.checks import InputError
from sellsword.kernel.game import GameSpec
from sellsword.kernel.state import Turn
from sellsword.kernel.turns import Turns

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda values: np.maximum(values, 0, out=values),
    "tanh": lambda values: np.tanh(values, out=values),
}


class Layer(NamedTuple):
    weight: Array  # outputs × inputs, as torch has it
    bias: Array


@dataclass(frozen=True)
class Network:
    """A shared trunk and two heads. The activation follows every layer but each head's last."""

    trunk: Sequence[Layer]
    policy: Sequence[Layer]
    value: Sequence[Layer]
    activation: str

    def logits(self, observations: Array) -> Array:
        return self._run([*self.trunk, *self.policy], observations)

    def values(self, observations: Array) -> Array:
        return self._run([*self.trunk, *self.value], observations)[:, 0]

    def _run(self, layers: Sequence[Layer], values: Array) -> Array:
        for depth, layer in enumerate(layers):
            values = (ACTIVATIONS[self.activation](values) if depth else values) @ layer.weight.T
            values += layer.bias
        return values


class NetworkAgent(BatchAgent):
    """Samples from a network's policy, or with `greedy` takes its likeliest action."""

    def __init__(
        self, spec: GameSpec, network: Network, name: str, greedy: bool = False, sha256: str | None = None
    ) -> None:
        self.spec = spec
        self.network = network
        self.name = name
        self.greedy = greedy
        self.sha256 = sha256

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        chances = self._policy(turns)
        return chances.argmax(axis=1) if self.greedy else sample(chances, rng)

    def chances(self, turns: Turns) -> Array:
        return super().chances(turns) if self.greedy else self._policy(turns)

    def value(self, turn: Turn) -> float:
        """The critic's estimate of what this seat has yet to earn, any shaping in its training included."""
        return float(self.network.values(turn.observation[None])[0])

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "sha256": self.sha256}

    def check_game(self, spec: GameSpec) -> None:
        if spec.id != self.spec.id:
            raise InputError(f"agent {self.name} plays {self.spec.id}, not {spec.id}")

    def _policy(self, turns: Turns) -> Array:
        self.check_game(turns.spec)
        return masked_softmax(self.network.logits(turns.observations), turns.masks)


def masked_softmax(logits: Array, masks: Array) -> Array:
    chances = np.where(masks.view(np.bool_), logits, np.float32(-np.inf))
    chances -= chances.max(axis=1, keepdims=True)
    np.exp(chances, out=chances)
    chances /= chances.sum(axis=1, keepdims=True)
    return chances


def sample(chances: Array, rng: np.random.Generator) -> Array:
    """An action for each row. One whose chance is zero is never drawn."""
    cumulative = chances.cumsum(axis=1)
    draws = (1 - rng.random(len(chances), np.float32)) * cumulative[:, -1]
    actions: Array = (cumulative >= draws[:, None]).argmax(axis=1)
    return actions
