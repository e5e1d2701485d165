"""An observation as named, shaped pieces: one source for its space, its offsets, the docs and checkpoints."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from sellsword.kernel.arrays import Array, Row
from sellsword.kernel.table import record_dtype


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
    return Piece(meaning, shape)


def seat_piece(meaning: str, seats: int, *shape: int) -> Any:
    """Declare a `piece` with a row for each seat. A network can then read all seats with the same weights."""
    return Piece(meaning, (seats, *shape), by_seat=True)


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

    def columns_by_seat(self, names: Collection[str]) -> Array:
        """Where the numbers of the pieces `names` lie, with a row for each seat."""
        columns = self.split(np.arange(self.size))
        return np.column_stack([columns[name].reshape(len(columns[name]), -1) for name in names])

    def records(self, observations: Array) -> Array:
        """The same memory as `observations`, as records that compiled code can fill."""
        return np.ndarray(observations.size // self.size, self.dtype, observations)  # Faster than a view.
