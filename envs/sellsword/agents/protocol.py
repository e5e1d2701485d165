"""What an agent is."""

import copy
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from sellsword.engine.turn import Turn, Turns
from sellsword.support.arrays import Array, integers
from sellsword.support.checks import InputError

Policy = Callable[[Array, Array, np.random.Generator], ArrayLike]

_CANNOT_COPY = (TypeError, RuntimeError, ValueError, pickle.PicklingError, copy.Error)


@runtime_checkable
class Agent(Protocol):
    """`act` is all that an agent needs.

    One with a memory also has `reset()`. It is then copied for each seat and table, and reset for each game.
    """

    def act(self, turn: Turn, rng: np.random.Generator) -> int | str: ...


class BatchAgent(ABC):
    """An agent without a memory, which can act at many tables at once."""

    name: str
    history = 0  # How many of the last moves it reads from `turns.history`.
    built_in = True  # It plays only legal actions, and several threads can use it at once.

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @abstractmethod
    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array: ...

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int:
        return int(self.act_batch(_as_batch(turn), np.random.default_rng(rng))[0])

    def probabilities(self, turn: Turn) -> dict[str, float]:
        """The chance of each legal action, by name."""
        probabilities = self.probabilities_batch(_as_batch(turn))[0]
        return {turn.action_name(action): float(probabilities[action]) for action in turn.legal_actions()}

    def probabilities_batch(self, turns: Turns) -> Array:
        """The chance of each action in each turn. This default suits an agent that always acts alike."""
        return np.eye(len(turns.spec.actions))[self.act_batch(turns, np.random.default_rng(0))]

    def identity(self) -> dict[str, Any]:
        """What a report says of this agent."""
        return {"name": self.name}


class FunctionAgent(BatchAgent):
    """A user's `f(observations, masks, rng) -> actions`."""

    built_in = False

    def __init__(self, policy: Policy, name: str) -> None:
        self.policy = policy
        self.name = name

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        actions = self.policy(turns.observations, turns.masks, rng)
        return integers(actions, f"the actions of {self.name}", len(turns))

    def probabilities_batch(self, turns: Turns) -> Array:
        """Estimated from samples, as a function only gives actions."""
        samples = 1000
        observations, masks = turns.observations.repeat(samples, axis=0), turns.masks.repeat(samples, axis=0)
        actions = np.asarray(self.policy(observations, masks, np.random.default_rng(0)))
        shares: Array = np.eye(len(turns.spec.actions))[actions].reshape(len(turns), samples, -1).mean(axis=1)
        return shares


def _as_batch(turn: object) -> Turns:
    if not isinstance(turn, Turn):
        raise InputError(f"an agent takes a Turn, such as game.turn(), not a {type(turn).__name__}")
    return turn.as_batch()


def has_memory(agent: Agent) -> bool:
    return callable(getattr(agent, "reset", None))


def identity_of(agent: Agent) -> dict[str, Any]:
    if isinstance(agent, BatchAgent):
        return agent.identity()
    return {"name": str(getattr(agent, "name", type(agent).__name__))}


def fresh_copy(agent: Agent) -> Agent:
    """The agent for one seat of a new game."""
    if not has_memory(agent):
        return agent
    try:
        own: Any = copy.deepcopy(agent)
    except _CANNOT_COPY as error:
        raise InputError(
            f"agent {identity_of(agent)['name']} has reset(), so each seat needs its own, and it can't be copied "
            f"({error}). Give its class instead, or give it a __deepcopy__ that shares what can't be copied"
        ) from error
    own.reset()
    return cast(Agent, own)


def agent_of_class(kind: type, name: str) -> Agent:
    """An instance. If it has a memory and can't be copied, each seat of each game gets a new one."""
    try:
        agent: Agent = kind()
    except TypeError as error:
        raise InputError(f"agent {name} is a class that can't be made without arguments: {error}") from error
    try:
        if has_memory(agent):
            copy.deepcopy(agent)
    except _CANNOT_COPY:
        return _MadeAnew(kind, agent)
    return agent


class _MadeAnew:
    """Stands for an instance. A copy of it holds a new one."""

    def __init__(self, kind: type, agent: Any = None) -> None:
        self._kind, self._agent = kind, kind() if agent is None else agent
        self.name, self.act, self.reset = identity_of(self._agent)["name"], self._agent.act, self._agent.reset

    def __reduce__(self) -> tuple[Any, ...]:
        return _MadeAnew, (self._kind,)

    def __deepcopy__(self, memo: object) -> "_MadeAnew":
        return _MadeAnew(self._kind)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)


def random_words(rng: np.random.Generator, length: int) -> Array:
    """One 64-bit seed for each turn of a compiled agent."""
    return rng.integers(2**64, size=length, dtype=np.uint64)
