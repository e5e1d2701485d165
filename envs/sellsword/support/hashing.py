"""Hashes that tell whether data, or a user's code, is the same as before."""

import dataclasses
import dis
import hashlib
import inspect
import json
import linecache
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sellsword.support.checks import is_list
from sellsword.support.importing import is_installed, is_ours

_SCALARS = (type(None), int, float, complex, bytes, np.generic, Enum)
_MUTATORS = ("add", "append", "clear", "extend", "insert", "pop", "setdefault", "update")
# A file may be edited after it was imported, so the first answer for each function or class stands.
_KNOWN: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


def digest_of(data: object) -> str:
    """A short hash of JSON-ready data."""
    return sha256_of_text(json.dumps(data, sort_keys=True))[:32]


def source_hash(call: Any) -> str | None:
    """The SHA-256 of the file, or the notebook's cell, that defines it. None for a function written in C.

    For an inherited method, it covers the file of the object's own class too, and never one of Sellsword's.
    """
    while isinstance(call, partial):
        call = call.func
    call = inspect.unwrap(call)
    method = call if inspect.isroutine(call) else call.__call__
    function = inspect.unwrap(getattr(method, "__func__", method))
    if not inspect.isfunction(function):
        return None
    hashes = [] if is_ours(function.__module__ or "") else [_hash_of(function, function.__code__.co_filename)]
    if inspect.ismethod(method) and method.__name__ not in vars(kind := type(method.__self__)):
        hashes.append(_hash_of(kind, getattr(sys.modules.get(kind.__module__), "__file__", None) or ""))
    return next(iter(hashes), None) if len(set(hashes)) <= 1 else sha256_of_text("".join(hashes))


def _hash_of(definition: Any, file: str) -> str:
    if definition not in _KNOWN:
        linecache.checkcache(file)
        text = "".join(linecache.getlines(file))
        _KNOWN[definition] = sha256_of_text(text or _bytecode(getattr(definition, "__code__", None)))
    return _KNOWN[definition]


def _bytecode(code: object) -> str:
    """It has no line numbers and no comments. Code that was typed at a prompt has no other text."""
    if isinstance(code, CodeType):
        return repr([code.co_code, code.co_names, [*map(_bytecode, code.co_consts)]])
    return repr(sorted(map(repr, code)) if isinstance(code, frozenset) else code)


def sha256_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def code_hash(value: object, with_numbers: bool = False) -> str:
    """A hash of a user's class, function or object, and of all the user's code that it reaches.

    Unlike a file's hash, it stays the same when a comment or another part of the file is edited. It covers default
    arguments, those of a `partial`, and the text that the code reads from outside, such as a model's name.
    `with_numbers` adds the other plain data that it reads. What the code itself assigns or appends to is left
    out: those are its counters and logs.
    """
    package = str(getattr(getattr(value, "func", value), "__module__", "")).partition(".")[0]
    return digest_of(_Description(package, with_numbers).of(value))


class _Description:
    """Turns code into JSON-ready data. A library's is known by name, unless it is of the hashed `package`."""

    def __init__(self, package: str, with_numbers: bool) -> None:
        self._package, self._with_numbers = package, with_numbers
        self._met: dict[int, object] = {}  # Holding an object keeps its id from being reused.

    def of(self, value: Any, is_argument: bool = False) -> object:
        has_numbers = is_argument or self._with_numbers
        if isinstance(value, str | PurePath):
            return str(value)
        if isinstance(value, _SCALARS):
            return has_numbers and repr(value)
        if hasattr(type(value), "tolist"):  # An array or a tensor.
            return has_numbers and sha256_of_text(repr(value.tolist()))
        if isinstance(value, tuple):
            return [self.of(item, is_argument) for item in value]
        if id(value) in self._met:
            return "again"
        self._met[id(value)] = value
        if isinstance(value, Mapping):
            return has_numbers and sorted(json.dumps(self.of(item, is_argument)) for item in value.items())
        if is_list(value) or isinstance(value, set | frozenset):
            return has_numbers and self.of(
                tuple(value if is_list(value) else sorted(value, key=repr)), is_argument
            )
        return self._of_code(value, is_argument)

    def _of_code(self, value: Any, is_argument: bool) -> object:
        if isinstance(value, partial):
            return [self.of(value.func), self.of((value.args, value.keywords), is_argument=True)]
        if inspect.ismethod(value):
            return self.of((value.__func__, value.__self__))
        if isinstance(value, property):
            return self.of(value.fget)
        if not isinstance(value, type) and inspect.getattr_static(value, "__wrapped__", None):
            return [self._of_definition(value), self.of(value.__wrapped__)]
        if isinstance(value, type | ModuleType) or inspect.isroutine(value) or isinstance(value, np.ufunc):
            return self._of_definition(value)
        kind = type(value)
        is_data = dataclasses.is_dataclass(value) or isinstance(value, Namespace | SimpleNamespace)
        held = getattr(value, "__dict__", {}) if is_data or not self._is_library(kind.__module__) else {}
        return [self.of(kind), self._of_names(held, _changed_by(kind), is_argument)]

    def _of_definition(self, value: Any) -> object:
        if not isinstance(value, type | FunctionType) or self._is_library(value.__module__):
            return getattr(value, "__name__", None)
        if isinstance(value, type):
            return [self.of(value.__bases__), self._of_names(vars(value), _changed_by(value))]
        codes = list(_with_inner(value.__code__))
        used = {name for code in codes for name in code.co_names}
        read = {name: one for name, one in value.__globals__.items() if name in used}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is not set yet.
                read[name] = cell.cell_contents
        for name, module in list(read.items()):
            if isinstance(module, ModuleType) and not self._is_library(module.__name__):
                read |= {f"{name}.{key}": one for key, one in vars(module).items() if key in used}
        defaults = self.of((value.__defaults__, value.__kwdefaults__), is_argument=True)
        return [
            _bytecode(value.__code__),
            defaults,
            self._of_names(read, _changed_in(codes, "STORE_GLOBAL", "STORE_DEREF")),
        ]

    def _of_names(self, values: Mapping[str, Any], assigned: set[str], is_argument: bool = False) -> object:
        return {
            name: described
            for name, one in sorted(values.items())
            if name not in assigned and (inspect.isfunction(one) or not name.startswith(("__", "_abc_")))
            if (described := self.of(one, is_argument))
        }

    def _is_library(self, module: str | None) -> bool:
        package, loaded = (module or "").partition(".")[0], sys.modules.get(module or "")
        if package in sys.stdlib_module_names or is_ours(package):
            return True
        return package != self._package and bool(
            loaded and hasattr(loaded, "__file__") and is_installed(loaded)
        )


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        yield from _with_inner(inner) if isinstance(inner, CodeType) else ()


def _changed_in(codes: Iterable[CodeType], *stores: str) -> set[str]:
    """The names that are assigned by one of the instructions `stores`, or that a container's method changes."""
    pairs = (pair for code in codes for pair in pairwise(dis.get_instructions(code)))
    return {
        str(step.argval)
        for step, following in pairs
        if step.opname in stores or (following.opname.startswith("LOAD_") and following.argval in _MUTATORS)
    }


def _changed_by(kind: type) -> set[str]:
    """The attributes that its methods change once it has been made."""
    methods = [one for base in kind.__mro__ for name, one in vars(base).items() if name != "__init__"]
    own = (one.__code__ for one in methods if inspect.isfunction(one) and not is_ours(one.__module__))
    return _changed_in(own, "STORE_ATTR")
