"""What an agent gets that acts at many tables at once."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np

from sellsword.engine import flow
from sellsword.engine.history import MAX_HISTORY, as_seen
from sellsword.kernel.jit.compiler import Function
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer

_NO_LOCK = nullcontext()

Log = Callable[[Array, int], Array]  # Gives the codes of so many of the last moves, at each of some rows.


class Turns:
    """The decisions waiting at many tables, each as the seat to act there sees it.

    An agent reads `spec`, `len(turns)`, `observations`, `masks` and `history(length)`.
    """

    def __init__(
        self,
        spec: GameSpec,
        tables: Array,
        rows: Array,
        observations: Array,
        masks: Array,
        lock: AbstractContextManager[Any] = _NO_LOCK,
        log: Log | None = None,
        longest: int = MAX_HISTORY,
    ) -> None:
        self.spec = spec
        self._tables = tables
        self._rows = rows
        self._observations = observations
        self._masks = masks
        self._lock = lock
        self._log = log
        self.longest_history = longest if log else 0

    def __repr__(self) -> str:
        return f"<Turns: {len(self):,} of {self.spec.id}>"

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def observations(self) -> Array:
        """A row for each turn, as a fresh array."""
        return self._observations.take(self._rows, axis=0)

    @property
    def masks(self) -> Array:
        """A row for each turn, with a 1 for each legal action."""
        return self._masks.take(self._rows, axis=0)

    def history(self, length: int) -> Array:
        """The last moves as each seat saw them, as integers of shape (turns, `length`, 2).

        A move is the mover's index after this seat, and the action. The newest is last, and -1 pads the start.
        """
        if self._log is None:
            raise InputError("these turns have no history: it is kept for agents whose `history` is above 0")
        codes = self._log(self._rows, integer(length, "the length of a history", 1, MAX_HISTORY))
        return as_seen(
            self.spec, codes, *(self._tables[name][self._rows] for name in ("seat", "num_players"))
        )

    def parts(self, size: int) -> Iterator["Turns"]:
        for start in range(0, len(self), size):
            rows = self._rows[start : start + size]
            shown = self._observations, self._masks
            yield Turns(self.spec, self._tables, rows, *shown, self._lock, self._log, self.longest_history)

    def resampled(self, history: int) -> "Turns":
        """What a user's agent gets: a copy that holds nothing hidden, and stays as it is when the games go on."""
        tables, log = np.empty(len(self), self.spec.dtype), None
        self.run(resample_rows, tables)
        if history and self._log:
            log = partial(_last_of, self._log(self._rows, history))
        return Turns(
            self.spec, tables, np.arange(len(self)), self.observations, self.masks, log=log, longest=history
        )

    def run(self, loop: Function, *arguments: Any) -> Any:
        """Call a built-in agent's compiled `loop(rows, tables, ...)`. `check_game` shows that none peeks."""
        with self._lock:
            return self.spec.compiled(loop)(self._rows, self._tables, *arguments)


def resample_rows(rows: Array, tables: Array, samples: Array) -> None:
    for index, row in enumerate(rows):
        samples[index] = tables[row]
        flow.deal_hidden_anew(samples[index], tables[row].seat, np.uint64(0))


def _last_of(codes: Array, rows: Array, length: int) -> Array:
    if length > codes.shape[1]:
        raise InputError(
            f"these turns have the last {codes.shape[1]} moves: set the agent's `history` to {length}"
        )
    return codes[rows, -length:]
