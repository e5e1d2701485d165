"""What an action is worth: a network plays on from it in every seat, and its critic judges where that leads."""

from itertools import count
from typing import NamedTuple

import numpy as np

from sellsword.agents.networks.agent import NetworkAgent, likeliest, sample
from sellsword.agents.search.worlds import Worlds, as_uniform, scrambled
from sellsword.support.arrays import Array

_ROWS_AT_A_TIME = 256  # More would not fit in a core's cache.


class Playouts(NamedTuple):
    values: Array  # The chance of winning, plus any rewards that training adds. NaN if it was never judged.
    rewards: Array  # Those added rewards that were earned on the way.
    spent: Array  # Network evaluations, for each root.


def play_out(
    network: NetworkAgent,
    roots: Worlds,
    origins: Array,
    seeds: Array,
    actions: Array,
    allowance: Array,
    depth: int | None,
) -> Playouts:
    """Play each of `actions` in a world of the root in `origins`. Equal seeds give equal draws.

    A playout lasts for `depth` decisions or to the next stage, and a little longer if some seat has not yet judged
    it. None goes on to the end of the game. All those of a root stop before they exceed its `allowance`.
    """
    worlds, rows = roots.dealt_anew(origins, seeds), np.arange(len(origins))
    start, estimates, spent = worlds.facts.copy(), _CriticValues(worlds), np.zeros_like(allowance)
    stage_reward, shaping = network.added_rewards()
    rewards, draws = np.zeros(len(rows)), ~seeds
    for step in count(1):
        before = worlds.facts[rows]
        worlds.play(rows, actions)
        now = worlds.facts[rows]
        goes_on, next_stage = now["choices"] > 0, now["stage"] != before["stage"]
        rewards[rows] += stage_reward * (next_stage & goes_on) + shaping * (
            now["progress"] - before["progress"]
        )
        estimates.forget(rows[next_stage])

        rows = rows[goes_on]
        wanted = np.bincount(origins[rows], minlength=len(roots))
        can_pay = spent + wanted <= allowance
        spent += wanted * can_pay
        if not len(rows := rows[can_pay[origins[rows]]]):
            break
        logits, values, masks = forward_in(network, worlds, rows)
        draws = scrambled(draws)
        actions = _choose(network, logits, masks, draws[rows])
        if depth is not None:
            now = worlds.facts[rows]
            in_new_stage = now["stage"] != start["stage"][rows]
            # A critic is not trained where there is no choice.
            judges = (now["choices"] > 1) & (in_new_stage | (step > depth // 2))
            estimates.add(rows[judges], (rewards[rows] + values)[judges])
            done = (in_new_stage | (step >= depth)) & estimates.suffice(rows, from_all=step < 2 * depth)
            rows, actions = rows[~done], actions[~done]
    end = worlds.facts
    returns = np.where(end["choices"] == 0, rewards + end["payoff"], estimates.returns())
    return Playouts(as_win_chances(returns, worlds), rewards, spent)


def as_win_chances(returns: Array, worlds: Worlds) -> Array:
    """The returns on the scale on which a loss is 0 and a win is 1."""
    seats = worlds.facts["num_players"]
    return returns if worlds.spec.cooperative else (1 + (seats - 1) * returns) / seats


def forward_in(network: NetworkAgent, worlds: Worlds, rows: Array) -> tuple[Array, Array, Array]:
    """The logits, values and masks of the seats to act."""
    parts = []
    for first in range(0, len(rows), _ROWS_AT_A_TIME):
        observations, masks, history = worlds.show(rows[first : first + _ROWS_AT_A_TIME])
        logits, values = network.forward(observations, history)
        parts.append((logits, values, masks))
    logits, values, masks = map(np.concatenate, zip(*parts, strict=True))
    return np.ascontiguousarray(logits, np.float32), values, masks


def _choose(network: NetworkAgent, logits: Array, masks: Array, draws: Array) -> Array:
    if network.greedy:
        return likeliest(logits, masks)
    return sample(network.spec, logits, masks, as_uniform(draws))[0]


class _CriticValues:
    """The values that each side gave to each playout. A team is one side."""

    def __init__(self, worlds: Worlds) -> None:
        self._facts, self._rivals = worlds.facts, not worlds.spec.cooperative
        self._sides = self._facts["num_players"] if self._rivals else np.ones(len(worlds), np.int64)
        self._sums, self._counts = np.zeros((2, len(worlds), self._sides.max(initial=1)))

    def add(self, rows: Array, values: Array) -> None:
        """Sides are counted from the viewer's."""
        sides = (self._facts["seat"][rows] - self._facts["viewer"][rows]) % self._sides[rows]
        self._sums[rows, sides] += values
        self._counts[rows, sides] += 1

    def forget(self, rows: Array) -> None:
        self._sums[rows] = self._counts[rows] = 0

    def suffice(self, rows: Array | slice, from_all: bool) -> Array:
        heard = self._counts[rows] > 0
        enough: Array = heard.sum(axis=1) == self._sides[rows] if from_all else heard[:, 0]
        return enough

    def returns(self) -> Array:
        """The viewer's. Rivals' returns add up to zero, so what their values add up to is error, and is shared out.

        Each rival has seen its own hand, so together they judge nearly as a critic would that saw all hands.
        """
        means = self._sums / self._counts.clip(1)
        error = means.sum(axis=1) / self._sides * (self._rivals & self.suffice(slice(None), from_all=True))
        return np.where(self._counts[:, 0] > 0, means[:, 0] - error, np.nan)
