"""Sending a user's code to another process or machine, which may not have its file."""

import dataclasses
import io
import pickle
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from types import FunctionType
from typing import Any

import cloudpickle

from sellsword.engine.registry import GAMES, register
from sellsword.kernel import rule
from sellsword.kernel.spec import GameSpec
from sellsword.support.importing import is_installed


class ByValue:
    """Unpickles as `value`. A class from a user's file takes its code along, so no other machine needs the file.

    The files are that of `value`, or those of its `parts`.
    """

    def __init__(self, value: Any, parts: Sequence[Any] = ()) -> None:
        self._value, self._parts = value, parts or [value]

    def __reduce__(self) -> tuple[Any, ...]:
        modules = {sys.modules.get(getattr(one, "__module__", "")) for one in self._parts}
        with ExitStack() as registered:
            for module in (one for one in modules if one and not is_installed(one)):
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
            return pickle.loads, (cloudpickle.dumps(self._value),)


class GameByValue:
    """Unpickles as the game, and registers it. A notebook's game has no file to import, so it takes its code along."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec

    def __reduce__(self) -> tuple[Any, ...]:
        spec = self._spec
        if GAMES.get(spec.id) is not spec or hasattr(sys.modules.get(spec.module), "__file__"):
            return pickle.loads, (cloudpickle.dumps(spec),)
        functions: list[FunctionType] = []

        class Noting(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, value: Any) -> Any:
                if isinstance(value, FunctionType) and value.__module__ == spec.module:
                    functions.append(value)
                return super().reducer_override(value)

        Noting(content := io.BytesIO()).dump((dataclasses.replace(spec), functions))
        return _registered, (content.getvalue(), spec.module)


def _registered(content: bytes, module: str) -> GameSpec:
    spec, functions = pickle.loads(content)
    for function in functions:  # The compiler knows a rule by its object, and these are new ones.
        rule(function)
    register(spec, module)
    return GAMES[spec.id]
