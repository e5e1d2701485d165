"""A hash of what a user's code is and reads, which an edit elsewhere in its file leaves alone."""

import dataclasses
import dis
import hashlib
import inspect
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from sellsword.support.checks import is_list
from sellsword.support.hashing import bytecode_of, digest_of
from sellsword.support.importing import is_installed, is_ours

_SCALARS = (type(None), int, float, complex, bytes, np.generic)
_OUTER_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME")
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
_MUTATORS = ("add", "append", "clear", "extend", "insert", "pop", "setdefault", "update")


def code_hash(value: object, with_numbers: bool = False) -> str:
    """A hash of a user's class, function or object, and of all the user's code that it reaches.

    Unlike a file's hash, it stays the same when a comment or another part of the file is edited. It covers default
    arguments, those of a `partial`, the numbers that an object was made with, and the text that the code reads from
    outside, such as a model's name. `with_numbers` adds the other plain data that it reads. What the code itself
    assigns or appends to is left out: those are its counters and logs.
    """
    root = value[0] if isinstance(value, tuple) else value
    package = str(getattr(getattr(root, "func", root), "__module__", "")).partition(".")[0]
    first = _Description(package, with_numbers, set())
    described = first.of(value)
    # One function may read a counter before the one that assigns it is met.
    return digest_of(
        _Description(package, with_numbers, first.changed).of(value) if first.changed else described
    )


def attributes_of(value: object) -> dict[str, Any]:
    """What an object holds, with its slots, and without what its properties have cached."""
    state: Any = object.__getstate__(value)
    own, slots = state if isinstance(state, tuple) else (state, {})
    return {
        name: one
        for name, one in {**(own or {}), **slots}.items()
        if not isinstance(inspect.getattr_static(type(value), name, None), cached_property)
    }


