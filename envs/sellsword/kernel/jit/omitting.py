"""Calls that only plain Python makes, and that compiled code leaves out."""

from typing import Any

from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from sellsword.kernel.jit.compiler import Function


def omit_when_compiled(function: Function) -> None:
    """Let a rule call `function` with any arguments, at no cost once it is compiled."""
    infer_global(function)(_AnyArguments)  # An overload would be compiled anew for each list of types.
    lower_builtin(function, types.VarArg(types.Any))(_do_nothing)


class _AnyArguments(AbstractTemplate):  # type: ignore[misc]
    prefer_literal = True  # A string among them is then never built.

    def generic(self, arguments: Any, keywords: Any) -> Any:
        return None if keywords else types.none(*arguments)


def _do_nothing(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.get_dummy_value()
