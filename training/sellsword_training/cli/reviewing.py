"""The command that judges the moves of recorded games."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import sellsword_training as library
from sellsword_training.cli.arguments import Json, count_option
from sellsword_training.cli.output import show_tables

if TYPE_CHECKING:
    from sellsword_training.reports.tables import TextTable
    from sellsword_training.reviewing.results import FolderReview, Review, ReviewedMove

_KINDS_SHOWN = 10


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

    from sellsword_training.reports.tables import TextTable

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reviewing")
        result = library.review(
            record,
            agent,
            seat or None,
            player,
            budget,
            seed,
            lambda done, total: bar.update(task, completed=done, total=total),
            game,
        )
    if as_json:
        print(json.dumps(result.model_dump(mode="json"), indent=1))
        return
    notes = [
        ("cost", "points of the mover's chance of winning, from what it could see, with a 95% interval"),
        ("judge", f"{result.agent.name}, seed {result.seed}, Sellsword {result.sellsword}"),
    ]
    tables = _of_game(result) if result.kind == "review" else _of_folder(result)
    show_tables([*tables, TextTable(f"Review of {result.game}-v{result.version}", notes)])


def _of_game(result: "Review") -> "list[TextTable]":
    def rows(moves: "Sequence[ReviewedMove]") -> list[list[str]]:
        return [
            [str(move.number), str(move.seat), move.played, f"{move.win_chance:.0%}", *_verdict(move)]
            for move in moves
        ]

    columns = ("move", "seat", "played", "chance", "better", "cost")
    return [
        _table("Moves", rows(result.moves), columns, "none to judge"),
        _table("Turning points", rows(result.turning_points), columns),
    ]


def _of_folder(result: "FolderReview") -> "list[TextTable]":
    from sellsword.support.wording import counted

    tables = []
    for name, player in result.players.items():
        rows = [
            [
                kind.played,
                f"another {kind.best}" if kind.best == kind.played else kind.best,
                f"{kind.count:,}",
                f"{100 * kind.cost_per_game:.1f}",
                f"{kind.worst_record}, move {kind.worst.number}",
            ]
            for kind in player.kinds[:_KINDS_SHOWN]
        ]
        title = f"Costliest kinds of move of {name}, in {counted(player.moves, 'move')}"
        columns = ("played", "better", "times", "cost a game", "the worst")
        tables.append(_table(f"{title} of {counted(player.games, 'game')}", rows, columns))
    return tables


def _verdict(move: "ReviewedMove") -> tuple[str, str]:
    if move.best == move.played:
        return "", ""
    low, high = (100 * bound for bound in move.cost_ci)
    cost = f"{100 * move.cost:.1f} ({low:.1f} to {high:.1f})"
    return move.best, f"{cost}, within the noise" if move.within_noise else cost


def _table(
    title: str, rows: list[list[str]], columns: Sequence[str], empty: str = "no move cost more than the noise"
) -> "TextTable":
    from sellsword_training.reports.tables import TextTable

    return TextTable(title, rows, columns) if rows else TextTable(title, [[empty]])
