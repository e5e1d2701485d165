"""A user's own function, object or class, adapted to `BaseAgent`."""

import contextlib
import copy
import inspect
import pickle
from collections.abc import Callable
from typing import Any, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from sellsword.agents.base import Agent, BaseAgent, BatchAgent, name_of
from sellsword.agents.identity import Identity
from sellsword.engine.history import MAX_HISTORY
from sellsword.engine.state import Turn
from sellsword.engine.turns import Turns
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer, quote
from sellsword.support.code_hash import attributes_of, code_hash
from sellsword.support.hashing import source_hash

ActionFunction = Callable[[Array, Array, np.random.Generator], ArrayLike]
T = TypeVar("T")
_CANNOT_COPY = (TypeError, RuntimeError, ValueError, pickle.PicklingError, copy.Error)


def adapted(agent: Any, name: str) -> BaseAgent:
    """`name` is what a function is called. An object or a class names itself."""
    kind = agent if isinstance(agent, type) and hasattr(agent, "act") else None
    if kind:
        try:
            agent = kind()
        except TypeError as error:
            raise InputError(
                f"agent {name} is a class that can't be made without arguments: {error}"
            ) from error
    if isinstance(agent, BatchAgent) and not (agent.built_in or isinstance(agent, _Adapter | FunctionAgent)):
        return _BatchAdapter(agent)
    if kind and not _can_be_seated_by_copies(agent):
        return _MadeAnew(kind, agent)
    if isinstance(agent, BaseAgent):
        return agent
    if isinstance(agent, Agent):
        return _Adapter(agent, agent.act)
    if callable(agent) and not isinstance(agent, type):
        return FunctionAgent(agent, name)
    raise InputError(
        f"{quote(agent)} is no agent: give a name, a path, an object with act(turn, rng), a BatchAgent, "
        "or a function f(observations, masks, rng)"
    )


def is_agent_object(value: object) -> bool:
    """Whether it has `act`, or is a class. A function may be an agent, or something else."""
    return isinstance(value, type | Agent)


def original_of(agent: BaseAgent) -> object:
    """The function or the object that the user gave."""
    return agent.policy if isinstance(agent, FunctionAgent) else vars(agent).get("own", agent)


def with_blank_memory(agent: T) -> T:
    try:
        own: Any = copy.deepcopy(agent)
    except _CANNOT_COPY as error:
        raise InputError(
            f"agent {name_of(agent)} has reset(), so each seat needs its own, and it can't be copied "
            f"({error}). Give its class instead, or give it a __deepcopy__ that shares what can't be copied"
        ) from error
    own.reset()
    return cast(T, own)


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
        self.policy, self.name = policy, name
        self._digest, self._source = code_hash(policy), source_hash(policy)  # Now, before its file is edited.

    def identity(self) -> Identity:
        return Identity(self.name, self._digest, (id(self.policy),), source_sha256=self._source)

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        return cast(Array, self.policy(turns.observations, turns.masks, rng))

    def probabilities_batch(self, turns: Turns) -> Array:
        """Estimated from samples, as a function only gives actions."""
        samples = 1000
        observations, masks = turns.observations.repeat(samples, axis=0), turns.masks.repeat(samples, axis=0)
        actions = np.asarray(self.policy(observations, masks, np.random.default_rng(0)))
        shares: Array = np.eye(len(turns.spec.actions))[actions].reshape(len(turns), samples, -1).mean(axis=1)
        return shares


class _Adapter(BaseAgent):
    """A user's object. Its attributes are read and set through this one, and two adapters of it are equal."""

    def __init__(self, own: Any, code: Callable[..., Any]) -> None:
        vars(self).update(own=own, _digest=code_hash(own), _source=source_hash(code))

    def __getattr__(self, name: str) -> Any:
        if name == "own" or name.startswith("__"):  # Copying and pickling ask a blank instance for these.
            raise AttributeError(name)
        return name_of(self.own) if name == "name" else getattr(self.own, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self.own, name, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Adapter) and other.own is self.own

    def __hash__(self) -> int:
        return id(self.own)

    def identity(self) -> Identity:
        holds_nothing = getattr(self.own, "__dict__", None) == {} == attributes_of(self.own)
        objects = (id(type(self.own) if holds_nothing else self.own),)
        return Identity(self.name, self._digest, objects, source_sha256=self._source)

    def for_new_game(self) -> BaseAgent:
        return self._around(with_blank_memory(self.own)) if self.has_memory() else self

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> Any:
        return self.own.act(turn, np.random.default_rng(rng))

    def probabilities(self, turn: Turn) -> dict[str, float]:
        return (
            dict(self.own.probabilities(turn)) if self._has("probabilities") else super().probabilities(turn)
        )

    def expected_return(self, turn: Turn) -> float | None:
        return float(self.own.value(turn)) if self._has("value") else None

    def _around(self, own: object) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), own=own)
        return twin

    def _has(self, name: str) -> bool:
        """Whether it has the method `name(turn)`. A user's agent may use that name for anything else."""
        if isinstance(getattr(type(self.own), name, None), property):  # Even reading it would run their code.
            return False
        method = getattr(self.own, name, None)
        parameters = inspect.signature(method).parameters.values() if inspect.ismethod(method) else ()
        return [one.name for one in parameters if one.default is one.empty] == ["turn"]


class _BatchAdapter(_Adapter, BatchAgent):
    """A user's `BatchAgent`, whose attributes may have any names, such as `critic`."""

    def __init__(self, own: BatchAgent) -> None:
        super().__init__(own, own.act_batch)
        what = f"agent {self.name}: `history`, the number of moves that it reads,"
        vars(self)["history"] = integer(own.history, what, 0, MAX_HISTORY)
        if self.has_memory():
            raise InputError(
                f"agent {self.name} has reset(), but a BatchAgent serves many games at once, and is never reset. "
                "For a memory, write a class with act(turn, rng) and reset()"
            )

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        return cast(Array, self.own.act_batch(turns, rng))

    def probabilities_batch(self, turns: Turns) -> Array:
        return cast(Array, self.own.probabilities_batch(turns))


class _MadeAnew(_Adapter):
    """A class whose instances have a memory and can't be copied. Each seat of each game gets a new one."""

    def __init__(self, kind: type, own: Any = None) -> None:
        own = kind() if own is None else own
        super().__init__(own, own.act)

    def __reduce__(self) -> tuple[Any, ...]:
        return _MadeAnew, (type(self.own),)

    def for_new_game(self) -> BaseAgent:
        twin = self._around(type(self.own)())
        twin.reset()
        return twin


def _can_be_seated_by_copies(agent: object) -> bool:
    try:
        return not callable(getattr(agent, "reset", None)) or copy.deepcopy(agent) is not None
    except _CANNOT_COPY:
        return False
