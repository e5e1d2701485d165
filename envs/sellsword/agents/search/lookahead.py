"""`AGENT+lookahead`: search at the root, guided by a network's policy and value, for any game.

The policy's likeliest actions are played out in the same imagined worlds, in waves. A candidate is dropped once
it is clearly behind, and the budget goes to the others. The best by `value + log(probability) / TRUST` is played.
Version 0 imagines all worlds alike, and version 1 prefers those that explain the rivals' moves.
"""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np

from sellsword.agents.base import BatchAgent, random_words
from sellsword.agents.identity import Identity
from sellsword.agents.networks.agent import NetworkAgent, log_probs
from sellsword.agents.search.beliefs import read_rivals
from sellsword.agents.search.playouts import forward_in, play_out
from sellsword.agents.search.worlds import Worlds, as_codes, scrambled
from sellsword.engine.history import MAX_HISTORY
from sellsword.engine.turns import Turns
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer
from sellsword.support.hashing import digest_of

DEFAULT_BUDGET = 300
MAX_BUDGET = 1_000_000

CANDIDATES = 3
# A trained policy is nearly deterministic, and its mistakes are confident ones.
LOWEST_LOG_PROB = np.log(1e-7)
TRUST = 700  # In a full wave of playouts: an action that is e times less likely must be worth 1 / TRUST more.
EVIDENCE = 1.5  # Standard errors by which a candidate must trail to be dropped.
DEEPEST = 12
MOVES_READ = 128

TURNS_AT_A_TIME = 64
_FIRST_WAVE = 8  # Worlds. Each later wave doubles their number.
_LARGEST_WAVE = 256  # Playouts of one turn.
_UNSEEN_SPREAD = 0.05  # Counts as one more difference, since a few worlds may all agree by chance.


