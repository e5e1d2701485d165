"""The commands that list what there is, compile games, and export a network."""

import time
import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sellsword_training.cli.output import show_tables

_GAME_TO_COMPILE = (
    "A name from `sellsword list`, or file.py:name for a game of your own. By default all built-in games."
)
_AGENTS_GAME = "The agent's game. It is needed for ppo, and as file.py:name for a game of your own."


def list_all() -> None:
    """Show the games, their options and agents, the recipes and the suites."""
    from sellsword.adapters.registration import gymnasium_id
    from sellsword.agents.versions import built_in_agents
    from sellsword.engine.registry import GAMES, newest_games
    from sellsword_training.evaluation.suite import suite_names
    from sellsword_training.recipes.request import recipe_names
    from sellsword_training.tabulating.tables import TextTable

    tables = []
    for spec in sorted(GAMES.values(), key=lambda spec: (spec.name, spec.version)):
        seats, fields = spec.options.seats, spec.options.model_fields
        rows = [
            ("names", f"{spec.id}, {spec.name}" if newest_games()[spec.name] is spec else spec.id),
            ("ids", f"sellsword/{spec.id} (PettingZoo), {gymnasium_id(spec)} (Gymnasium)"),
            ("agents", ", ".join(built_in_agents(spec))),
            *((f"{name}={field.default}", field.description or "") for name, field in fields.items()),
        ]
        kind = "co-operative" if spec.cooperative else "competitive"
        tables.append(TextTable(f"{spec.id}: {kind}, {seats[0]} to {seats[-1]} seats", rows))
    tables.append(TextTable("Recipes", [(name,) for name in recipe_names()]))
    tables.append(TextTable("Suites", [(name,) for name in suite_names()]))
    show_tables(tables)


def compile_games(game: Annotated[str | None, Argument(help=_GAME_TO_COMPILE)] = None) -> None:
    """Compile games now, so that no later process has to. For images and clusters."""
    from sellsword import InputError
    from sellsword.adapters.compiling import compile_game
    from sellsword.engine.registry import GAMES, find_game
    from sellsword.kernel.jit.cache import CacheWarning
    from sellsword.kernel.jit.compiler import is_turned_off

    if is_turned_off():
        raise InputError("nothing can be compiled while NUMBA_DISABLE_JIT is set")
    for spec in list(GAMES.values()) if game is None else [find_game(game)]:
        started = time.perf_counter()
        try:
            with warnings.catch_warnings(action="error", category=CacheWarning):
                compile_game(spec)
        except CacheWarning as warning:
            raise OSError(warning) from None
        print(f"{spec.id} is compiled ({time.perf_counter() - started:.0f} s).", flush=True)


def export(
    agent: Annotated[str, Argument(help="ppo, a checkpoint, a run folder or an .onnx file.")],
    out: Annotated[Path, Option(help="The file to write, such as agent.onnx.")],
    game: Annotated[str | None, Option(help=_AGENTS_GAME)] = None,
) -> None:
    """Write a network agent as an ONNX file, which runs outside Sellsword too."""
    from sellsword_training import exporting

    print(f"Wrote {exporting.export(agent, out, game)}.")
