"""How an environment's games start: from a seed, from the game before, or from a position."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from sellsword.engine import loops
from sellsword.engine.starts import read_position, set_up_position
from sellsword.engine.state import State
from sellsword.kernel.options import Options
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import InputError, quote, seed_or_random


def reset_options(options: object, *known: str) -> Mapping[str, Any]:
    """PettingZoo's own test passes a key of no meaning, so an unknown one gets a warning and no error."""
    if not isinstance(options, Mapping | None):
        raise InputError(f"the options of reset() are a mapping, not {quote(options)}")
    if unused := [key for key in options or () if key not in known]:
        remedy = "A game's own options are given when the environment is made"
        warnings.warn(
            f"reset() takes {' and '.join(known)}, and ignores {quote(unused)}. {remedy}", stacklevel=3
        )
    return options or {}


class Dealer:
    def __init__(self, spec: GameSpec, options: Options) -> None:
        self.spec, self.options = spec, options
        self._game: State | None = None
        self._seed: int | None = None

    def __str__(self) -> str:
        return f"{self.spec.id}, {self.options.num_players} seats"

    @property
    def game(self) -> State:
        if self._game is None:
            raise InputError("no game has been dealt: call reset() first")
        return self._game

    @property
    def seat_to_act(self) -> int | None:
        return None if self._game is None else self._game.current_seat

    def set_up(self, position: object) -> State | None:
        """The game of a position that `reset` was given, if any."""
        if position is None:
            return None
        game = set_up_position(self.spec, read_position(position), self.options)
        if game.num_players != self.options.num_players:
            seats = self.options.num_players
            raise InputError(f"the position has {game.num_players} seats, and this environment has {seats}")
        if game.is_over:
            raise InputError("the position's game is over, so no episode can start from it")
        return game

    def deal(self, seed: int | None, start: State | None = None) -> State:
        """`start`, or the game of `seed`. Without one, the game that follows the last, as in a `Batch`."""
        if seed is None and self._seed is not None:
            seed = int(self.spec.compiled(loops.next_seed)(np.uint64(self._seed)))
        self._seed = seed_or_random(seed)
        self._game = start or State.deal(self.spec, self.options, self._seed)
        return self._game
