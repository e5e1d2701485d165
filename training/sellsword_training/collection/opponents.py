"""The frozen agents that the learner meets, and who sits where."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.engine.batch import Batch
from sellsword.seating.line_up import CALLER, LineUp
from sellsword.support.arrays import Array


class Opponents:
    """In `share` of the games the learner meets one entry of the pool, and each entry is equally likely.

    There is one for each of the `named` agents, and `snapshot_entries` for the `pool_size` newest snapshots.
    An agent keeps its index in the line-up for as long as it sits at a table.
    """

    def __init__(
        self,
        batch: Batch,
        named: Sequence[BaseAgent],
        share: float,
        snapshot_entries: int,
        pool_size: int,
        rng: np.random.Generator,
        keeps_history: bool,
    ) -> None:
        self.batch = batch
        self.line_up = LineUp(batch, named, keeps_history)
        self.line_up.draw_from(rng)
        self.snapshot_entries = snapshot_entries
        self.snapshots: dict[int, int] = {}  # The index of each, by the steps at which it was taken.
        self._named = np.array([self.line_up.index_of(agent) for agent in named], np.int64)
        self._first_snapshot = len(self.line_up.agents)
        self._share, self._pool_size, self._rng = share, pool_size, rng
        self.draw_line_ups(np.arange(len(batch)))

    def add_snapshot(self, steps: int, snapshot: BaseAgent) -> None:
        self.snapshots[steps] = self.line_up.index_of(snapshot)

    def dismiss_old_snapshots(self) -> None:
        """Let go of the snapshots that have left the pool, once their last games are over."""
        for steps in list(self.snapshots)[: -self._pool_size]:
            if self.snapshots[steps] not in self.line_up.by_seat:
                index = self.snapshots.pop(steps)
                # It may be in twice.
                if index >= self._first_snapshot and index not in self.snapshots.values():
                    self.line_up.dismiss(index)

    def draw_line_ups(self, tables: Array) -> None:
        """Seat new games: the learner in every seat, or in one random seat among copies of one frozen agent."""
        rng = self._rng
        frozen = np.where(rng.random(len(tables)) < self._share, self._draw(len(tables), rng), CALLER)
        self.line_up.seat(tables, frozen[:, None])
        self.line_up.by_seat[tables, rng.integers(self.batch.num_players[tables])] = CALLER

    def learners_seats(self, tables: Array | slice = slice(None)) -> Array:
        """The first at each table."""
        seats: Array = (self.line_up.by_seat[tables] == CALLER).argmax(axis=1)
        return seats

    def state(self) -> tuple[dict[str, Array], list[int]]:
        """The line-ups, with no gaps between indices, and the steps of the snapshots in those indices."""
        indices = [CALLER, *range(self._first_snapshot), *self.snapshots.values()]
        line_ups = np.searchsorted(indices, self.line_up.by_seat) + CALLER
        return {"line_ups": line_ups, **self.line_up.state()}, list(self.snapshots)

    def load_state(
        self, arrays: Mapping[str, Array], snapshots: Sequence[int], load: Callable[[int], BaseAgent]
    ) -> None:
        """Only the snapshots that will play again are loaded."""
        self.line_up.load_state(arrays)
        self.line_up.by_seat[:] = by_seat = arrays["line_ups"]
        for index, steps in enumerate(snapshots, self._first_snapshot):
            if steps in snapshots[-self._pool_size :] or index in by_seat:
                self.add_snapshot(steps, load(steps))
                self.line_up.by_seat[by_seat == index] = self.snapshots[steps]

    def _draw(self, games: int, rng: np.random.Generator) -> Array:
        if not (entries := len(self._named) + self.snapshot_entries):
            return np.full(games, CALLER)
        entry, newest = rng.integers(entries, size=games), list(self.snapshots.values())[-self._pool_size :]
        # Until there is a snapshot, their entries mean self-play.
        drawn = rng.choice(newest, games) if newest else np.full(games, CALLER)
        is_named = entry < len(self._named)
        drawn[is_named] = self._named[entry[is_named]]
        return drawn
