"""The agent that plays by a policy network."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from sellsword.agents.forward import Policies, legal_logits
from sellsword.agents.network import Network
from sellsword.agents.protocol import BatchAgent
from sellsword.engine.turn import Turn, Turns
from sellsword.kernel.compiler import rule
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError


class OtherGameError(InputError):
    """An agent is for another game."""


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
        self.check_game(turns.spec)
        masks = turns.masks
        logits = self._logits(turns.observations, masks)
        if self.greedy:
            return np.where(masks, logits, -np.inf).argmax(axis=1)  # type: ignore[no-any-return]
        return sample(self.spec, logits, masks, rng)[0]

    def probabilities_batch(self, turns: Turns) -> Array:
        if self.greedy:
            return super().probabilities_batch(turns)
        self.check_game(turns.spec)
        return np.exp(log_probs(self.network.logits(turns.observations).astype(np.float64), turns.masks))

    def value(self, turn: Turn) -> float:
        """The critic's estimate of what this seat has yet to earn, any shaping in its training included."""
        self.check_game(turn.spec)
        return float(self.network.values(turn.observation[None])[0])

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "sha256": self.sha256, **({"greedy": True} if self.greedy else {})}

    def check_game(self, spec: GameSpec) -> None:
        own = self.spec
        if spec.id != own.id:
            raise OtherGameError(f"agent {self.name} plays {own.id}, not {spec.id}")
        if spec is not own and (spec.layout.slices, spec.actions) != (own.layout.slices, own.actions):
            raise InputError(
                f"agent {self.name} was trained on other observations or actions than this game has"
            )

    @cached_property
    def _policies(self) -> Policies:
        return Policies([self.network], self.spec.layout.size)

    def _logits(self, observations: Array, masks: Array) -> Array:
        """Those of the legal actions, where there is a choice."""
        logits, rows = np.zeros(masks.shape, np.float32), (masks.sum(axis=1) > 1).nonzero()[0]
        if len(rows) <= self._policies.few_rows:
            self.spec.compiled(logits_of_few)(rows, observations, masks, self._policies.workspace(), logits)
        else:
            logits[rows] = self.network.logits(
                observations if len(rows) == len(masks) else observations[rows]
            )
        return logits


def log_probs(logits: Array, masks: Array) -> Array:
    """The log of each action's probability: a softmax over the legal ones."""
    logs: Array = special.log_softmax(np.where(masks, logits, -np.inf), axis=1)
    return logs


def sample(spec: GameSpec, logits: Array, masks: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A legal action for each row, and the log of its probability."""
    actions, logs = np.empty(len(logits), np.int64), np.empty(len(logits), np.float32)
    spec.compiled(sample_actions)(logits, masks, rng.random(len(logits)), sampling_room(spec), actions, logs)
    return actions, logs


def sampling_room(spec: GameSpec) -> tuple[Array, Array]:
    return np.empty(len(spec.actions) + 1, np.int64), np.empty(len(spec.actions))


def logits_of_few(rows: Array, observations: Array, masks: Array, workspace: Any, logits: Array) -> None:
    for row in rows:
        legal_logits(workspace, np.int64(0), observations[row], masks[row], logits[row])  # type: ignore[arg-type]


def sample_actions(logits: Array, masks: Array, draws: Array, room: Any, actions: Array, logs: Array) -> None:
    for row in range(len(logits)):
        actions[row], logs[row] = sample_one(logits[row], masks[row], draws[row], room)


@rule
def sample_one(logits: Array, mask: Array, draw: float, room: Any) -> tuple[int, float]:
    """The legal action that a `draw` from [0, 1) falls on, and the log of its probability."""
    # Few actions are legal at a time, so this is several times faster than a softmax over the whole row.
    (legal, weights), choices, peak, total = room, 0, -np.inf, 0.0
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
