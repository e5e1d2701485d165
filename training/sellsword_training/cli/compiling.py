"""The command that fills the compile cache."""

import time
import warnings
from typing import Annotated

from typer import Argument

_GAME = "A name from `sellsword list`, or file.py:name for a game of your own. By default all built-in games."


def compile_games(game: Annotated[str | None, Argument(help=_GAME)] = None) -> None:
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
