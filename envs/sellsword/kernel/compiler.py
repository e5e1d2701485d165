"""How plain Python rules become machine code.

A function marked `@rule` stays an ordinary function that compiled code may also call. A `@hook` stands for
whichever function the table's own game supplies, so the kernel's loops are written once for all games.
`compile_entry` turns such a loop into native code for one game, cached on disk.
"""

import functools
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload

from sellsword.kernel.fingerprint import fingerprint
from sellsword.kernel.pipeline import EntryPipeline, HookPipeline, RulePipeline

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

# Rules never divide by zero, and checking for it would keep their loops from being vectorised.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# An entry only borrows its arrays. Counting references to them takes atomic steps, each of which waits for all
# pending writes. So an entry can't allocate, though a rule can.
_ENTRY_OPTIONS = {**_OPTIONS, "nogil": True, "_nrt": False, "pipeline_class": EntryPipeline}
_RULE_OPTIONS = {**_OPTIONS, "_nrt": True, "pipeline_class": RulePipeline}
_HOOK_OPTIONS = {**_RULE_OPTIONS, "pipeline_class": HookPipeline}

# Each game's table has one field of a unique name, its marker, so the game is part of the table's type.
_HOOKS_BY_MARKER: dict[str, Mapping[str, Function]] = {}


def rule(function: F) -> F:
    """Let compiled code call `function`."""
    _implement(function, lambda argument_types: function, _RULE_OPTIONS)
    return function


def hook(stub: F) -> F:
    """Make `stub(table, ...)` call the function of the same name in the table's game."""

    def resolve(field_names: Iterable[str]) -> Function:
        marker = next(name for name in field_names if name in _HOOKS_BY_MARKER)
        return _HOOKS_BY_MARKER[marker][stub.__name__]

    @functools.wraps(stub)
    def dispatch(table: Any, *arguments: Any) -> Any:
        return resolve(table.dtype.names)(table, *arguments)

    _implement(dispatch, lambda argument_types: resolve(argument_types[0].fields), _HOOK_OPTIONS)
    return cast(F, dispatch)


def holding_the_gil(entry: F) -> F:
    """Mark an entry that works on one table. It is over in no time, and no two threads can be in it at once."""
    entry.__dict__["options"] = {"nogil": False}
    return entry


def install_hooks(game: str, hooks: Mapping[str, Function], shapes: str) -> str:
    """Remember a game's functions, and return the marker that its table must carry."""
    marker = f"{game}_{fingerprint(shapes, *hooks.values())}"
    _HOOKS_BY_MARKER[marker] = hooks
    return marker


def compile_entry(entry: Function, marker: str, title: str) -> Function:
    """Native code for `entry` on one game's tables. It releases the GIL, unless it is marked otherwise.

    Numba's own cache key misses edits in other files and the bounds-check switch. Ours is in the function's
    name, which also gives each game its own cache files, so processes that compile at once can't mix them up.
    """
    options = _ENTRY_OPTIONS | getattr(entry, "options", {})
    named = _renamed(entry, fingerprint(entry, marker, str((options, numba.config.BOUNDSCHECK))))
    named.__dict__["notice"] = (
        f"Compiling {title} ({entry.__name__.replace('_', ' ')}). Each part compiles only once."
    )
    try:
        return cast(Function, numba.njit(named, cache=True, **options))
    except RuntimeError:  # There is no folder to write a cache to.
        return cast(Function, numba.njit(named, **options))


def _implement(
    function: Function, choose: Callable[[tuple[Any, ...]], Function], options: Mapping[str, Any]
) -> None:
    def implementation(*argument_types: Any) -> Function:
        # Numba's symbol names are unique within one process only. Two games cached by different processes
        # could share one, and both would then run the code that was loaded first.
        return _renamed(
            choose(argument_types), f"{zlib.crc32(' '.join(map(str, argument_types)).encode()):08x}"
        )

    overload(function, strict=False, jit_options=options)(implementation)


def _renamed(function: Function, suffix: str) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = f"{function.__qualname__}_{suffix}"
    return copy


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells a person at a terminal what the wait is for."""

    def on_start(self, started: Any) -> None:
        notice = getattr(started.data["dispatcher"].py_func, "notice", None)
        if notice and sys.stderr and sys.stderr.isatty():
            print(notice, file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
