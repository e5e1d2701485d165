"""What the PettingZoo and the Gymnasium environment share: dealing, illegal actions and rendering."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from sellsword.adapters.screen import Screen
from sellsword.engine import loops
from sellsword.engine.registry import find_game
from sellsword.engine.state import IllegalActionError, State
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, choice, quote, seed_or_random

RENDER_MODES = ["ansi", "human", "rgb_array"]
RENDER_FPS = 2


def observation_box(spec: GameSpec, copies: int = 1) -> spaces.Box:
    return spaces.Box(0.0, 1.0, (copies * spec.layout.size,), np.float32)


def render_metadata(spec: GameSpec) -> dict[str, Any]:
    modes = [mode for mode in RENDER_MODES if spec.draw or mode != "rgb_array"]
    return {"render_modes": modes, "render_fps": RENDER_FPS}


class OnIllegal:
    """What an environment does with an illegal action."""

    def __init__(self, on_illegal: str) -> None:
        self.forfeits = choice(on_illegal, "on_illegal", ("raise", "forfeit")) == "forfeit"
        self._has_warned = False

    def warn_once(self, problem: object) -> None:
        advice = 'The game is forfeited. Use the action mask, or pass on_illegal="raise". This is said once.'
        if not self._has_warned:
            warnings.warn(f"{problem}. {advice}", stacklevel=4)
        self._has_warned = True


class Referee:
    def __init__(
        self,
        game: str | GameSpec,
        on_illegal: str,
        render_mode: str | None,
        all_hands: bool,
        options: dict[str, Any],
    ) -> None:
        self.spec = find_game(game)
        self.options = self.spec.parse_options(options)
        self.on_illegal = OnIllegal(on_illegal)
        self.render_mode = None if render_mode is None else choice(render_mode, "render_mode", RENDER_MODES)
        if self.render_mode == "rgb_array":
            self.spec.drawing()
        if not isinstance(all_hands, bool):
            raise InputError(f"render_all_hands must be True or False, not {quote(all_hands)}")
        self.screen = Screen(self.spec)
        self._all_hands = all_hands
        self._state: State | None = None
        self._seed: int | None = None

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
            seed = int(self.spec.compiled(loops.next_seed)(np.uint64(self._seed)))
        self._seed = seed_or_random(seed)
        self._state = State.deal(self.spec, self.options, self._seed)
        return self._state

    def penalise(self, error: IllegalActionError) -> None:
        if not self.on_illegal.forfeits:
            raise error
        self.on_illegal.warn_once(error)
        self.state.forfeit()

    def render(self, seat: int) -> str | Array | None:
        if self.render_mode is None:
            warnings.warn('render() needs a render_mode, such as "ansi"', stacklevel=3)
            return None
        if self.render_mode == "rgb_array":
            return self.state.picture(seat, self._all_hands)
        if self.render_mode == "ansi":
            return self.state.describe(seat, self._all_hands)
        self.show(seat)
        return None

    def show(self, seat: int) -> None:
        """In the mode `human`, every step is shown unasked."""
        if self.render_mode != "human":
            return
        if not self.screen.show(self.state, seat, self._all_hands, 1 / RENDER_FPS):
            print(self.state.describe(seat, self._all_hands), end="\n\n")
