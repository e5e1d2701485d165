"""How rules say what happened, for narration. Compiled code leaves the reports out, so they cost it nothing."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from sellsword.kernel.jit.omitting import omit_when_compiled

Report = tuple[Any, ...]  # An event's name, then its facts.

_LISTENER = threading.local()


def report(event: str, *facts: Any) -> None:
    """Say what has just happened. Every seat may be told, so `facts` are public numbers, or rows of them."""
    if (heard := getattr(_LISTENER, "heard", None)) is not None:
        heard.append((event, *(np.asarray(fact).tolist() for fact in facts)))


omit_when_compiled(report)


def reports_of(function: Callable[..., None], *arguments: Any) -> list[Report]:
    """Run a rule uncompiled, and return what it reports."""
    heard: list[Report] = []
    _LISTENER.heard = heard
    try:
        function(*arguments)
    finally:
        del _LISTENER.heard
    return heard
