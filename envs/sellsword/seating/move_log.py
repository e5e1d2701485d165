"""The moves of the games in play, which compiled code writes down for the agents that read a history."""

from collections.abc import Mapping

import numpy as np

from sellsword.engine.history import last_codes
from sellsword.engine.state import State
from sellsword.engine.tables import Tables
from sellsword.engine.turns import Turns
from sellsword.kernel.spec import Move
from sellsword.kernel.table import NONE
from sellsword.seating.rounds import NOTE
from sellsword.support.arrays import Array

_FIRST_SIZE = 128


class MoveLog:
    """`codes` has a row for each table, and no columns until `keep` is called. `notes` counts each row's moves."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.notes = np.zeros(len(tables), NOTE)
        self.codes = np.zeros((len(tables), 0), np.int32)

    def keep(self) -> None:
        if not self.codes.size:
            self.codes = np.zeros((len(self.tables), _FIRST_SIZE), np.int32)

    def grow_if_full(self) -> bool:
        if is_full := bool(self.codes.size and self.notes["logged"].max() == self.codes.shape[1]):
            self.codes = np.hstack([self.codes, np.zeros_like(self.codes)])
        return is_full

    def moves(self, table: int) -> list[Move]:
        """The moves of the table's game, or of the one that has just ended there."""
        moves, actions = self.tables.spec.moves, self.tables.masks.shape[1]
        logged = self.codes[table, : self.notes["logged"][table]].tolist()
        return [moves[code // actions][code % actions] for code in logged]

    def actions(self, table: int) -> Array:
        """The numbers of those moves' actions."""
        actions: Array = self.codes[table, : self.notes["logged"][table]] % self.tables.masks.shape[1]
        return actions

    def game(self, table: int) -> State:
        return self.tables.game(table, self.moves(table))

    def turns(self, where: Array) -> Turns:
        return self.tables.turns(where, self._last_codes if self.codes.size else None)

    def state(self) -> dict[str, Array]:
        return {"log": self.codes.copy(), "logged": self.notes["logged"].copy()} if self.codes.size else {}

    def load_state(self, arrays: Mapping[str, Array]) -> None:
        if "log" in arrays:
            self.codes, self.notes["logged"] = arrays["log"].copy(), arrays["logged"]

    def _last_codes(self, rows: Array, length: int) -> Array:
        indices = self.notes["logged"][rows, None] + np.arange(-length, 0)
        return np.where(indices >= 0, self.codes[rows[:, None], indices.clip(0)], NONE)


class StateLog(MoveLog):
    """The log of one `State`, which holds the history itself. This only hands the latest moves on to it."""

    def game(self, table: int) -> State:
        game = super().game(table)
        self.notes["logged"] = 0
        return game

    def _last_codes(self, rows: Array, length: int) -> Array:
        return last_codes(self.tables.spec, self.game(0).history, length)[None]
