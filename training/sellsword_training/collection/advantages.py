"""Credit per seat: each decision is followed by the same seat's next one, and advantages run along that chain."""

import numpy as np

from sellsword.support.arrays import Array

# No decision. It points at a spare last place, whose value and advantage are zero.
NO_PLACE = -1


class Trajectories:
    """Decisions in the order that they were made. A stream is one seat of one table, or a whole team.

    A stream's newest decision is *open* until its next one, or the end of its game, closes it.
    """

    def __init__(self, tables: int, streams: int, capacity: int) -> None:
        self.size = 0
        self.open = np.full((tables, streams), NO_PLACE)
        self.values = np.zeros(capacity + 1, np.float32)
        self.rewards = np.zeros(capacity + 1, np.float32)
        self.next = np.full(capacity + 1, NO_PLACE)
        self._closed = np.zeros(capacity + 1, np.bool_)
        self._steps: list[slice] = []

    def add(self, tables: Array, streams: Array, values: Array) -> slice:
        """Note decisions of different streams, and return their places."""
        places = slice(self.size, self.size + len(tables))
        numbers = np.arange(places.start, places.stop)
        previous = self.open[tables, streams]
        self.next[previous], self._closed[previous] = numbers, True
        self.values[places] = values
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
        self.open[terminated | truncated] = NO_PLACE

    def advantages(self, gamma: float, gae_lambda: float) -> Array:
        """Generalised advantage estimates, by place."""
        advantages = np.zeros_like(self.values)
        for places in reversed(self._steps):
            after = self.next[places]
            td_error = self.rewards[places] + gamma * self.values[after] - self.values[places]
            advantages[places] = (td_error + gamma * gae_lambda * advantages[after]) * self._closed[places]
        return advantages

    def closed_places(self) -> Array:
        return np.flatnonzero(self._closed[: self.size])

    def open_places(self) -> Array:
        places: Array = self.open[self.open != NO_PLACE]
        return places
