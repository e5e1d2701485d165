"""The agent that plays by a policy network."""

import math
from typing import Any

import numpy as np

from sellsword.agents.network import Network
from sellsword.agents.protocol import BatchAgent
from sellsword.engine.turn import Turn, Turns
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
        if self.greedy:
            return self._policy(turns).argmax(axis=1)  # type: ignore[no-any-return]
        return sample(self.spec, self._logits(turns), turns.masks, rng)[0]

    def chances(self, turns: Turns) -> Array:
        return super().chances(turns) if self.greedy else self._policy(turns)

    def value(self, turn: Turn) -> float:
        """The critic's estimate of what this seat has yet to earn, any shaping in its training included."""
        return float(self.network.values(turn.observation[None])[0])

    def identity(self) -> dict[str, Any]:
        return {"name": self.name, "sha256": self.sha256, **({"greedy": True} if self.greedy else {})}

    def check_game(self, spec: GameSpec) -> None:
        if spec.id != self.spec.id:
            raise OtherGameError(f"agent {self.name} plays {self.spec.id}, not {spec.id}")

    def _logits(self, turns: Turns) -> Array:
        self.check_game(turns.spec)
        return self.network.logits(turns.observations)

    def _policy(self, turns: Turns) -> Array:
        logits = np.where(turns.masks, self._logits(turns).astype(np.float64), -np.inf)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances: Array = weights / weights.sum(axis=1, keepdims=True)
        return chances


def sample(spec: GameSpec, logits: Array, masks: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A legal action for each row, and the log of its probability."""
    actions, log_chances = np.empty(len(logits), np.int64), np.empty(len(logits), np.float32)
    room = np.empty(masks.shape[1] + 1, np.int64), np.empty(masks.shape[1])
    spec.compiled(sample_actions)(logits, masks, rng.random(len(logits)), *room, actions, log_chances)
    return actions, log_chances


def sample_actions(
    logits: Array,
    masks: Array,
    draws: Array,
    legal: Array,
    weights: Array,
    actions: Array,
    log_chances: Array,
) -> None:
    # Few actions are legal at a time, so this is several times faster than a softmax over whole rows.
    for row in range(len(logits)):
        choices, peak, total = 0, -np.inf, 0.0
        for action in range(masks.shape[1]):
            legal[choices] = action
            choices += 1 if masks[row, action] else 0
        for choice in range(choices):
            peak = max(peak, logits[row, legal[choice]])
        for choice in range(choices):
            total += math.exp(logits[row, legal[choice]] - peak)
            weights[choice] = total
        chosen = 0
        while chosen < choices - 1 and weights[chosen] <= draws[row] * total:
            chosen += 1
        actions[row] = legal[chosen]
        log_chances[row] = logits[row, legal[chosen]] - peak - math.log(total)
