"""What an agent is, and what it can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from sellsword.agents.identity import Identity
from sellsword.engine.state import Turn
from sellsword.engine.turns import Turns
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array, integers
from sellsword.support.checks import InputError
from sellsword.support.hashing import digest_of
from sellsword.support.wording import shortened

# It wraps a function that costs money. What a call returns is then kept, and is used again after a stop.
Once = Callable[[Callable[..., Any]], Callable[..., Any]]


def every_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """The `Once` of games that are not kept."""
    return function


@runtime_checkable
class Agent(Protocol):
    """Anything that chooses actions. `act` is all that it needs.

    One with a memory also has `reset()`. It is then copied for each seat and table, and reset for each game.
    """

    def act(self, turn: Turn, rng: np.random.Generator) -> int | str:
        """A legal action for the seat whose turn it is, by number or by name."""


class Usage(NamedTuple):
    """The counters of an agent that is paid by the call."""

    calls: int = 0  # Retries included.
    retries: int = 0
    failures: int = 0  # Decisions for which no call gave a legal move.


@dataclass
class Answer:
    """How one decision went. It has no action after an error, or after a stop for another table's."""

    action: int | str | None = None
    usage: Usage = Usage()  # noqa: RUF009
    error: Exception | None = None


class BaseAgent(ABC):
    """Every agent that `load_agent` returns. A new form of agent is a subclass, with `name` and `act`."""

    name: str
    # If so, it plays only legal actions, never peeks, and several threads can use it at once.
    built_in = False
    is_deterministic = False  # Whether it is known to leave nothing to chance.
    # Whether it is paid by the call. It then counts its `Usage`, and is never asked in vain.
    makes_calls = False
    acts_together = False  # Whether `answer` takes the turns of many tables at once.

    @abstractmethod
    def act(self, turn: Turn, rng: np.random.Generator) -> int | str: ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {shortened(name_of(self))}>"

    def identity(self) -> Identity:
        """This default suits a built-in agent, whose name has its version and its settings."""
        return Identity(self.name, digest_of([{"name": self.name}, {}]))

    def for_game(self, spec: GameSpec | None, greedy: bool) -> "BaseAgent":
        """The agent as it is seated at that game, which it may refuse. Only a network has a greedy form."""
        return self

    def for_new_game(self) -> "BaseAgent":
        """The agent for one seat of a new game: with a memory, a copy that has none yet."""
        return self

    def has_memory(self) -> bool:
        return callable(getattr(self, "reset", None))

    def parts(self) -> Sequence["BaseAgent"]:
        """The agents that may take a seat in its name: a pool's members, or else itself."""
        return [self]

    def with_each_part(self, convert: Callable[["BaseAgent"], "BaseAgent"]) -> "BaseAgent":
        return convert(self)

    def as_network(self) -> Any:
        """The agent itself if it is a plain `NetworkAgent`, and otherwise None."""
        return None

    def critic(self) -> Any:
        """The `NetworkAgent` whose values it has, or None."""
        return None

    def logits_function(self, history: int) -> Callable[..., tuple[Array, Array | None]] | None:
        """`f(observations, masks, history) -> (logits, values)`, if it plays by logits."""
        return None

    def answer(
        self, turns: Sequence[Turn], rngs: Sequence[np.random.Generator], onces: Sequence[Once]
    ) -> list[Answer]:
        """An answer for each turn. An agent that makes calls makes them through that turn's `Once`."""
        return [Answer(self.act(turn, rng)) for turn, rng in zip(turns, rngs, strict=True)]

    def probabilities(self, turn: Turn) -> dict[str, float]:
        """The chance of each legal action, by name. This default asks once, and gives that choice all of it."""
        chosen = turn.spec.action_number(self.for_new_game().act(turn, np.random.default_rng(0)))
        return {turn.action_name(action): float(action == chosen) for action in turn.legal_actions()}

    def expected_return(self, turn: Turn) -> float | None:
        """Its own estimate of what the seat has yet to earn, if it makes one."""
        return None


class BatchAgent(BaseAgent):
    """An agent without a memory, which acts at many tables at once. A subclass needs only `act_batch`.

    It may set `name`, for reports, and `history`.
    """

    history = 0  # How many of the last moves it reads from `turns.history`.

    @abstractmethod
    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        """The number of a legal action for each of the turns."""

    def act(self, turn: Turn, rng: np.random.Generator | None = None) -> int:
        """The action that `act_batch` chooses at this one table."""
        return int(actions_of(self, _as_batch(turn), np.random.default_rng(rng))[0])

    def probabilities(self, turn: Turn) -> dict[str, float]:
        probabilities = self.probabilities_batch(_as_batch(turn))[0]
        return {turn.action_name(action): float(probabilities[action]) for action in turn.legal_actions()}

    def probabilities_batch(self, turns: Turns) -> Array:
        """The chance of each action in each turn. This default suits an agent that always acts alike."""
        return np.eye(len(turns.spec.actions))[actions_of(self, turns, np.random.default_rng(0))]


def actions_of(agent: BatchAgent, turns: Turns, rng: np.random.Generator) -> Array:
    """A whole number for each turn. Whether they are legal is for the caller to check."""
    actions = agent.act_batch(turns, rng)
    return actions if agent.built_in else integers(actions, f"the actions of {name_of(agent)}", len(turns))


def name_of(agent: object) -> str:
    return str(getattr(agent, "name", getattr(agent, "__name__", type(agent).__name__)))


def random_words(rng: np.random.Generator, length: int) -> Array:
    """One 64-bit seed for each turn of a compiled agent."""
    return rng.integers(2**64, size=length, dtype=np.uint64)


def _as_batch(turn: object) -> Turns:
    if not isinstance(turn, Turn):
        raise InputError(f"an agent takes a Turn, such as game.turn(), not a {type(turn).__name__}")
    return turn.as_batch()