class _Description:
    """Turns code into JSON-ready data. A library's is known by name, unless it is of the hashed `package`."""

    def __init__(self, package: str, with_numbers: bool, changed: set[str]) -> None:
        self._package, self._with_numbers = package, with_numbers
        self.changed = changed  # The outer variables that the code assigns or appends to.
        # Holding an object keeps its id from being reused.
        self._met: dict[object, tuple[object, object]] = {}
        self._changed_by: dict[type, set[str]] = {}
        self._folder = ""  # That of the code, which may move together with the files that it reads.

    def of(self, value: Any, is_argument: bool = False) -> object:
        has_numbers = is_argument or self._with_numbers
        if isinstance(value, Enum):
            return [value.name, self.of(value.value, is_argument)]
        if isinstance(value, str | PurePath):
            return f"{value}{os.sep}".removeprefix(self._folder)
        if isinstance(value, _SCALARS):
            return has_numbers and repr(value)
        if hasattr(type(value), "tolist"):  # An array or a tensor.
            return has_numbers and _of_array(value)
        if isinstance(value, tuple):
            return [self.of(item, is_argument) for item in value]
        if (key := (id(value), has_numbers)) not in self._met:
            self._met[key] = value, "itself"
            described = self._of_holder(value, has_numbers)
            self._met[key] = value, described and digest_of(described)
        return self._met[key][1]

    def _of_holder(self, value: Any, has_numbers: bool) -> object:
        if isinstance(value, Mapping):
            return has_numbers and sorted(json.dumps(self.of(item, True)) for item in value.items())
        if isinstance(value, set | frozenset):
            return has_numbers and sorted(json.dumps(self.of(item, True)) for item in value)
        if is_list(value):
            return has_numbers and self.of(tuple(value), True)
        if isinstance(value, partial):
            return [self.of(value.func), self.of((value.args, value.keywords), is_argument=True)]
        if inspect.ismethod(value):
            return self.of((value.__func__, value.__self__))
        if isinstance(value, property | cached_property):
            return self.of(value.fget if isinstance(value, property) else value.func)
        if not isinstance(value, type) and inspect.getattr_static(value, "__wrapped__", None):
            return [self._of_definition(value), self.of(value.__wrapped__)]
        if isinstance(value, type | ModuleType) or inspect.isroutine(value) or isinstance(value, np.ufunc):
            return self._of_definition(value)
        return self._of_object(value, has_numbers)

    def _of_object(self, value: Any, has_numbers: bool) -> object:
        described = [self.of(kind := type(value))]
        if self._with_numbers and hasattr(kind, "extra_repr"):  # One of torch's modules.
            described.append(repr(value))
            with suppress(ValueError, NotImplementedError):  # A lazy or a meta one has no weights.
                described.append(self.of(dict(value.state_dict())))
        if not self._is_open(value):
            return described
        held, code = (
            self._lasting(attributes_of(value), kind),
            getattr(inspect.unwrap(kind.__init__), "__code__", None),
        )
        given = {
            name: one
            for name, one in held.items()
            if code and name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            if isinstance(one, (*_SCALARS, np.ndarray))
        }
        return [*described, self._of_names(held, has_numbers), self._of_names(given, is_argument=True)]

    def _of_definition(self, value: Any) -> object:
        if isinstance(value, type) and not self._is_library(value.__module__):
            return [self.of(value.__bases__), self._of_names(self._lasting(vars(value), value))]
        # A library's decorator gives its wrapper the user's `__module__`.
        if not isinstance(value, FunctionType) or self._is_library(value.__globals__.get("__name__")):
            return getattr(value, "__name__", None)
        if not self._folder and (file := value.__globals__.get("__file__")):
            self._folder = f"{PurePath(file).parent}{os.sep}"
        outer, steps = dict(value.__globals__), _steps_of(value.__code__)
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is not set yet.
                outer[name] = cell.cell_contents
        own = {name for code in _with_inner(value.__code__) for name in code.co_cellvars}
        own -= {*value.__code__.co_freevars}
        self.changed |= _changed_in(steps, ("STORE_GLOBAL", "STORE_DEREF"), _OUTER_LOADS) - own
        read = dict(
            self._part_read(name, outer[name], steps[at + 1 :])
            for at, step in enumerate(steps)
            if step.opname in _OUTER_LOADS and (name := step.argval) in outer
            if name not in self.changed and (step.opname != "LOAD_DEREF" or name not in own)
        )
        defaults = self.of((value.__defaults__, value.__kwdefaults__), is_argument=True)
        return [bytecode_of(value.__code__), defaults, self._of_names(read)]

    def _part_read(self, name: str, value: Any, steps: Sequence[dis.Instruction]) -> tuple[str, object]:
        """`args.width` or `settings["width"]` reads nothing else of those, such as whether to resume."""
        key = steps[0].argval
        if steps[0].opname in _ATTRIBUTE_LOADS and key in _MUTATORS and isinstance(value, list | dict | set):
            return name, ()
        if steps[0].opname in _ATTRIBUTE_LOADS and self._is_open(value) and not isinstance(value, type):
            held, rest = attributes_of(value), steps[1:]
            held = held if isinstance(value, ModuleType) else self._lasting(held, type(value))
        elif steps[0].opname == "LOAD_CONST" and _is_subscript(steps[1]) and isinstance(value, Mapping):
            held, rest = dict(value), steps[2:]
        else:
            return name, value
        return self._part_read(f"{name}.{key}", held[key], rest) if key in held else (name, value)

    def _of_names(self, values: Mapping[str, Any], is_argument: bool = False) -> object:
        return {
            name: described
            for name, one in sorted(values.items())
            if inspect.isfunction(one) or not name.startswith(("__", "_abc_"))
            if (described := self.of(one, is_argument))
        }

    def _lasting(self, attributes: Mapping[str, Any], kind: type) -> dict[str, Any]:
        """Those that its methods leave alone once it has been made."""
        if kind not in self._changed_by:
            members = [item for base in kind.__mro__ for item in vars(base).items()]
            methods = [
                inspect.unwrap(one) for name, one in members if inspect.isfunction(one) and name != "__init__"
            ]
            own = (one for one in methods if inspect.isfunction(one) and not is_ours(one.__module__ or ""))
            self._changed_by[kind] = set().union(
                *(_changed_in(_steps_of(one.__code__), ("STORE_ATTR",), _ATTRIBUTE_LOADS) for one in own)
            )
        return {name: one for name, one in attributes.items() if name not in self._changed_by[kind]}

    def _is_open(self, value: object) -> bool:
        """Whether its attributes are the user's."""
        module = value.__name__ if isinstance(value, ModuleType) else type(value).__module__
        is_data = dataclasses.is_dataclass(value) or isinstance(value, Namespace | SimpleNamespace)
        return is_data or not self._is_library(module)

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


def _steps_of(code: CodeType) -> list[dis.Instruction]:
    steps = (step for inner in _with_inner(code) for step in dis.get_instructions(inner))
    return [step for step in steps if step.opname != "EXTENDED_ARG"]


def _is_subscript(step: dis.Instruction) -> bool:
    return step.opname == "BINARY_SUBSCR" or (step.opname, step.argrepr) == ("BINARY_OP", "[]")


def _changed_in(steps: Sequence[dis.Instruction], stores: Iterable[str], loads: Iterable[str]) -> set[str]:
    """The names that one of `stores` assigns, or that one of `loads` gets for `name.append()` or `name[key] = `."""

    def start(step: dis.Instruction) -> object:
        return step.positions and (step.positions.lineno, step.positions.col_offset)

    targets = {start(step) for step in steps if step.opname == "STORE_SUBSCR"}
    return {
        str(step.argval)
        for step, following in pairwise(steps)
        if step.opname in stores
        or (
            step.opname in loads
            and (
                start(step) in targets
                or (following.opname in _ATTRIBUTE_LOADS and following.argval in _MUTATORS)
            )
        )
    }


def _of_array(value: Any) -> str:
    array = np.asarray(value.detach().to_dense().cpu().double() if hasattr(value, "detach") else value)
    content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
    return f"{array.shape} {array.dtype} {hashlib.sha256(content).hexdigest()}"
