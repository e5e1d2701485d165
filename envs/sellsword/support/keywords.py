"""Showing in `help()` which keywords a function takes."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def listing_keywords(keywords: type) -> Callable[[F], F]:
    """Add the docstring of `keywords`, the `TypedDict` from which editors complete them, to the function's."""

    def decorate(function: F) -> F:
        function.__doc__ = f"{inspect.getdoc(function)}\n\n{inspect.getdoc(keywords)}"
        return function

    return decorate
