"""Making a game known by name: to Sellsword, to PettingZoo and to Gymnasium."""

import sys
from typing import Any

import gymnasium
import pettingzoo

from sellsword.adapters.aec import TableEnv
from sellsword.engine.registry import register
from sellsword.kernel.spec import GameSpec


def register_game(spec: GameSpec) -> GameSpec:
    """A game called `my_game` gets the ids `sellsword/my_game-v0` (PettingZoo) and `sellsword/MyGame-v0`."""
    register(spec, sys._getframe(1).f_globals["__name__"])
    if gymnasium_id(spec) not in gymnasium.registry:
        game = {"game": spec.reference}
        pettingzoo.register("aec", f"sellsword/{spec.id}", "sellsword.adapters.aec:TableEnv", kwargs=game)
        gymnasium.register(
            gymnasium_id(spec),
            entry_point="sellsword.adapters.single:SeatEnv",
            vector_entry_point="sellsword.adapters.vector:SeatVectorEnv",
            order_enforce=False,  # The environment says itself what is wrong.
            kwargs=game,
        )
    return spec


def gymnasium_id(spec: GameSpec) -> str:
    return f"sellsword/{spec.title.replace(' ', '')}-v{spec.version}"


def env(game: str | GameSpec, **options: Any) -> TableEnv:
    """A game's PettingZoo AEC environment.

    It takes `render_mode`, `render_all_hands`, `on_illegal`, `max_cycles` and the game's options.
    """
    return TableEnv(game, **options)
