"""How rules say what happened, for narration and logs. Compiled code leaves the reports out."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from sellsword.kernel.jit.omitting import omit_when_compiled
from sellsword.support.checks import InputError

Report = tuple[Any, ...]
"""An event's name, and then its facts."""
# An event's facts in order: each one's name, and how to read its number.
FactNames = Mapping[str, Callable[[Any], Any] | Sequence[str]]

_LISTENER = threading.local()


def report(event: str, *facts: Any) -> None:
    """Say what has just happened. Every seat may be told, so `facts` are public numbers, or rows of them."""
    if (hear := getattr(_LISTENER, "hear", None)) is not None:
        hear((event, *(np.asarray(fact).tolist() for fact in facts)))


omit_when_compiled(report)


def reports_of(function: Callable[..., None], *arguments: Any) -> list[Report]:
    """Run a rule uncompiled, and return what it reports."""
    heard: list[Report] = []
    listen(heard.append, function, *arguments)
    return heard


def listen(hear: Callable[[Report], object], function: Callable[..., None], *arguments: Any) -> None:
    """Run a rule uncompiled, and call `hear` at each of its reports."""
    _LISTENER.hear = hear
    try:
        function(*arguments)
    finally:
        del _LISTENER.hear


def named_facts(facts: Sequence[Any], names: FactNames | None, seats: int) -> dict[str, Any]:
    """A report's facts by name. A negative number means none, so it has no word."""
    if names is None:
        return {f"fact_{number}": fact for number, fact in enumerate(facts)}
    if len(names) != len(facts):
        raise InputError(f"a game's events name the facts {list(names)}, and its rules report {list(facts)}")
    named = {}
    for (name, reading), fact in zip(names.items(), facts, strict=True):
        if reading is by_seat:
            named[name] = fact[:seats]
        else:
            named[name] = reading(fact) if callable(reading) else reading[fact] if fact >= 0 else None
    return named


def by_seat(row: list[Any]) -> list[Any]:
    """The reading of a row with an entry for each seat that the game can have. Absent seats are left out."""
    return row


def seat_or_none(seat: int) -> int | None:
    """The reading of a fact that is a seat, or `NONE`."""
    return int(seat) if seat >= 0 else None
