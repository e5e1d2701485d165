"""A table or an observation for rules that run as plain Python. It refuses what compiled code lets pass."""

import difflib
import sys
from typing import Any

import numpy as np

from sellsword.kernel import piles
from sellsword.support.arrays import Array
from sellsword.testing.blame import Line
from sellsword.testing.trial import ContractError


def guarded(records: Array, written: dict[str, Line]) -> Any:
    """The first of `records`. For each field, `written` gets the line that last wrote to it."""
    record = records.view(np.dtype((_Record, records.dtype)))[0]
    vars(record).update(_written=written)
    for name in records.dtype.names or ():
        if records.dtype[name].shape:
            row = vars(record)[name] = records[name][0].view(_Row)
            row.field, row.written = name, written
    return record


class _Record(np.void):  # type: ignore[misc]
    """It is still a NumPy record, so a rule can hand it to a function that Numba compiles."""

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.fields or ()):
            close = difflib.get_close_matches(name, self.dtype.names or (), n=1)
            advice = f"Did you mean {close[0]!r}?" if close else "Declare it in its class, with a type."
            raise AttributeError(f"there is no field {name!r}. {advice}")
        return _widened(self[name])

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)
        self[name] = value
        self._written[name] = _writer()


class _Row(np.ndarray[Any, Any]):
    """A `Row`, a `Grid` or a `Pile`."""

    field: str
    written: dict[str, Line]

    def __array_finalize__(self, whole: Any) -> None:
        self.field, self.written = getattr(whole, "field", ""), getattr(whole, "written", {})

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return _widened(array[()]) if return_scalar else array

    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        is_a_size = sys._getframe(1).f_globals is vars(piles) and index == -1
        if is_a_size and not 0 <= value < len(self):
            raise ContractError(f"the pile {self.field} is {'empty' if value < 0 else 'full'}")
        self.written[self.field] = _writer()
        super().__setitem__(index, value)


def _widened(value: Any) -> Any:
    """Compiled code computes with 64 bits, where NumPy would wrap around at a field's 8 or 16."""
    return int(value) if isinstance(value, np.signedinteger) else value


def _writer() -> Line:
    """The line that is setting a field, or that called the kernel to do so."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("sellsword.kernel."):
        frame = frame.f_back
    return frame.f_code.co_filename, frame.f_lineno
