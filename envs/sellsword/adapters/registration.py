"""Making a game known by name: to Sellsword, to PettingZoo, to Gymnasium and to OpenSpiel."""

import importlib.util
import sys
from typing import Any

import gymnasium
import pettingzoo

from sellsword.adapters.aec import TableEnv
from sellsword.adapters.parallel import ParallelTableEnv
from sellsword.engine.registry import GAMES, newest_games, register
from sellsword.kernel.spec import GameSpec


def register_game(spec: GameSpec) -> GameSpec:
    """A game called `my_game` gets the ids `sellsword/my_game-v0` (PettingZoo) and `sellsword/MyGame-v0`."""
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


def env(game: str | GameSpec, **options: Any) -> TableEnv:
    """A game's PettingZoo AEC environment.

    It takes `render_mode`, `render_all_hands`, `on_illegal`, `max_cycles`, `mask_in` and the game's options.
    """
    return TableEnv(game, **options)


def parallel_env(game: str | GameSpec, **options: Any) -> ParallelTableEnv:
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
