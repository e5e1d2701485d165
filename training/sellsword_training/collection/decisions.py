"""What a `Collector` returns."""

from functools import cached_property

import numpy as np

from sellsword.engine.hidden import others_observations
from sellsword.kernel.spec import GameSpec
from sellsword.kernel.table import NONE
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, fraction
from sellsword_training.collection.advantages import NO_INDEX, Trajectories

Columns = dict[str, Array]


def new_columns(spec: GameSpec, rows: int, history: int, secrets: int, state: int) -> Columns:
    """Room for decisions, and a last row for what follows a game's end."""
    layout = {
        "observations": ((spec.layout.size,), np.float32),
        "masks": ((len(spec.actions),), np.int8),
        "history": ((history, 2), np.int16),
        "secrets": ((secrets,), np.float32),
        "states": ((state,), np.uint8),  # The whole table, as bytes, which copy fastest.
        "tables": ((), np.int64),
        "seats": ((), np.int64),
        "actions": ((), np.int64),
        "advice": ((), np.int64),
        "log_probs": ((), np.float32),
    }
    columns = {name: np.zeros((rows + 1, *shape), kind) for name, (shape, kind) in layout.items()}
    columns["masks"][NO_INDEX], columns["history"][NO_INDEX] = 1, NONE
    return columns


def as_tables(spec: GameSpec, states: Array) -> Array:
    return np.ndarray(len(states), spec.dtype, states)


def hidden_at(spec: GameSpec, states: Array) -> Array:
    if not states.shape[1]:
        raise InputError("hidden was not kept, since the collector is lean")
    return others_observations(spec, as_tables(spec, states), np.arange(spec.layout.size))


class Decisions:
    """Closed decisions, oldest first. Every array has a row for each.

    - `observations`, `masks`, `history`: what the seat saw. `tables` and `seats` say who it was.
    - `actions`, `log_probs`, `values`: what the policy made of that.
    - `advice`: what the collector's teacher would have played. Without one, it is the action.
    - `rewards`: what the seat earned until its next decision, or until the game was `done`.
    - `next_observations`, `next_masks`, `next_history`, `next_values`: those of that next decision.
      Where `done`, they are zeros, a mask of ones, padding and zero.
    """

    def __init__(self, spec: GameSpec, columns: Columns, trajectories: Trajectories) -> None:
        self.spec = spec
        # The large arrays are gathered on first use. Our own trainer reads `columns` at `indices` instead.
        self.columns, self.indices = columns, trajectories.closed_indices()
        self._trajectories, self._next = trajectories, trajectories.next[self.indices]
        self.tables, self.seats, self.actions, self.advice, self.log_probs = (
            columns[name][self.indices] for name in ("tables", "seats", "actions", "advice", "log_probs")
        )
        self.values, self.next_values = trajectories.values[self.indices], trajectories.values[self._next]
        self.rewards, self.done = trajectories.rewards[self.indices], self._next == NO_INDEX

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        return f"<Decisions: {len(self):,} of {self.spec.id}>"

    @cached_property
    def observations(self) -> Array:
        """What each seat saw."""
        return self._gather("observations", self.indices)

    @cached_property
    def next_observations(self) -> Array:
        """What it saw at its next decision."""
        return self._gather("observations", self._next)

    @cached_property
    def masks(self) -> Array:
        """A 1 for each legal action."""
        return self._gather("masks", self.indices)

    @cached_property
    def next_masks(self) -> Array:
        """The mask of its next decision."""
        return self._gather("masks", self._next)

    @cached_property
    def history(self) -> Array:
        """The last moves, as the seat saw them."""
        return self._gather("history", self.indices).astype(np.int64)

    @cached_property
    def next_history(self) -> Array:
        """The history at its next decision."""
        return self._gather("history", self._next).astype(np.int64)

    @cached_property
    def hidden(self) -> Array:
        """The other seats' observations at that moment, clockwise from this one. Absent seats are zero."""
        return hidden_at(self.spec, self._gather("states", self.indices))

    def advantages(self, gamma: float = 1.0, gae_lambda: float = 0.9) -> Array:
        """Generalised advantage estimates along each seat's own decisions. Add `values` for the returns."""
        by_place = self._trajectories.advantages(fraction(gamma, "gamma"), fraction(gae_lambda, "gae_lambda"))
        return by_place.take(self.indices)

    def _gather(self, name: str, indices: Array) -> Array:
        return self.columns[name].take(indices, axis=0)