class LookaheadAgent(BatchAgent):
    """`budget` is the most network evaluations that one decision takes."""

    version = 0

    def __init__(self, network: NetworkAgent, budget: int = DEFAULT_BUDGET) -> None:
        if not isinstance(network, NetworkAgent):
            raise InputError(f"lookahead needs a network, and {getattr(network, 'name', network)} is none")
        if not network.gives_values:
            raise InputError(f"lookahead needs a network that gives values, and {network.name} gives none")
        self.network = network
        self.budget = integer(budget, "the budget of lookahead", 1, MAX_BUDGET)
        self._suffix = f"+lookahead-v{self.version}:{self.budget}"
        self.name = network.name + self._suffix
        self.spec, self.history, self.built_in = network.spec, network.history, network.built_in

    def act_batch(self, turns: Turns, rng: np.random.Generator) -> Array:
        self.network.check_game(turns.spec)
        parts = turns.parts(TURNS_AT_A_TIME)
        chosen = [self._choose(part, random_words(rng, len(part))) for part in parts]
        return np.concatenate([np.zeros(0, np.int64), *chosen])

    def identity(self) -> Identity:
        own = self.network.identity()
        return replace(own, name=self.name, digest=digest_of([own.digest, self._suffix]))

    def for_game(self, spec: GameSpec | None, greedy: bool) -> Self:
        """A greedy one imagines every seat taking its likeliest action."""
        network = self.network.for_game(spec, greedy)
        return type(self)(network, self.budget) if greedy else self

    def critic(self) -> NetworkAgent:
        return self.network

    def _beliefs(self, roots: Worlds, turns: Turns, seeds: Array, allowance: Array) -> tuple[Worlds, Array]:
        """The roots as it imagines their worlds, and the evaluations that this took for each."""
        return roots, np.zeros_like(allowance)

    def _choose(self, turns: Turns, seeds: Array) -> Array:
        roots = Worlds.of([turns], self.network.history)
        actions, logs = ranked_actions(self.network, roots, CANDIDATES)
        logs[logs < LOWEST_LOG_PROB] = -np.inf
        in_doubt = np.isfinite(logs).sum(axis=1) > 1
        roots, spent = self._beliefs(roots, turns, seeds, in_doubt * (self.budget // 2))
        return best_actions(self.network, roots, actions, logs, seeds, self.budget - 1, spent)


class ReadingLookaheadAgent(LookaheadAgent):
    """In a game that can `rewind`, up to half of the budget goes to reading the rivals' hands."""

    version = 1

    def __init__(self, network: NetworkAgent, budget: int = DEFAULT_BUDGET) -> None:
        super().__init__(network, budget)
        if not self.spec or self.spec.rewind:
            self.history = min(network.history + MOVES_READ, MAX_HISTORY)

    def _beliefs(self, roots: Worlds, turns: Turns, seeds: Array, allowance: Array) -> tuple[Worlds, Array]:
        length = min(self.history, turns.longest_history)
        if roots.spec.rewind and length < self.history:
            warnings.warn(
                f"{self.name} reads the rivals from {self.history} moves, and gets {length}. A bare Batch keeps "
                "none, and an agent of yours that asks it gets as many as its own `history`",
                stacklevel=1,
            )
        if not (roots.spec.rewind and length):
            return super()._beliefs(roots, turns, seeds, allowance)
        moves = as_codes(roots.spec, turns.history(length), roots.facts)
        return read_rivals(self.network, roots, moves, seeds, allowance)


def ranked_actions(network: NetworkAgent, roots: Worlds, most: int | None = None) -> tuple[Array, Array]:
    """Each root's actions from the likeliest down, and the logs of their probabilities."""
    logits, _, masks = forward_in(network, roots, np.arange(len(roots)))
    logs = log_probs(logits, masks)
    actions = np.argsort(-logs, axis=1, kind="stable")[:, : min(most or np.inf, masks.sum(axis=1).max())]
    return actions, np.take_along_axis(logs, actions, axis=1)


def best_actions(
    network: NetworkAgent,
    roots: Worlds,
    actions: Array,
    logs: Array,
    seeds: Array,
    budget: int,
    spent: Array | int = 0,
) -> Array:
    """The best of each root's `actions`. Those whose `logs` are minus infinity are left out."""
    depth = min(round(1.2 * budget ** (1 / 3)), DEEPEST) or 1
    statistics = PlayoutStatistics(network, roots, actions, seeds, budget - spent, depth)
    alive, everyone, leaders = np.isfinite(logs), np.arange(len(roots)), np.zeros(len(roots), np.int64)
    while statistics.play_wave(alive & (alive.sum(axis=1, keepdims=True) > 1)):
        trust = TRUST * statistics.worlds.clip(1, _FIRST_WAVE)[:, None] / _FIRST_WAVE
        scores = np.where(alive, statistics.values + logs / trust, -np.inf)
        leaders = scores.argmax(axis=1)
        alive &= scores + EVIDENCE * statistics.errors(leaders) >= scores[everyone, leaders, None]
    chosen: Array = actions[everyone, leaders]
    return chosen


class PlayoutStatistics:
    """Playouts of some `actions` of each root, in worlds that they share. `budget` is for each root."""

    def __init__(
        self,
        network: NetworkAgent,
        roots: Worlds,
        actions: Array,
        seeds: Array,
        budget: Array | int,
        depth: int,
    ) -> None:
        self._network, self._roots, self._actions, self._depth = network, roots, actions, depth
        self._seeds, self._left = scrambled(seeds), np.full(len(roots), budget)
        # A playout goes on until each rival has judged it.
        self._length = depth + (0 if roots.spec.cooperative else roots.facts["num_players"] - 1)
        self._tried = np.zeros(len(roots), np.int64)
        self.worlds = np.zeros(len(roots), np.int64)  # Those in which all playouts were judged.
        self._sums = np.zeros(actions.shape)
        self._products = np.zeros((*actions.shape, actions.shape[1]))

    @property
    def values(self) -> Array:
        """The mean of each action that has played in every wave."""
        values: Array = self._sums / self.worlds.clip(1)[:, None]
        return values

    def errors(self, rivals: Array) -> Array:
        """The standard error of each such action's lead over one of them, whose index is in `rivals`."""
        everyone, worlds = np.arange(len(rivals)), self.worlds.clip(1)[:, None]
        own, mixed = self._products.diagonal(axis1=1, axis2=2), self._products[everyone, rivals]
        squares = own - 2 * mixed + own[everyone, rivals, None]
        spread = squares - (self._sums - self._sums[everyone, rivals, None]) ** 2 / worlds
        errors: Array = np.sqrt(spread.clip(0) + _UNSEEN_SPREAD**2) / worlds
        return errors

    def play_wave(self, playing: Array) -> bool:
        """Play out the actions that are `playing` in new worlds. Returns whether any root could pay for one."""
        entrants = playing.sum(axis=1)
        most = np.minimum(self._left // self._length, _LARGEST_WAVE) // entrants.clip(1)
        worlds = np.minimum(self._tried.clip(_FIRST_WAVE), most) * (entrants > 0)
        if not worlds.any():
            return False
        owners, numbers = np.nonzero(np.arange(worlds.max()) < worlds[:, None])
        seeds = scrambled(self._seeds[owners] + (self._tried[owners] + numbers).astype(np.uint64))
        world, index = np.nonzero(playing[owners])
        origins = owners[world]
        playouts = play_out(
            self._network,
            self._roots,
            origins,
            seeds[world],
            self._actions[origins, index],
            self._left,
            self._depth,
        )
        # A playout that ends the game at once costs nothing, and waves must come to an end.
        self._left -= np.maximum(playouts.spent, worlds * entrants)
        self._tried += worlds
        values = np.zeros((len(owners), playing.shape[1]))
        values[world, index] = playouts.values
        judged = ~np.isnan(values).any(axis=1)
        owners, values = owners[judged], values[judged]
        np.add.at(self.worlds, owners, 1)
        np.add.at(self._sums, owners, values)
        np.add.at(self._products, owners, values[:, :, None] * values[:, None])
        return True
