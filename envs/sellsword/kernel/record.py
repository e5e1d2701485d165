"""NumPy records whose fields read as attributes, in Python as in compiled code."""

from collections import namedtuple
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np


class Record(np.void):  # type: ignore[misc]
    """`np.record` does the same, but takes many times as long over each field."""

    def __getattr__(self, name: str) -> Any:
        """Only a first read comes here. After it an array's view is kept, and a number has a property in C."""
        _check(self, name)
        if isinstance(value := self[name], np.ndarray):
            vars(self)[name] = value
        else:
            setattr(Record, name, property(itemgetter(name)))
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        try:
            self[name] = value
        except (ValueError, KeyError, IndexError):
            _check(self, name)
            raise


def _check(record: Record, name: str) -> None:
    if name not in (record.dtype.fields or ()):
        raise AttributeError(f"there is no field {name!r}")


def frozen(record: Any) -> Any:
    """The fields as a named tuple, with Python's own numbers. For reading most of them once, this is fastest."""
    return _tuple_of(record.dtype.names)._make(record.item())


@cache
def _tuple_of(names: tuple[str, ...]) -> Any:
    return namedtuple("Frozen", names, rename=True)


def is_taken(name: str) -> bool:
    """Whether a field of that name would be hidden."""
    return hasattr(np.record, name)


def record_dtype(fields: Any) -> np.dtype[Any]:
    plain = np.dtype(fields, align=True)
    if taken := [name for name in plain.names or () if is_taken(name)]:
        raise TypeError(f"a field can't be called {taken[0]!r}: NumPy records have such an attribute")
    return np.dtype((Record, plain))


def layout_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type as a game's fingerprint has it. Kept games of format 1 know a user's game by that."""
    return np.dtype((np.record, dtype))
