"""Games in play, with what the seat to act at each table sees. Agents are seated at these."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sellsword.engine import loops
from sellsword.engine.state import IllegalActionError, State
from sellsword.engine.threads import share_rows
from sellsword.engine.turns import Log, Turns
from sellsword.kernel.jit.compiler import Function
from sellsword.kernel.spec import GameSpec, Move
from sellsword.support.arrays import Array, booleans, integers
from sellsword.support.checks import integer


class Tables(ABC):
    threads = 1

    def __init__(self, spec: GameSpec, tables: Array) -> None:
        self.spec = spec
        self.observations = np.zeros((len(tables), spec.layout.size), np.float32)
        self.masks = np.zeros((len(tables), len(spec.actions)), np.int8)
        self.seats = np.zeros(len(tables), np.int64)
        self._tables = tables
        self._all_rows = np.arange(len(tables))
        self._shown = self.observations, self.masks, self.seats  # Whatever a caller binds those names to.
        self._prepare()

    def __len__(self) -> int:
        return len(self._tables)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("lock", "_outputs")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    @abstractmethod
    def game(self, table: int, history: Sequence[Move] = ()) -> State: ...

    def begin_step(self) -> None:  # noqa: B027
        """Moves are about to be played through `run`."""

    def settle(self, rows: Array) -> None:  # noqa: B027
        """Take note that the last moves have ended the games at `rows`."""

    def are_legal(self, actions: ArrayLike) -> Array:
        """Whether each table's action could be played now."""
        checked = integers(actions, "actions", len(self._tables)).astype(np.int64)
        legal = np.empty(len(checked), np.bool_)
        self.spec.compiled(loops.check_actions)(self._tables, checked, legal)
        return legal

    def refuse_illegal(self, actions: Array, rows: Array) -> None:
        if not (legal := self.are_legal(actions)[rows]).all():
            row = rows[legal.argmin()]
            action = integer(actions[row], f"table {row}: action", 0, len(self.spec.actions) - 1)
            raise IllegalActionError(f"table {row}: {self.game(row).refusal(action)}")

    def turns(self, where: ArrayLike | None = None, log: Log | None = None) -> Turns:
        """What a built-in agent acts on. It holds until the next step."""
        return Turns(self.spec, self._tables, self._rows(where), *self._shown[:2], self.lock, log)

    def run(self, loop: Function, rows: Array, *arguments: Any, shared: bool = False) -> Any:
        """Call the compiled `loop(rows, tables, observations, masks, seats, ...)`, which trusts its arguments.

        If it is `shared`, the threads each take some rows.
        """
        compiled = self.spec.compiled(loop)
        with self.lock:
            if shared and self.threads > 1:
                return share_rows(compiled, self.threads, rows, self._tables, *self._outputs, *arguments)
            return compiled(rows, self._tables, *self._outputs, *arguments)

    def show(self) -> None:
        """Bring `observations`, `masks` and `seats` up to date."""
        self.run(loops.show_tables, self._all_rows)

    def _prepare(self) -> None:
        self.lock = threading.RLock()  # Compiled code lets other threads run, and checks nothing.
        self._outputs = self.spec.layout.records(self._shown[0]), *self._shown[1:]

    def _rows(self, where: ArrayLike | None) -> Array:
        return self._all_rows if where is None else booleans(where, "where", len(self)).nonzero()[0]


class OneTable(Tables):
    """The table of a `State`, whose game stays as it is when it ends."""

    def __init__(self, state: State) -> None:
        super().__init__(state.spec, state._tables)
        self.state = state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_tables": state["state"]._tables})

    def hold(self, state: State) -> None:
        self.state, self._tables = state, state._tables
        self.show()

    def game(self, table: int, history: Sequence[Move] = ()) -> State:
        self.state.catch_up(history)
        return self.state
