"""Making a game known by name: to Sellsword, to PettingZoo and to Gymnasium."""

import re
from typing import Any

import gymnasium
import pettingzoo

from sellsword.adapters.aec import TableEnv
from sellsword.kernel.checks import InputError, quote
from sellsword.kernel.game import GAMES, GameSpec


def register_game(spec: GameSpec) -> GameSpec:
    """A game called `my_game` gets the ids `sellsword/my_game-v0` (PettingZoo) and `sellsword/MyGame-v0`."""
    if not isinstance(spec, GameSpec):
        raise InputError(f"register_game takes a GameSpec, not {quote(spec)}")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", spec.name):
        raise InputError(f"a game's name is lower-case letters, digits and _, not {quote(spec.name)}")
    known = GAMES.get(spec.name)
    if known and known.apply.__module__ != spec.apply.__module__:
        raise InputError(f"{known.apply.__module__} has already registered a game called {spec.name}")
    GAMES[spec.name] = spec
    if known is None or known.id != spec.id:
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

    It takes `render_mode`, `render_all_hands`, `on_illegal` and the game's options.
    """
    return TableEnv(game, **options)
