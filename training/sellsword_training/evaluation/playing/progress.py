"""How far an evaluation has come, and how long the rest will take."""

import threading
import time
from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
from rich import progress
from rich.console import Console

from sellsword_training.evaluation.playing.games import Games
from sellsword_training.evaluation.playing.match import Part
from sellsword_training.evaluation.playing.trial import play_trial

_REDRAW_SECONDS = 0.2
# Where there is no terminal, as in a job's log, lines take the bar's place. The pause between them doubles.
_FIRST_PAUSE, _LONGEST_PAUSE = 5.0, 60.0
_NEARLY_OVER = 0.9  # The most that a game counts for before it has ended.


class Progress:
    """Shown on standard error. Parts go by their numbers, and any thread may report on one."""

    def __init__(self, parts: Sequence[Part], is_shown: bool) -> None:
        self._parts, self._is_shown = parts, is_shown
        self._sizes = np.array([len(part.games) for part in parts])
        self._matches = np.unique([id(part.match) for part in parts], return_inverse=True)[1]
        # In games. `done` counts a running game in part, and `untimed` is the share of it that sets no pace.
        self._ended, self._done, self._untimed = np.zeros((3, len(parts)))
        self._seconds = np.zeros(len(parts))
        self._begun: set[int] = set()  # The time up to a match's first report may have gone into compiling.
        self._typical_lengths: dict[object, float] = {}
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._bar = progress.Progress(
            progress.BarColumn(20),
            progress.TextColumn("{task.description}"),
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            disable=not (is_shown and self._console.is_interactive),
        )
        self._task = self._bar.add_task("", total=int(self._sizes.sum()))
        self._lock = threading.Lock()
        self._last_report, self._pause = time.monotonic(), _FIRST_PAUSE
        self._next_showing = self._last_report + (self._pause if self._bar.disable else 0)

    def __enter__(self) -> Self:
        self._bar.update(self._task, description=self._status())
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_shown = False
        if not self._bar.disable:
            self._bar.stop()

    def finished(self, part: int, is_kept: bool = False) -> None:
        self._report(part, self._sizes[part], self._sizes[part], is_kept)

    def playing(self, part: int, games: Games, is_kept: bool = False) -> None:
        """A part's games end at much the same time, so those still running count by their moves."""
        if self._is_shown:
            share = min(games.moves_played / self._typical_length(self._parts[part]), _NEARLY_OVER)
            ended = len(games.rows)
            self._report(part, ended, ended + share * (len(games) - ended), is_kept)

    def seconds_left(self) -> float | None:
        """Each match goes at its own pace, and one that has not begun at the median."""
        by_match = partial(np.bincount, self._matches)
        played, seconds, left = map(
            by_match, (self._done - self._untimed, self._seconds, self._sizes - self._done)
        )
        if not (has_begun := played > 0).any():
            return None
        paces = seconds[has_begun] / played[has_begun]
        return float(paces @ left[has_begun] + np.median(paces) * left[~has_begun].sum())

    def _report(self, part: int, ended: int, done: float, is_kept: bool) -> None:
        with self._lock:
            self._ended[part], self._done[part], now = ended, done, time.monotonic()
            if is_kept or self._matches[part] not in self._begun:
                self._untimed[part] = done
                self._begun |= set() if is_kept else {self._matches[part]}
            else:
                self._seconds[part] += now - self._last_report
            self._last_report = now
            if self._is_shown and now >= self._next_showing:
                self._show(now)

    def _show(self, now: float) -> None:
        if self._bar.disable:
            self._console.print(self._status(), soft_wrap=True)
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        else:
            self._bar.update(self._task, completed=self._done.sum(), description=self._status(), refresh=True)
        self._next_showing = now + (self._pause if self._bar.disable else _REDRAW_SECONDS)

    def _status(self) -> str:
        total, left = self._sizes.sum(), self.seconds_left()
        status = f"{self._done.sum() / total:.0%} done, {self._ended.sum():,.0f} of {total:,} games ended"
        return f"{status}, about {_duration(left)} left" if left else status

    def _typical_length(self, part: Part) -> float:
        if (key := (part.match.spec, part.match.options)) not in self._typical_lengths:
            self._typical_lengths[key] = play_trial(part).moves
        return self._typical_lengths[key]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 100 * 60 else f"{seconds / 3600:.1f} h"
