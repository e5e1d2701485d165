"""When a run stops early: at a signal, or in time for a deadline."""

import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from numbers import Real

from sellsword.support.checks import InputError, quote
from sellsword_training.signals import handling

_MARGIN = 2  # The next update may be the first with an evaluation or a save.


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run, which was saved first."""


def deadline_after(max_minutes: object) -> float:
    """A time of the calendar, which other processes and machines share."""
    if max_minutes is None:
        return float("inf")
    if isinstance(max_minutes, bool) or not isinstance(max_minutes, Real) or not float(max_minutes) > 0:
        raise InputError(f"max_minutes must be a number above 0, not {quote(max_minutes)}")
    return time.time() + 60 * float(max_minutes)


class Countdown:
    def __init__(self, deadline: float) -> None:
        self._deadline, self._last, self._longest = deadline, time.time(), 0.0

    def is_up(self) -> bool:
        """Whether one more update might end too late. It is asked after each, and so knows how long they take."""
        before, self._last = self._last, time.time()
        self._longest = max(self._longest, self._last - before)
        return self._last + _MARGIN * self._longest > self._deadline


@contextmanager
def stopping_on(signals: Sequence[int], says_so: bool) -> Iterator[threading.Event]:
    """The first signal asks for a stop after this update. Ctrl-C after that stops at once."""
    stop = threading.Event()

    def ask_to_stop(number: int, frame: object) -> None:
        if number == signal.SIGINT and says_so:
            if stop.is_set():
                raise KeyboardInterrupt
            with suppress(RuntimeError):  # The signal came in the midst of other output.
                print(
                    "Finishing this update, to save it. Ctrl-C again stops at once.",
                    file=sys.stderr,
                    flush=True,
                )
        stop.set()

    with handling(signals, ask_to_stop):
        yield stop
