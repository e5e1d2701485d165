"""The command that judges the moves of recorded games."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sellsword_training as library
from sellsword_training.cli.arguments import Json, count_option
from sellsword_training.cli.output import show


def review(
    record: Annotated[Path, Argument(help="A file from `play`, or a file or folder from `eval --records`.")],
    agent: Annotated[
        str | None, Option("--agent", metavar="AGENT", help="The network that judges. [default: ppo]")
    ] = None,
    seat: Annotated[
        list[int] | None, Option(metavar="N", help="Judge only this seat's moves; repeatable.")
    ] = None,
    player: Annotated[
        str | None, Option(metavar="NAME", help="Judge only this player's moves, such as human.")
    ] = None,
    budget: Annotated[int | None, count_option("Network evaluations for each move. [default: 3000]")] = None,
    seed: Annotated[int, count_option("Chooses the imagined worlds.")] = 0,
    game: Annotated[str | None, Option(metavar="FILE.py:NAME", help="The game, if it is your own.")] = None,
    as_json: Json = False,
) -> None:
    """Find what each move of a game cost, or the kinds of move that cost most in a folder of games."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reviewing")

        def tell(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        result = library.review(record, agent, seat or None, player, budget, seed, tell, game)
    show(result, as_json)
