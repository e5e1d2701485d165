"""What an agent is."""

import contextlib
import copy
import inspect
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from sellsword.engine.history import MAX_HISTORY
from sellsword.engine.state import Turn
from sellsword.engine.turns import Turns
from sellsword.support.arrays import Array, integers
from sellsword.support.checks import InputError, integer
from sellsword.support.source_hash import source_hash

ActionFunction = Callable[[Array, Array, np.random.Generator], ArrayLike]

_CANNOT_COPY = (TypeError, RuntimeError, ValueError, pickle.PicklingError, copy.Error)


@runtime_checkable
class Agent(Protocol):
    """`act` is all that an agent needs.

    One with a memory also has `reset()`. It is then copied for each seat and table, and reset for each game.
    """

    def act(self, turn: Turn, rng: np.random.Generator) -> int | str: ...


class NamedAgent:
    """An agent that says itself what reports call it."""

    name: str
    built_in = (
        False  # If so, it plays only legal actions, never peeks, and several threads can use it at once.
    )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {name_of(self)}>"

    def identity(self) -> dict[str, Any]:
        """What a report says of this agent."""
        return _name_and_source(self)


class BatchAgent(NamedAgent, ABC):
    """An agent without a memory, which acts at many tables at once. A subclass needs only `act_batch`.

    It may set `name`, for reports, and `history`.
    """

    history = 0  # How many of the last moves it reads from `turns.history`.

    @abstractmethod
    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        """The number of a legal action for each of the turns."""

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int:
        return int(actions_of(self, _as_batch(turn), np.random.default_rng(rng))[0])

    def probabilities(self, turn: Turn) -> dict[str, float]:
        """The chance of each legal action, by name."""
        probabilities = self.probabilities_batch(_as_batch(turn))[0]
        return {turn.action_name(action): float(probabilities[action]) for action in turn.legal_actions()}

    def probabilities_batch(self, turns: Turns) -> Array:
        """The chance of each action in each turn. This default suits an agent that always acts alike."""
        return np.eye(len(turns.spec.actions))[actions_of(self, turns, np.random.default_rng(0))]


class FunctionAgent(BatchAgent):
    """A user's `f(observations, masks, rng) -> actions`."""

    def __init__(self, policy: ActionFunction, name: str) -> None:
        try:
            with contextlib.suppress(ValueError):  # A compiled function may have no signature.
                inspect.signature(policy, follow_wrapped=False).bind("observations", "masks", "rng")
        except TypeError:
            raise InputError(
                f"the function {name} must take (observations, masks, rng). "
                "If it asks a language model, give TextAgent(complete)"
            ) from None
        self.policy = policy
        self.name = name

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        return cast(Array, self.policy(turns.observations, turns.masks, rng))

    def probabilities_batch(self, turns: Turns) -> Array:
        """Estimated from samples, as a function only gives actions."""
        samples = 1000
        observations, masks = turns.observations.repeat(samples, axis=0), turns.masks.repeat(samples, axis=0)
        actions = np.asarray(self.policy(observations, masks, np.random.default_rng(0)))
        shares: Array = np.eye(len(turns.spec.actions))[actions].reshape(len(turns), samples, -1).mean(axis=1)
        return shares


def actions_of(agent: BatchAgent, turns: Turns, rng: np.random.Generator) -> Array:
    """A whole number for each turn. Whether they are legal is for the caller to check."""
    actions = agent.act_batch(turns, rng)
    return actions if agent.built_in else integers(actions, f"the actions of {name_of(agent)}", len(turns))


def _as_batch(turn: object) -> Turns:
    if not isinstance(turn, Turn):
        raise InputError(f"an agent takes a Turn, such as game.turn(), not a {type(turn).__name__}")
    return turn.as_batch()


def has_memory(agent: Agent) -> bool:
    return callable(getattr(agent, "reset", None))


def is_built_in(agent: object) -> bool:
    return isinstance(agent, NamedAgent) and agent.built_in


def name_of(agent: object) -> str:
    return str(getattr(agent, "name", getattr(agent, "__name__", type(agent).__name__)))


def identity_of(agent: Agent) -> dict[str, Any]:
    return agent.identity() if isinstance(agent, NamedAgent) else _name_and_source(agent)


def _name_and_source(agent: Any) -> dict[str, Any]:
    """A built-in agent's name has its version. A user's agent is known by its code."""
    if isinstance(agent, BatchAgent):
        code = agent.policy if isinstance(agent, FunctionAgent) else agent.act_batch
    else:
        code = agent.act
    source = None if is_built_in(agent) else source_hash(code)
    return {"name": name_of(agent), **({"source_sha256": source} if source else {})}


def check_own_agent(agent: Agent) -> None:
    """Before a user's agent is seated."""
    name = identity_of(agent)["name"]  # Its source is hashed now, before its file can be edited.
    if isinstance(agent, BatchAgent):
        integer(agent.history, f"agent {name}: `history`, the number of moves that it reads,", 0, MAX_HISTORY)
        if has_memory(agent):
            raise InputError(
                f"agent {name} has reset(), but a BatchAgent serves many games at once, and is never reset. "
                "For a memory, write a class with act(turn, rng) and reset()"
            )


def fresh_copy(agent: Agent) -> Agent:
    """The agent for one seat of a new game."""
    if not has_memory(agent):
        return agent
    try:
        own: Any = copy.deepcopy(agent)
    except _CANNOT_COPY as error:
        raise InputError(
            f"agent {name_of(agent)} has reset(), so each seat needs its own, and it can't be copied "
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
        self.name, self.act, self.reset = name_of(self._agent), self._agent.act, self._agent.reset

    def __reduce__(self) -> tuple[Any, ...]:
        return _MadeAnew, (self._kind,)

    def __deepcopy__(self, memo: object) -> "_MadeAnew":
        return _MadeAnew(self._kind)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)


def random_words(rng: np.random.Generator, length: int) -> Array:
    """One 64-bit seed for each turn of a compiled agent."""
    return rng.integers(2**64, size=length, dtype=np.uint64)
