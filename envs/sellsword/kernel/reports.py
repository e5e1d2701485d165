"""How rules say what happened, for narration. Compiled code leaves the reports out, so they cost it nothing."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

Report = tuple[Any, ...]  # An event's name, then its facts.

_LISTENER = threading.local()


def report(event: str, *facts: Any) -> None:
    """Say what has just happened. Every seat may be told, so `facts` are public numbers, or rows of them."""
    if (heard := getattr(_LISTENER, "heard", None)) is not None:
        heard.append((event, *(np.asarray(fact).tolist() for fact in facts)))


def reports_of(function: Callable[..., None], *arguments: Any) -> list[Report]:
    """Run a rule uncompiled, and return what it reports."""
    heard: list[Report] = []
    _LISTENER.heard = heard
    try:
        function(*arguments)
    finally:
        del _LISTENER.heard
    return heard


# An overload would be compiled anew for each list of argument types.
@infer_global(report)
class _AnyArguments(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True  # The event's name is then never made into a string.

    def generic(self, arguments: Any, keywords: Any) -> Any:
        return None if keywords else types.none(*arguments)


@lower_builtin(report, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
def _do_nothing(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_dummy_value()
