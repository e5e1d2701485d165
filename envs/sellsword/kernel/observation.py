"""An observation as named, shaped pieces, and how counts become its numbers."""

import math
import operator
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sellsword.kernel.arrays import Row, lookup
from sellsword.kernel.jit.compiler import RULE_OPTIONS, overload, rule
from sellsword.kernel.jit.lanes import write_lanes as _write_lanes
from sellsword.kernel.record import record_dtype
from sellsword.support.arrays import Array
from sellsword.support.checks import unknown


@dataclass(frozen=True)
class Piece:
    meaning: str
    shape: tuple[int, ...]
    by_seat: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Observation:
    """A game subclasses this with one `piece` per field. Its `observe` gets a zeroed record to fill."""

    vector: Row[float]  # All pieces, end to end.


def piece(meaning: str, *shape: int) -> Any:
    """Declare a float, `Row` or `Grid` of an observation. Its values lie in [0, 1]."""
    return Piece(meaning, tuple(map(operator.index, shape)))


def seat_piece(meaning: str, seats: int, *shape: int) -> Any:
    """Declare a `piece` with a row for each seat. A network can then read all seats with the same weights."""
    return replace(piece(meaning, seats, *shape), by_seat=True)


class Layout:
    def __init__(self, observation: type[Observation]) -> None:
        self.pieces = {name: value for name, value in vars(observation).items() if isinstance(value, Piece)}
        self.slices: dict[str, slice] = {}
        self.size = 0
        fields: dict[str, tuple[Any, int]] = {}
        for name, declared in self.pieces.items():
            self.slices[name] = slice(self.size, self.size + declared.size)
            fields[name] = ((np.float32, declared.shape), self.size * np.float32().itemsize)
            self.size += declared.size
        self.dtype = record_dtype({**fields, "vector": ((np.float32, (self.size,)), 0)})
        self.no_records = np.empty(0, self.dtype)  # It carries the type into compiled code.

    def split(self, observations: Array) -> dict[str, Array]:
        """The pieces, by name, of an observation or of an array of them."""
        return {
            name: observations[..., self.slices[name]].reshape(observations.shape[:-1] + declared.shape)
            for name, declared in self.pieces.items()
        }

    @property
    def seat_pieces(self) -> tuple[str, ...]:
        return tuple(name for name, declared in self.pieces.items() if declared.by_seat)

    def columns(self, names: Collection[str]) -> Array:
        """Where the numbers of the pieces `names` lie."""
        for name in names:
            if name not in self.pieces:
                raise unknown("piece", name, self.pieces)
        return np.array(
            [column for name in names for column in range(self.size)[self.slices[name]]], np.int64
        )

    def columns_by_seat(self, names: Collection[str]) -> Array:
        """Where the numbers of the pieces `names` lie, with a row for each seat."""
        columns = self.split(np.arange(self.size))
        return np.column_stack([columns[name].reshape(len(columns[name]), -1) for name in names])

    def records(self, observations: Array) -> Array:
        """The same memory as `observations`, as records that compiled code can fill."""
        return np.ndarray(observations.size // self.size, self.dtype, observations)  # Faster than a view.


_WIDE, _NARROW = 8, 4  # Lanes.
_ZERO_AND_ONE: Row[float] = lookup(np.array([0, 1], np.float32))


@rule
def share(amount: float, whole: float) -> float:
    """`amount / whole`, capped at 1."""
    return min(np.float32(amount) / np.float32(whole), np.float32(1))  # type: ignore[return-value]


@rule
def one_if(condition: bool) -> float:
    """1 if `condition` holds, and else 0. It is faster than a plain conversion, which compiles to a jump."""
    return _ZERO_AND_ONE[1 if condition else 0]


def write_shares(out: Row[float], counts: Row[int], whole: float) -> None:
    """The `share` of each of `counts`, for the length of `out`."""
    for place in range(len(out)):
        out[place] = share(counts[place], whole)


@overload(write_shares, strict=False, jit_options=RULE_OPTIONS | {"forceinline": True})  # type: ignore[untyped-decorator]
def _write_shares_in_lanes(out: Any, counts: Any, whole: Any) -> Any:
    """Numba leaves loops as short as a row unvectorised, and they are most of the cost of an observation."""
    if not (out.is_c_contig and counts.is_c_contig):
        return write_shares

    def implementation(out: Any, counts: Any, whole: float) -> None:
        if len(out) < _NARROW or len(counts) < len(out):
            for place in range(len(out)):
                out[place] = share(counts[place], whole)
        elif len(out) < _WIDE:
            _write_lanes(out, counts, 0, np.float32(whole), _NARROW)
            _write_lanes(out, counts, len(out) - _NARROW, np.float32(whole), _NARROW)
        else:
            for start in range(0, len(out), _WIDE):
                _write_lanes(out, counts, min(start, len(out) - _WIDE), np.float32(whole), _WIDE)

    return implementation
