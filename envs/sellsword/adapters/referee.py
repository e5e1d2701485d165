"""What the PettingZoo and the Gymnasium environment share: dealing, illegal actions and rendering."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from sellsword.kernel.chance import following_seed
from sellsword.kernel.checks import InputError, choice, seed_or_random
from sellsword.kernel.game import GameSpec, find_game
from sellsword.kernel.state import IllegalActionError, State

RENDER_MODES = ["ansi"]
ON_ILLEGAL = ("raise", "forfeit")


def observation_box(spec: GameSpec, copies: int = 1) -> spaces.Box:
    return spaces.Box(0.0, 1.0, (copies * spec.layout.size,), np.float32)


def warn_of_forfeit(problem: object) -> None:
    advice = 'The game is forfeited. Use the action mask, or pass on_illegal="raise". This is said once.'
    warnings.warn(f"{problem}. {advice}", stacklevel=4)


class Referee:
    def __init__(
        self, game: str | GameSpec, on_illegal: str, render_mode: str | None, options: dict[str, Any]
    ) -> None:
        self.spec = find_game(game)
        self.options = self.spec.parse_options(options)
        self.forfeits = choice(on_illegal, "on_illegal", ON_ILLEGAL) == "forfeit"
        self.render_mode = None if render_mode is None else choice(render_mode, "render_mode", RENDER_MODES)
        self._state: State | None = None
        self._seed: int | None = None
        self._has_warned = False

    @property
    def state(self) -> State:
        if self._state is None:
            raise InputError("no game has been dealt: call reset() first")
        return self._state

    def is_to_act(self, seat: int) -> bool:
        return self._state is not None and self._state.current_seat == seat

    def deal(self, seed: int | None) -> State:
        """The game of `seed`. Without one, the game that follows the last, as at a table of a `Batch`."""
        if seed is None and self._seed is not None:
            seed = int(following_seed(np.uint64(self._seed)))
        self._seed = seed_or_random(seed)
        self._state = State.deal(self.spec, self.options, self._seed)
        return self._state

    def play(self, action: Any) -> bool:
        """Returns whether the action was illegal and forfeited the game."""
        try:
            self.state.apply(action)
        except IllegalActionError as error:
            if not self.forfeits:
                raise
            if not self._has_warned:
                warn_of_forfeit(error)
                self._has_warned = True
            self.state.forfeit()
            return True
        return False

    def render(self, seat: int) -> str | None:
        if self.render_mode is None:
            warnings.warn('render() needs a render_mode, such as "ansi"', stacklevel=3)
            return None
        return self.state.describe(seat)
