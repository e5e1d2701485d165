"""The frozen agents that the learner meets, and who sits where."""

from collections.abc import Sequence

import numpy as np

from sellsword.agents.line_up import CALLER, LineUp
from sellsword.agents.protocol import Agent
from sellsword.engine.batch import Batch
from sellsword.support.arrays import Array
from sellsword_training.recipe import SNAPSHOTS, Recipe


class Opponents:
    """Named agents first, then snapshots as they are taken. Each keeps its place, so a line-up can't change."""

    def __init__(self, recipe: Recipe, batch: Batch, named: Sequence[Agent]) -> None:
        self.batch = batch
        self.line_up = LineUp(batch, named)
        self._recipe = recipe
        self._named = len(self.line_up.agents)

    def add_snapshot(self, snapshot: Agent) -> None:
        self.line_up.place_of(snapshot)

    def draw_line_ups(self, tables: Array, rng: np.random.Generator) -> None:
        """For new games: the learner in every seat, or in one random seat among copies of one frozen agent."""
        frozen = np.where(
            rng.random(len(tables)) < self._recipe.opponent_share, self._draw(len(tables), rng), CALLER
        )
        self.line_up.seat(tables, frozen[:, None])
        self.line_up.by_seat[tables, rng.integers(self.batch.num_players[tables])] = CALLER

    def _draw(self, games: int, rng: np.random.Generator) -> Array:
        newest = np.arange(self._named, len(self.line_up.agents))[-self._recipe.pool_snapshots :]
        # All snapshots together count as one entry. Until there is one, that entry is self-play.
        entries = self._named + (SNAPSHOTS in self._recipe.opponents)
        if not entries:
            return np.full(games, CALLER)
        entry = rng.integers(entries, size=games)
        snapshot = rng.choice(newest, games) if len(newest) else CALLER
        return np.where(entry < self._named, entry, snapshot)
