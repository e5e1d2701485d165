"""Many turns at once, for agents that act on a whole batch."""

from collections.abc import Iterator
from typing import Any

from sellsword.kernel.arrays import Array
from sellsword.kernel.compiler import Function
from sellsword.kernel.game import GameSpec


class Turns:
    """The decisions waiting at some rows of a batch."""

    def __init__(self, spec: GameSpec, tables: Array, rows: Array, observations: Array, masks: Array) -> None:
        self.spec = spec
        self._tables = tables
        self._rows = rows
        self._observations = observations
        self._masks = masks

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def observations(self) -> Array:
        return self._observations.take(self._rows, axis=0)

    @property
    def masks(self) -> Array:
        return self._masks.take(self._rows, axis=0)

    def parts(self, size: int) -> Iterator[tuple[slice, "Turns"]]:
        for start in range(0, len(self), size):
            places = slice(start, start + size)
            yield places, Turns(self.spec, self._tables, self._rows[places], self._observations, self._masks)

    def run(self, entry: Function, *arguments: Any) -> None:
        """Call a built-in agent's compiled `entry(rows, tables, ...)`. `check_game` shows that none peeks."""
        self.spec.compiled(entry)(self._rows, self._tables, *arguments)
