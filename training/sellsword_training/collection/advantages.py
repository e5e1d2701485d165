"""Credit per seat: each decision is followed by the same seat's next one, and advantages run along that chain."""

import numpy as np

from sellsword.support.arrays import Array

# No decision. It points at a spare last index, whose value and advantage are zero.
NO_INDEX = -1


class Trajectories:
    """Decisions in the order that they were made. A stream is one seat of one table, or a whole team.

    A stream's newest decision is *open* until its next one, or the end of its game, closes it.
    """

    def __init__(self, tables: int, streams: int, capacity: int) -> None:
        self.size = 0
        self.open = np.full((tables, streams), NO_INDEX)
        self.values = np.zeros(capacity + 1, np.float32)
        self.rewards = np.zeros(capacity + 1, np.float32)
        self.next = np.full(capacity + 1, NO_INDEX)
        self._closed = np.zeros(capacity + 1, np.bool_)
        self._steps: list[slice] = []

    def add(self, tables: Array, streams: Array, values: Array) -> slice:
        """Note decisions of different streams, and return their indices."""
        indices = slice(self.size, self.size + len(tables))
        numbers = np.arange(indices.start, indices.stop)
        previous = self.open[tables, streams]
        self.next[previous], self._closed[previous] = numbers, True
        self.values[indices] = values
        self.open[tables, streams] = numbers
        self.size = indices.stop
        self._steps.append(indices)
        return indices

    def pay(self, tables: Array, rewards: Array) -> None:
        """Credit each stream's reward to its open decision, whoever's move earned it."""
        self.rewards[self.open[tables]] += rewards

    def end_games(self, terminated: Array, truncated: Array) -> None:
        """A truncated game has no result. Its last decisions only lend their values to those before them."""
        self._closed[self.open[terminated]] = True
        self.open[terminated | truncated] = NO_INDEX

    def advantages(self, gamma: float, gae_lambda: float) -> Array:
        """Generalised advantage estimates, by index."""
        advantages = np.zeros_like(self.values)
        for indices in reversed(self._steps):
            after = self.next[indices]
            td_error = self.rewards[indices] + gamma * self.values[after] - self.values[indices]
            advantages[indices] = (td_error + gamma * gae_lambda * advantages[after]) * self._closed[indices]
        return advantages

    def closed_indices(self) -> Array:
        return np.flatnonzero(self._closed[: self.size])

    def open_indices(self) -> Array:
        indices: Array = self.open[self.open != NO_INDEX]
        return indices
