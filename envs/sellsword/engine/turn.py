"""What an agent gets: a `Turn` at one table, or the `Turns` of many."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sellsword.display.prompts import describe_turn
from sellsword.engine import flow
from sellsword.engine.history import MAX_HISTORY, as_seen, last_codes
from sellsword.kernel.jit.compiler import Function
from sellsword.kernel.spec import Facts, GameSpec, Move
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer

if TYPE_CHECKING:
    from sellsword.engine.state import State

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
    ) -> None:
        self.spec = spec
        self._tables = tables
        self._rows = rows
        self._observations = observations
        self._masks = masks
        self._lock = lock
        self._log = log

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def observations(self) -> Array:
        return self._observations.take(self._rows, axis=0)

    @property
    def masks(self) -> Array:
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
            yield Turns(self.spec, self._tables, rows, self._observations, self._masks, self._lock, self._log)

    def resampled(self, history: int) -> "Turns":
        """What a user's agent gets: a copy that holds nothing hidden, and stays as it is when the games go on."""
        tables, log = np.empty(len(self), self.spec.dtype), None
        self.run(resample_rows, tables)
        if history and self._log:
            log = partial(_last_of, self._log(self._rows, history))
        return Turns(self.spec, tables, np.arange(len(self)), self.observations, self.masks, log=log)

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


class Turn:
    """One seat's side of a table. It is made from a resampled copy, so it holds nothing that is hidden."""

    def __init__(self, sample: "State", seat: int) -> None:
        self.spec = sample.spec
        self.options = sample.options
        self.seat = seat
        self.observation, self.mask = sample.observation_and_mask(seat)
        self._sample = sample

    @cached_property
    def history(self) -> tuple[Move, ...]:
        """The decisions so far, as this seat saw them."""
        return self._sample.history

    def last_moves(self, length: int) -> Array:
        """The end of `history` as integers of shape (`length`, 2), in the form of `Turns.history`."""
        codes = last_codes(
            self.spec, self.history, integer(length, "the length of a history", 1, MAX_HISTORY)
        )
        seen: Array = as_seen(
            self.spec, codes[None], np.array([self.seat]), np.array([self.options.num_players])
        )
        return seen.reshape(-1, 2)

    def legal_actions(self) -> list[int]:
        return np.flatnonzero(self.mask).tolist()

    def action_name(self, action: int) -> str:
        return self._sample.action_name(action)

    def view(self) -> Facts:
        return self._sample.view(self.seat)

    def describe(self) -> str:
        """As text: the moves since this seat's last, the table, and the legal moves."""
        return describe_turn(self._sample, self.seat)

    def sample_state(self, seed: int | None = None) -> "State":
        """A whole table that agrees with all that this seat knows."""
        return self._sample.resample(self.seat, seed)

    def as_batch(self) -> Turns:
        if self._sample.current_seat != self.seat:
            raise InputError(f"seat {self.seat} is not to act")
        only_row = np.zeros(1, np.int64)
        shown = self.observation[None], self.mask[None]
        return Turns(self.spec, self._sample._tables, only_row, *shown, log=self._last_codes)

    def _last_codes(self, rows: Array, length: int) -> Array:
        return last_codes(self.spec, self.history, length)[None]
