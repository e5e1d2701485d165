"""Showing a game to a person: in a window, or as text where there can be none."""

import warnings
from typing import TYPE_CHECKING, Any

from sellsword.engine.state import State
from sellsword.kernel.spec import GameSpec

if TYPE_CHECKING:
    from sellsword.adapters.window import Window


class Screen:
    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec
        self._window: Window | None = None
        self._has_tried = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self._spec,)  # A copy opens a window of its own.

    def show(self, game: State, seat: int, all_hands: bool = False, seconds: float = 0) -> bool:
        """Returns whether there is a window to show the picture in."""
        if self._spec.draw and not self._has_tried:
            self._has_tried = True
            try:
                from sellsword.adapters.window import Window

                self._window = Window(f"Sellsword: {self._spec.title}")
            except (ImportError, OSError) as error:  # Some builds of Python have no tkinter.
                warnings.warn(f"can't open a window ({error}), so the table is shown as text", stacklevel=2)
        if self._window:
            self._window.show(game.picture(seat, all_hands), seconds)
        return self._window is not None

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window, self._has_tried = None, False
