"""The rows of a match, one for each game, in little memory."""

import operator
import pickle
import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, overload

Row = dict[str, Any]

_ROWS_AT_A_TIME = 10_000


class Packed(NamedTuple):
    """The rows of one part of a match. They are only ever in memory: no file holds a pickle."""

    size: int
    content: bytes

    @classmethod
    def of(cls, rows: list[Row]) -> "Packed":
        return cls(len(rows), zlib.compress(pickle.dumps(rows), level=1))

    def rows(self) -> list[Row]:
        rows: list[Row] = pickle.loads(zlib.decompress(self.content))
        return rows


def labelled(by_agent: Iterable[tuple[str, Sequence[Row]]]) -> "Rows":
    """Each agent's rows in turn, with its name in front."""
    return Rows(
        Packed.of([{"agent": name, **row} for row in rows[first : first + _ROWS_AT_A_TIME]])
        for name, rows in by_agent
        for first in range(0, len(rows), _ROWS_AT_A_TIME)
    )


class Rows(Sequence[Row]):
    """Reads as a tuple of dicts would. As dicts, ten million games would take gigabytes."""

    def __init__(self, parts: Iterable[Packed]) -> None:
        self._parts = list(parts)
        self._starts = [0, *accumulate(part.size for part in self._parts)]
        self._last_read: tuple[int, list[Row]] = (-1, [])

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Row]:
        for part in self._parts:
            yield from part.rows()

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> tuple[Row, ...]: ...

    def __getitem__(self, index: int | slice) -> Row | tuple[Row, ...]:
        places = range(len(self))[index]
        if isinstance(places, range):
            return tuple(self[place] for place in places)
        number = bisect_right(self._starts, places) - 1
        if self._last_read[0] != number:
            self._last_read = number, self._parts[number].rows()
        return self._last_read[1][places - self._starts[number]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(operator.eq, self, other))
