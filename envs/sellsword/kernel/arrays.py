"""Types for the fixed-size arrays that rules work on. At run time they are NumPy arrays."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar, overload

import numpy as np

T = TypeVar("T")

# For an index. The compiler then knows that a write leaves the fields before the array alone.
unsigned: Callable[[int], Any] = np.uint32


class Row(Protocol[T]):
    def __getitem__(self, index: int) -> T: ...
    def __setitem__(self, index: int, value: T) -> None: ...
    def __iter__(self) -> Iterator[T]: ...
    def __len__(self) -> int: ...
    def fill(self, value: T) -> None: ...
    def sum(self) -> int: ...


class Grid(Protocol[T]):
    @overload
    def __getitem__(self, index: int | tuple[slice, int]) -> Row[T]: ...
    @overload
    def __getitem__(self, index: tuple[int, int]) -> T: ...
    def __setitem__(self, index: tuple[int, int], value: T) -> None: ...
    def __len__(self) -> int: ...
    def fill(self, value: T) -> None: ...


def lookup(values: Iterable[Any]) -> Any:
    """A constant `Row` or `Grid` that compiled rules can index."""
    array = np.array(list(values))
    array.flags.writeable = False
    return array
