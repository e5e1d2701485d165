"""Credit per seat: each decision is followed by the same seat's next one, and advantages run along that chain."""

import numpy as np

from sellsword.support.arrays import Array

# No decision. It points at a spare last slot, whose value and advantage are zero.
_NONE = -1


class Trajectories:
    """Decisions in the order that they were made. A stream is one seat of one table, or one co-operative table.

    A stream's newest decision is *open* until its next one, or the end of its game, closes it.
    """

    def __init__(self, tables: int, streams: int, capacity: int) -> None:
        self.size = 0
        self.open = np.full((tables, streams), _NONE)
        self.values = np.zeros(capacity + 1, np.float32)
        self.rewards = np.zeros(capacity + 1, np.float32)
        self._next = np.zeros(capacity + 1, np.int64)
        self._closed = np.zeros(capacity + 1, np.bool_)
        self._steps: list[slice] = []

    def add(self, tables: Array, streams: Array, values: Array) -> slice:
        """Note decisions of different streams, and return their places."""
        places = slice(self.size, self.size + len(tables))
        numbers = np.arange(places.start, places.stop)
        previous = self.open[tables, streams]
        self._next[previous], self._closed[previous] = numbers, True
        self._next[places], self._closed[places] = _NONE, False
        self.values[places], self.rewards[places] = values, 0
        self.open[tables, streams] = numbers
        self.size = places.stop
        self._steps.append(places)
        return places

    def pay(self, tables: Array, rewards: Array) -> None:
        """Credit each stream's reward to its open decision, whoever's move earned it."""
        self.rewards[self.open[tables]] += rewards

    def end_games(self, terminated: Array, truncated: Array) -> None:
        """A truncated game has no result. Its last decisions only lend their values to those before them."""
        self._closed[self.open[terminated]] = True
        self.open[terminated | truncated] = _NONE

    def advantages(self, gamma: float, gae_lambda: float) -> tuple[Array, Array]:
        """The places of the closed decisions, and generalised advantage estimates by place."""
        advantages = np.zeros_like(self.values)
        for places in reversed(self._steps):
            after = self._next[places]
            td_error = self.rewards[places] + gamma * self.values[after] - self.values[places]
            advantages[places] = (td_error + gamma * gae_lambda * advantages[after]) * self._closed[places]
        return np.flatnonzero(self._closed[: self.size]), advantages

    def open_decisions(self) -> tuple[Array, Array, Array]:
        """Their tables, streams and places."""
        tables, streams = np.nonzero(self.open != _NONE)
        return tables, streams, self.open[tables, streams]

    def clear(self) -> None:
        self.size = 0
        self.open.fill(_NONE)
        self._steps.clear()
