"""Showing a game: as text, as a picture, or in a window."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sellsword.engine.state import State
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, choice, quote

if TYPE_CHECKING:
    from sellsword.display.window import Window


RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 2


class Renderer:
    """An environment's `render_mode` and `render_all_hands`."""

    def __init__(self, spec: GameSpec, mode: str | None, all_hands: bool) -> None:
        self.mode = None if mode is None else choice(mode, "render_mode", RENDER_MODES)
        if self.mode == "rgb_array":
            spec.drawing()
        if not isinstance(all_hands, bool):
            raise InputError(f"render_all_hands must be True or False, not {quote(all_hands)}")
        self.screen = Screen(spec)
        self._spec, self._all_hands = spec, all_hands

    @property
    def metadata(self) -> dict[str, Any]:
        modes = [mode for mode in RENDER_MODES if self._spec.draw or mode != "rgb_array"]
        return {"render_modes": modes, "render_fps": RENDER_FPS}

    def render(self, game: Callable[[], State], seat: int) -> str | Array | None:
        if self.mode is None:
            warnings.warn('render() needs a render_mode, such as "ansi"', stacklevel=3)
        elif self.mode == "rgb_array":
            return game().picture(seat, self._all_hands)
        elif self.mode == "ansi":
            return game().describe(seat, self._all_hands)
        else:
            self.show(game(), seat)
        return None

    def show(self, game: State, seat: int) -> None:
        """In the mode `human`, every step is shown unasked."""
        if self.mode == "human" and not self.screen.show(game, seat, self._all_hands, 1 / RENDER_FPS):
            print(game.describe(seat, self._all_hands), end="\n\n")


class Screen:
    """A window, if there can be one."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec
        self._window: Window | None = None
        self._has_tried = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self._spec,)  # A copy opens a window of its own.

    def show(self, game: State, seat: int, all_hands: bool = False, seconds: float = 0) -> bool:
        """Show the picture, and return whether there is a window for it."""
        if self._spec.draw and not self._has_tried:
            self._has_tried = True
            try:
                from sellsword.display.window import Window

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
