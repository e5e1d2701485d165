"""NumPy records whose fields read as attributes, in Python as in compiled code."""

from collections import namedtuple
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np


class _Attributes(np.void):  # type: ignore[misc]
    def __getattr__(self, name: str) -> Any:
        """Only the first read of a name comes here. After that it is a property, which runs no Python."""
        _check(self, name)
        setattr(type(self), name, property(itemgetter(name)))
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        try:
            self[name] = value
        except (ValueError, KeyError, IndexError):
            _check(self, name)
            raise


class Record(_Attributes):  # type: ignore[misc]
    """`np.record` does the same, but takes many times as long over each field."""


class _Scratch(_Attributes):  # type: ignore[misc]
    """It holds views of its arrays. They come from its memory and not from itself, or it could never be freed."""


def scratch_record(dtype: np.dtype[Any], memory: bytearray) -> Any:
    """A record on `memory`, which is faster than any other if it is used again and again."""
    records = np.ndarray(1, np.dtype((_Scratch, dtype)), memory)
    arrays = (name for name in dtype.names or () if dtype[name].shape)
    vars(record := records[0]).update({name: records[name][0] for name in arrays})
    return record


def _check(record: _Attributes, name: str) -> None:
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
