"""A hash of all that goes into a compiled function: its code, and the code and data that it reaches.

The same code gives the same hash in every process, whatever its files are called.
"""

import builtins
import copyreg
import dis
import hashlib
import sys
from collections import ChainMap, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import imputils
from numba.core.typing import templates
from numba.extending import _Intrinsic, is_jitted
from numba.np.ufunc.dufunc import DUFunc

# Their functions, classes and modules are known by name.
_LIBRARIES = {*sys.stdlib_module_names, "llvmlite", "numba", "numpy"}

_SHOWN_WHOLE = (type(None), type(...), bool, int, float, complex, str, bytes)  # By `repr`.
_CONSTANTS = (CodeType, frozenset, slice, np.generic, np.dtype)  # Equal ones may or may not be one object.

# All values of unknown kinds that this process has met, by identity. They are told apart by their order.
_UNHASHABLE: dict[int, object] = {}


class Fingerprint:
    """The hash of some values. `digest` holds in another process only if `unknown`, a list of types, is empty."""

    def __init__(self, *values: object) -> None:
        self.unknown: list[str] = []
        self._hash = hashlib.sha256()
        self._met: dict[int, tuple[int, object]] = {}  # Holding an object keeps its id from being reused.
        self._replaced: set[int] = set()  # The functions whose overloads are being added just now.
        self._add(values)
        self.digest = self._hash.hexdigest()[:16]

    def _add(self, value: Any) -> None:
        if type(value) in _SHOWN_WHOLE:
            self._hash.update(f"{value!r},".encode())
        elif type(value) is tuple:
            self._hash.update(f"({len(value)},".encode())
            for item in value:
                self._add(item)
        elif isinstance(value, _CONSTANTS):
            self._add((type(value).__name__, self._parts(value)))
        elif id(value) in self._replaced:  # An overload uses the plain body after all.
            self._replaced.remove(id(value))
            self._add(self._parts(value))
        elif id(value) in self._met:
            self._add(("again", self._met[id(value)][0]))
        else:
            self._met[id(value)] = len(self._met), value
            if callable(value) and (overloads := self._overloads.get(id(value))):
                self._replaced.add(id(value))
                self._add(tuple(overloads))
                self._replaced.discard(id(value))
            else:
                self._add((type(value).__name__, self._parts(value)))

    def _parts(self, value: Any) -> object:
        if isinstance(value, ModuleType | FunctionType | type) and _is_library(value):
            return getattr(value, "__module__", None), value.__name__
        if isinstance(value, FunctionType):
            return _body(value)
        if isinstance(value, np.ndarray | np.generic):
            return value.dtype, value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
        if isinstance(value, np.dtype | numba.types.Type | ir.Type):
            return str(value)
        if isinstance(value, Enum):
            return type(value), value.name, value.value
        if isinstance(value, type) and issubclass(value, Enum):
            members = tuple((name, member.value) for name, member in value.__members__.items())
            return value.__name__, value.__bases__, members
        if isinstance(value, set | frozenset):  # Their order differs from one process to the next.
            each = [Fingerprint(item) for item in value]
            self.unknown += [kind for one in each for kind in one.unknown]
            return tuple(sorted(one.digest for one in each))
        if isinstance(value, tuple):
            return type(value).__name__, getattr(value, "_fields", None), tuple(value)
        if is_jitted(value):
            fixed = () if value._can_compile else tuple(map(str, value.nopython_signatures))
            return value.py_func, value.targetoptions, value.locals, fixed
        if isinstance(value, _Intrinsic):
            return value._defn
        if isinstance(value, DUFunc):  # From `@vectorize`.
            return value._dispatcher.py_func, value._dispatcher.targetoptions, value._frozen and value.types
        with suppress(Exception):  # Whatever pickling raises, the value is of an unknown kind.
            return _contents(value)
        self.unknown.append(type(value).__name__)
        _UNHASHABLE[id(value)] = value
        return list(_UNHASHABLE).index(id(value))

    @cached_property
    def _overloads(self) -> dict[int, list[object]]:
        """What compiled code uses in the place of a function, by the function's id."""
        found: dict[int, list[object]] = defaultdict(list)
        for function, kind in templates.builtin_registry.globals:
            for template in getattr(kind, "templates", ()):
                overload = getattr(template, "_overload_func", None)
                if overload is None:  # A typing class.
                    found[id(function)] += (base for base in template.__mro__ if not _is_library(base))
                elif not _is_library(overload):
                    found[id(function)] += getattr(overload, "stands_for", overload), template._jit_options
                elif isinstance(function, FunctionType) and not _is_library(function):  # `register_jitable`.
                    found[id(function)] += function, template._jit_options
        for lowering, function, _ in imputils.builtin_registry.functions:
            if isinstance(function, FunctionType) and not _is_library(lowering):
                found[id(function)].append(lowering)
        return found


def _body(function: FunctionType) -> object:
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    names, reached = ChainMap(function.__globals__, vars(builtins)), []
    for is_global, name, *attributes in _paths_in(function.__code__):
        with suppress(KeyError, ValueError, AttributeError):  # It is a local, or is not set.
            value = names[name] if is_global else cells[name].cell_contents
            while attributes and isinstance(value, ModuleType):
                value = getattr(value, attributes.pop(0))
            reached.append(value)
    methods = tuple(
        (template._attr, template._overload_func)
        for template in templates.builtin_registry.attributes
        if getattr(template, "_attr", None) in function.__code__.co_names
        and not _is_library(template._overload_func)
    )
    return function.__code__, function.__defaults__, function.__kwdefaults__, tuple(reached), methods


def _contents(value: Any) -> object:
    """What a value holds, much as pickle sees it."""
    if isinstance(value, CodeType):
        arguments = value.co_argcount, value.co_kwonlyargcount, value.co_varnames
        return value.co_code, value.co_exceptiontable, arguments, value.co_names, value.co_consts
    if type(value).__module__.startswith("numba."):
        raise TypeError("Numba pickles its own objects by reference")
    if isinstance(value, ModuleType | type):
        members = tuple(
            (name, member)
            for name, member in vars(value).items()
            if not name.startswith(("_abc_", "__annotate"))  # Python's own bookkeeping.
            and (not name.startswith("__") or isinstance(member, FunctionType))
        )
        return (value.__name__, value.__bases__, members) if isinstance(value, type) else members
    if isinstance(value, property):
        return value.fget
    if isinstance(value, cached_property):
        return value.func
    if hasattr(value, "__wrapped__"):
        return value.__wrapped__
    reduce = copyreg.dispatch_table.get(type(value))
    reduced = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return reduced
    return tuple(tuple(part) if isinstance(part, Iterator) else part for part in reduced)


@cache
def _paths_in(code: CodeType) -> tuple[tuple[Any, ...], ...]:
    """What code reads from outside: whether a name is global, the name, and the attributes that follow it."""
    paths: list[list[Any]] = []
    following = False
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"):
            paths.append([instruction.opname != "LOAD_DEREF", instruction.argval])
            following = True
        elif following and instruction.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            paths[-1].append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            following = False
    inner = (path for value in code.co_consts if isinstance(value, CodeType) for path in _paths_in(value))
    return tuple(dict.fromkeys([*map(tuple, paths), *inner]))


def _is_library(value: object) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    return (module or "").partition(".")[0] in _LIBRARIES
