"""The agents that play by a policy network."""

import copy
import hashlib
import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sellsword.agents.base import BatchAgent
from sellsword.agents.identity import Identity
from sellsword.agents.networks.architecture import Network
from sellsword.agents.networks.compiled import legal_logits
from sellsword.agents.networks.packing import PackedNetworks
from sellsword.engine.state import Turn
from sellsword.engine.threads import share_rows
from sellsword.engine.turns import Turns
from sellsword.kernel.jit.compiler import rule
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword.support.hashing import digest_of


class OtherGameError(InputError):
    """An agent is for another game."""


class NetworkAgent(BatchAgent):
    """Samples from a network's policy, or with `greedy` takes its likeliest action."""

    built_in = True
    has_value_head = True
    network: Network | None = None  # Its layers, if it is of the built-in kind.

    def __init__(self, spec: GameSpec, name: str, greedy: bool = False, sha256: str | None = None) -> None:
        self.spec = spec
        self.name = name
        self.greedy = greedy
        self.sha256 = sha256
        self.steps = 0  # Of its training.
        self.config: dict[str, Any] = {}  # The recipe of that training, if it is known.

    @property
    def gives_values(self) -> bool:
        """An imported network's may be on an unknown scale, and are then not given."""
        return self.has_value_head and not self.config.get("values_are_scaled")

    @abstractmethod
    def forward(self, observations: Array, history: Array | None = None) -> tuple[Array, Array | None]:
        """The logits, and the values if it has a critic. It trusts its arguments."""

    def logits(self, observations: ArrayLike, history: ArrayLike | None = None) -> Array:
        """A row for each observation, with those of illegal actions too. `history` is from `Turns.history`."""
        return self._checked_forward(observations, history)[0]

    def values(self, observations: ArrayLike, history: ArrayLike | None = None) -> Array:
        """The critic's estimates of what these seats have yet to earn, any shaping in its training included."""
        if (values := self._checked_forward(observations, history)[1]) is None or not self.gives_values:
            raise InputError(f"agent {self.name} gives no values")
        return values

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        self.check_game(turns.spec)
        masks = turns.masks
        logits = self._legal_logits(turns, masks)
        if self.greedy:
            return likeliest(logits, masks)
        return sample(self.spec, logits, masks, rng.random(len(logits)))[0]

    def probabilities_batch(self, turns: Turns) -> Array:
        if self.greedy:
            return super().probabilities_batch(turns)
        self.check_game(turns.spec)
        return np.exp(log_probs(self._logits_of(turns).astype(np.float64), turns.masks))

    def value(self, turn: Turn) -> float:
        self.check_game(turn.spec)
        history = turn.last_moves(self.history) if self.history else None
        return float(self.values(turn.observation, history))

    def inputs(self, turns: Turns) -> tuple[Array, Array | None]:
        """What `forward` takes."""
        return turns.observations, turns.history(self.history) if self.history else None

    def identity(self) -> Identity:
        """Its name is no part of it, so that its file may move."""
        digest = digest_of([self.sha256 or self._hash_of_weights(), self.greedy])
        return Identity(self.name, digest, sha256=self.sha256, greedy=self.greedy)

    def for_game(self, spec: GameSpec | None, greedy: bool) -> Self:
        self.check_game(spec or self.spec)
        twin = copy.copy(self) if greedy else self
        twin.greedy |= greedy
        return twin

    def as_network(self) -> Self:
        return self

    def critic(self) -> Self | None:
        return self if self.gives_values else None

    def expected_return(self, turn: Turn) -> float | None:
        return self.value(turn) if self.gives_values else None

    def logits_function(self, history: int) -> Callable[..., tuple[Array, Array | None]]:
        if self.history > history:
            raise InputError(
                f"agent {self.name} reads a history: make the collector with history={self.history}"
            )

        def forward(observations: Array, masks: Array, moves: Any = None) -> tuple[Array, Array | None]:
            logits, values = self.forward(observations, moves[:, -self.history :] if self.history else None)
            if self.greedy:
                logits = np.where(np.arange(masks.shape[1]) == likeliest(logits, masks)[:, None], 0, -np.inf)
            return logits, values

        return forward

    def added_rewards(self) -> tuple[float, float]:
        """What its critic expects besides a win: a reward for each stage, and one for each unit of progress."""
        first, final = self.config.get("shaping", 0.0), self.config.get("final_shaping")
        done = min(self.steps / self.config.get("total_steps", 1), 1)
        shaping = first if final is None else first + done * (final - first)
        return self.config.get("stage_reward", 0.0), shaping

    def check_game(self, spec: GameSpec) -> None:
        own = self.spec
        if spec.id != own.id:
            raise OtherGameError(f"agent {self.name} plays {own.id}, not {spec.id}")
        if spec is not own and (spec.layout.slices, spec.actions) != (own.layout.slices, own.actions):
            raise InputError(
                f"agent {self.name} was trained on other observations or actions than this game has"
            )

    def _hash_of_weights(self) -> str:
        """A hash for a network that has no file."""
        layers = self.network.parts().values() if self.network else ()
        weights = [values.tobytes() for part in layers for layer in part for values in layer]
        return hashlib.sha256(b"".join(weights)).hexdigest() if weights else str(id(self))

    def _logits_of(self, turns: Turns) -> Array:
        return self.forward(*self.inputs(turns))[0]

    def _legal_logits(self, turns: Turns, masks: Array) -> Array:
        """Only those of the legal actions need be right, and only where there is a choice."""
        return np.ascontiguousarray(self._logits_of(turns), np.float32)

    def _checked_forward(
        self, observations: ArrayLike, history: ArrayLike | None
    ) -> tuple[Array, Array | None]:
        """Run `forward` on one observation, or on any array of them."""
        given, size = np.asarray(observations, np.float32), self.spec.layout.size
        if given.shape[-1:] != (size,):
            raise InputError(
                f"observations of {self.spec.id} have the shape (rows, {size}), not {given.shape}"
            )
        rows, moves = given.shape[:-1], None if history is None else np.asarray(history, np.int64)
        wanted = (*rows, self.history, 2) if self.history else None
        if (shape := getattr(moves, "shape", None)) != wanted:
            takes = f"a history of shape {wanted}" if wanted else "no history"
            raise InputError(f"agent {self.name} takes {takes}, and was given {shape}")
        logits, values = self.forward(
            given.reshape(-1, size), None if moves is None else moves.reshape(-1, self.history, 2)
        )
        return logits.reshape(*rows, len(self.spec.actions)), None if values is None else values.reshape(rows)


