"""How plain Python rules become machine code.

A function marked `@rule` stays an ordinary function that compiled code may also call. A `@hook` stands for
whichever function the table's own game supplies, so the kernel's loops are written once for all games.
`compile_loop` turns such a loop into native code for one game, cached on disk.
"""

import functools
import zlib
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba import extending

from sellsword.kernel.jit.cache import keep_on_disk, warn_not_kept
from sellsword.kernel.jit.fingerprint import Fingerprint
from sellsword.kernel.jit.pipeline import HookPipeline, LoopPipeline, RulePipeline

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

# Rules never divide by zero, and checking for it would keep their loops from being vectorised.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}

# A compiled loop only borrows its arrays. Counting references to them takes atomic steps, each of which waits
# for all pending writes. So a loop can't allocate, though a rule can.
_LOOP_OPTIONS = {**_OPTIONS, "nogil": True, "_nrt": False, "pipeline_class": LoopPipeline}
# An `@overload` that is given these compiles as quickly as a rule.
RULE_OPTIONS = {**_OPTIONS, "_nrt": True, "fastmath": False, "pipeline_class": RulePipeline}
_HOOK_OPTIONS = {**RULE_OPTIONS, "pipeline_class": HookPipeline}

overload = extending.overload

# Each game's table has one field of a unique name, its marker, so the game is part of the table's type.
_HOOKS_BY_MARKER: dict[str, Mapping[str, Function]] = {}
_UNKNOWN_BY_MARKER: dict[str, list[str]] = {}  # See `Fingerprint`.


def rule(function: F) -> F:
    """Mark a function of the rules. Numba compiles it on first use, and other rules may call it."""
    _implement(function, lambda argument_types: function, function, RULE_OPTIONS)
    return function


def borrowing_rule(function: F, fastmath: bool | set[str] = False) -> F:
    """A rule that, like a compiled loop, only borrows its arrays. That is faster if it is handed many.

    `fastmath` is Numba's: it lets sums be reordered, and so vectorised.
    """
    options = RULE_OPTIONS | {"fastmath": fastmath, "_nrt": False}
    _implement(function, lambda argument_types: function, function, options)
    return function


def hook(stub: F) -> F:
    """Make `stub(table, ...)` call the function of the same name in the table's game."""

    def resolve(field_names: Iterable[str]) -> Function:
        marker = next(name for name in field_names if name in _HOOKS_BY_MARKER)
        return _HOOKS_BY_MARKER[marker][stub.__name__]

    @functools.wraps(stub)
    def dispatch(table: Any, *arguments: Any) -> Any:
        return resolve(table.dtype.names)(table, *arguments)

    _implement(
        dispatch, lambda argument_types: resolve(argument_types[0].fields), stub.__name__, _HOOK_OPTIONS
    )
    return cast(F, dispatch)


def holding_the_gil(loop: F) -> F:
    """Mark a loop that works on one table. It is over in no time, and no two threads can be in it at once."""
    loop.__dict__["options"] = {"nogil": False}
    return loop


def is_turned_off() -> bool:
    """Whether NUMBA_DISABLE_JIT has the rules run as Python."""
    return bool(numba.config.DISABLE_JIT)


def install_hooks(game: str, hooks: Mapping[str, Function], shapes: str) -> str:
    """Remember a game's functions, and return the marker that its table must carry."""
    fingerprint = Fingerprint(shapes, *hooks.values())
    marker = f"{game}_{fingerprint.digest}"
    _HOOKS_BY_MARKER[marker], _UNKNOWN_BY_MARKER[marker] = hooks, fingerprint.unknown
    return marker


def compile_loop(loop: Function, marker: str, title: str) -> Function:
    """Native code for `loop` on one game's tables. It releases the GIL, unless it is marked otherwise.

    Numba's own cache key misses edits in other files and the bounds-check switch. Ours is in the function's
    name, which also gives each game its own cache files, so processes that compile at once can't mix them up.
    """
    if is_turned_off():
        return loop
    options = _LOOP_OPTIONS | getattr(loop, "options", {})
    fingerprint = Fingerprint(loop, marker, options, numba.config.BOUNDSCHECK)
    compiled: Function = numba.njit(_renamed(loop, fingerprint.digest), **options)
    if unknown := _UNKNOWN_BY_MARKER[marker] + fingerprint.unknown:
        warn_not_kept(f"{title} uses a value of type {unknown[0]}, in which a change could not be noticed")
    else:
        part = loop.__name__.replace("_", " ")
        keep_on_disk(compiled, f"Compiling {title} ({part}). Each part compiles only once.")
    return compiled


def _implement(
    function: Function,
    choose: Callable[[tuple[Any, ...]], Function],
    source: object,
    options: Mapping[str, Any],
) -> None:
    def implementation(*argument_types: Any) -> Function:
        # Numba's symbol names are unique within one process only. Two games cached by different processes
        # could share one, and both would then run the code that was loaded first.
        types = " ".join(map(str, argument_types))
        return _renamed(choose(argument_types), f"{zlib.crc32(types.encode()):08x}")

    implementation.__dict__["stands_for"] = source  # In a fingerprint.
    extending.overload(function, strict=False, jit_options=options)(implementation)


@functools.cache  # One copy is compiled once.
def _renamed(function: Function, suffix: str) -> FunctionType:
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = f"{function.__qualname__}_{suffix}"
    return copy
