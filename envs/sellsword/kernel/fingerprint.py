"""A hash of all that goes into a compiled function: its code, and the code and data that it reaches."""

import hashlib
from collections.abc import Iterator
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType

import numpy as np

_LIBRARIES = ("builtins", "math", "numba", "numpy")


def fingerprint(*values: object) -> str:
    digest = hashlib.sha256()
    visited: set[FunctionType] = set()
    for value in values:
        for part in _parts(value, visited):
            digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:16]


def _parts(value: object, visited: set[FunctionType]) -> Iterator[object]:
    value = getattr(value, "py_func", value)  # A user's own @njit helper.
    if isinstance(value, FunctionType):
        if value not in visited and not _is_library(value.__module__):
            visited.add(value)
            yield from _parts((value.__code__, value.__defaults__, *_reached_by(value)), visited)
    elif isinstance(value, CodeType):
        yield value.co_code
        yield from _parts((value.co_names, value.co_consts), visited)
    elif isinstance(value, tuple):
        yield len(value)
        for item in value:
            yield from _parts(item, visited)
    elif isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, EnumMeta):
        yield list(value)
    elif isinstance(value, int | float | str | frozenset | np.generic):
        yield value


def _reached_by(function: FunctionType) -> Iterator[object]:
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    names = list(_names_in(function.__code__))
    namespaces = [function.__globals__]
    for namespace in namespaces:
        for value in (namespace[name] for name in names if name in namespace):
            if not isinstance(value, ModuleType):
                yield value
            elif not _is_library(value.__name__) and not any(vars(value) is known for known in namespaces):
                namespaces.append(vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
