"""Making a game known by name: to Sellsword, to PettingZoo, to Gymnasium and to OpenSpiel."""

from __future__ import annotations

import importlib.util
import sys
from typing import Unpack

import gymnasium
import pettingzoo

from sellsword.adapters.aec import TableEnv
from sellsword.adapters.parallel import ParallelTableEnv
from sellsword.engine.registry import GAMES, newest_games, register
from sellsword.kernel.spec import GameSpec
from sellsword.support.keywords import listing_keywords
from sellsword.support.option_names import GameOptions


def register_game(spec: GameSpec) -> GameSpec:
    """Make a game known by its name. `my_game` gets the ids `sellsword/my_game-v0` and `sellsword/MyGame-v0`."""
    register(spec, sys._getframe(1).f_globals["__name__"])
    if gymnasium_id(spec) not in gymnasium.registry:
        game = {"game": spec.reference}
        pettingzoo.register("aec", f"sellsword/{spec.id}", "sellsword.adapters.aec:TableEnv", kwargs=game)
        pettingzoo.register(
            "parallel", f"sellsword/{spec.id}", "sellsword.adapters.parallel:ParallelTableEnv", kwargs=game
        )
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


@listing_keywords(GameOptions)
def env(
    game: str | GameSpec,
    *,
    render_mode: str | None = None,
    on_illegal: str = "raise",
    render_all_hands: bool = False,
    max_cycles: int | None = None,
    mask_in: str = "observation",
    **options: Unpack[GameOptions],
) -> TableEnv:
    """A game's PettingZoo AEC environment.

    An illegal action raises, or with `on_illegal="forfeit"` loses the game. `mask_in` is "observation" or "info".
    """
    return TableEnv(game, render_mode, on_illegal, render_all_hands, max_cycles, mask_in, **options)


@listing_keywords(GameOptions)
def parallel_env(game: str | GameSpec, **options: Unpack[GameOptions]) -> ParallelTableEnv:
    """A game's PettingZoo parallel environment. It takes the same as `env`."""
    return ParallelTableEnv(game, **options)


def register_open_spiel() -> list[str]:
    """Make the games that are registered by now known to `pyspiel.load_game`, and return their names there.

    `my_game` becomes `sellsword_my_game_v0`, and its newest version also `sellsword_my_game`.
    """
    if not importlib.util.find_spec("pyspiel"):
        raise ImportError("register_open_spiel needs OpenSpiel: pip install open-spiel")
    from sellsword.adapters import open_spiel

    games = {f"sellsword_{name.replace('-', '_')}": spec for name, spec in (newest_games() | GAMES).items()}
    for name, spec in games.items():
        open_spiel.register(spec, name)
    return list(games)