class CheckpointAgent(NetworkAgent):
    """The built-in kind of network, which runs in NumPy or in compiled code."""

    network: Network

    def __init__(
        self, spec: GameSpec, network: Network, name: str, greedy: bool = False, sha256: str | None = None
    ) -> None:
        super().__init__(spec, name, greedy, sha256)
        self.network = network

    def forward(self, observations: Array, history: Array | None = None) -> tuple[Array, Array]:
        return self.network.forward(observations)

    @cached_property
    def _packed(self) -> PackedNetworks:
        return PackedNetworks([self.network], self.spec.layout.size)

    def _legal_logits(self, turns: Turns, masks: Array) -> Array:
        logits, rows = np.zeros(masks.shape, np.float32), (masks.sum(axis=1) > 1).nonzero()[0]
        observations = turns.observations
        if len(rows) <= self._packed.few_rows:
            self.spec.compiled(logits_of_few)(rows, observations, masks, self._packed.workspace(), logits)
        else:
            logits[rows] = self.network.logits(
                observations if len(rows) == len(masks) else observations[rows]
            )
        return logits


def log_probs(logits: Array, masks: Array) -> Array:
    """The log of each action's probability: a softmax over the legal ones."""
    logs: Array = special.log_softmax(np.where(masks, logits, -np.inf), axis=1)
    return logs


def likeliest(logits: Array, masks: Array) -> Array:
    actions: Array = np.where(masks, logits, -np.inf).argmax(axis=1)
    return actions


def sample(
    spec: GameSpec, logits: Array, masks: Array, draws: Array, threads: int = 1
) -> tuple[Array, Array]:
    """A legal action for each row, by its draw from 0 to 1, and the log of its probability."""
    actions, logs = np.empty(len(logits), np.int64), np.empty(len(logits), np.float32)

    def choose(rows: Array) -> None:
        spec.compiled(sample_actions)(rows, logits, masks, draws, sampling_scratch(spec), actions, logs)

    share_rows(choose, threads, np.arange(len(logits)))
    return actions, logs


def sampling_scratch(spec: GameSpec) -> tuple[Array, Array]:
    return np.empty(len(spec.actions) + 1, np.int64), np.empty(len(spec.actions))


def logits_of_few(rows: Array, observations: Array, masks: Array, workspace: Any, logits: Array) -> None:
    for row in rows:
        legal_logits(workspace, np.int64(0), observations[row], masks[row], logits[row])  # type: ignore[arg-type]


def sample_actions(
    rows: Array, logits: Array, masks: Array, draws: Array, scratch: Any, actions: Array, logs: Array
) -> None:
    for row in rows:
        actions[row], logs[row] = sample_one(logits[row], masks[row], draws[row], scratch)


@rule
def sample_one(logits: Array, mask: Array, draw: float, scratch: Any) -> tuple[int, float]:
    """The legal action that a `draw` from [0, 1) falls on, and the log of its probability."""
    # Few actions are legal at a time, so this is several times faster than a softmax over the whole row.
    (legal, weights), choices, peak, total = scratch, 0, -np.inf, 0.0
    for action in range(len(mask)):
        legal[choices] = action
        choices += 1 if mask[action] else 0
    for choice in range(choices):
        peak = max(peak, logits[legal[choice]])
    for choice in range(choices):
        total += math.exp(logits[legal[choice]] - peak)
        weights[choice] = total
    chosen = 0
    while chosen < choices - 1 and weights[chosen] <= draw * total:
        chosen += 1
    return legal[chosen], logits[legal[chosen]] - peak - math.log(total)
