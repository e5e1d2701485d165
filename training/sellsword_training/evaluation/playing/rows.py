"""The rows of a match, one for each game, held as columns. As dicts, ten million games would take gigabytes."""

import operator
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from sellsword.support.arrays import Array

Row = dict[str, Any]
MOVES = "/moves"  # A game's actions travel with its row, a character for each, but are no part of it.


class Column(NamedTuple):
    """Whole numbers stand in `codes` themselves. Any other value is in `values` once, and `codes` point at it."""

    codes: Array
    values: list[Any] | None

    @classmethod
    def of(cls, cells: list[Any]) -> Self:
        if all(type(cell) is int and 0 <= cell < 2**64 for cell in cells):
            return cls(np.array(cells, np.min_scalar_type(max(cells))), None)
        known: dict[tuple[type, Any], int] = {}
        codes = [known.setdefault((type(cell), cell), len(known)) for cell in cells]
        return cls(np.array(codes, np.min_scalar_type(len(known))), [cell for _, cell in known])

    def looked_up(self, values: list[Any]) -> Self:
        """The column with each whole number replaced by that item of `values`."""
        own = values if self.values is None else [None if one is None else values[one] for one in self.values]
        return self._replace(values=own)

    def cells(self, rows: slice) -> list[Any]:
        codes: list[int] = self.codes[rows].tolist()
        return codes if self.values is None else [self.values[code] for code in codes]


Columns = dict[str, Column]


def as_columns(rows: Sequence[Row]) -> Columns:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: Column.of([row.get(name) for row in rows]) for name in names}


def as_rows(columns: Columns, rows: slice = slice(None)) -> list[Row]:
    cells = zip(*(column.cells(rows) for column in columns.values()), strict=True)
    return [dict(zip(columns, own, strict=True)) for own in cells]


class Rows(Sequence[Row]):
    """It reads as a tuple of dicts would."""

    def __init__(self, parts: Iterable[Columns]) -> None:
        self._parts = [dict(part) for part in parts]
        self._moves = [part.pop(MOVES, None) for part in self._parts]
        self._starts = [0, *accumulate(len(part["win"].codes) for part in self._parts)]

    def moves(self) -> list[str] | None:
        """Those of each game, if all were kept."""
        kept = [column for column in self._moves if column]
        return (
            [game for column in kept for game in column.cells(slice(None))]
            if len(kept) == len(self._moves)
            else None
        )

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Row]:
        for part in self._parts:
            yield from as_rows(part)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(found := range(len(self))[index], range):
            return tuple(map(self.__getitem__, found))
        part = bisect_right(self._starts, found) - 1
        first = found - self._starts[part]
        return as_rows(self._parts[part], slice(first, first + 1))[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(operator.eq, self, other))
