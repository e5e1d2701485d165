"""The commands for people: playing a game, and watching one again."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sellsword_training as library
from sellsword_training.cli.arguments import Game, GameOptions, Players, count_option, game_options

_DEFAULT = "[default: ppo, if the game has it]"


def play(
    game: Game,
    others: Annotated[
        list[str] | None,
        Option(
            "--against",
            "--with",
            metavar="AGENT",
            help=f"Give it once, or once for each other seat. {_DEFAULT}",
        ),
    ] = None,
    seat: Annotated[
        list[int] | None, Option(metavar="N", help="A seat that a person plays; repeatable. [default: 0]")
    ] = None,
    players: Players = None,
    option: GameOptions = None,
    seed: Annotated[int | None, count_option("Chooses the deal. [default: at random]")] = None,
    hints: Annotated[
        str | None, Option(metavar="AGENT", help=f"Who gives hints, or none. {_DEFAULT}")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="A new file. [default: GAME-N.json]")] = None,
    resume: Annotated[Path | None, Option(metavar="FILE", help="Go on with a saved game.")] = None,
    window: Annotated[bool, Option("--window", help="Also show the table as a picture.")] = False,
) -> None:
    """Play in the terminal, against or beside agents."""
    from sellsword import InputError, load_agent, new_game
    from sellsword.engine.registry import find_game
    from sellsword_training.watching.advice import default_agent
    from sellsword_training.watching.play import Session
    from sellsword_training.watching.terminal import Terminal

    spec = find_game(game)
    if resume is None:
        session = Session.begin(
            new_game(spec, seed, **game_options(players, option, game)), seat or (), others or ()
        )
    elif players is None and seed is None and not option:
        session = Session.resume(game, resume, seat or (), others or ())
    else:
        raise InputError("a saved game has its own deal: leave out --players, --option and --seed")
    spec = session.game.spec  # A saved game keeps its own version.
    adviser = None if (hints or "").lower() == "none" else load_agent(hints or default_agent(spec), spec)
    if save:
        session.save(save)  # Now, so that a bad name costs no game.
    else:
        session.check_saving()
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (it gives `input` arrow keys and a history)
    Terminal(session, adviser, window).run(game)


def replay(
    record: Annotated[Path, Argument(help="A file from `play`, or from `eval --records`.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="A .html or a .gif. [default: RECORD.html]")
    ] = None,
    agent: Annotated[
        str | None,
        Option("--agent", metavar="AGENT", help="Whose probabilities to show. [default: who played]"),
    ] = None,
    seat: Annotated[
        int | None, count_option("Whose eyes to look through. [default: the seat to act]")
    ] = None,
    all_hands: Annotated[bool, Option("--all-hands", help="Show every seat's cards.")] = False,
    game: Annotated[str | None, Option(metavar="FILE.py:NAME", help="The game, if it is your own.")] = None,
    force: Annotated[bool, Option("--force", help="Replace the file if there is one.")] = False,
) -> None:
    """Turn a game record into a self-contained HTML page, or a GIF."""
    from sellsword_training.watching.play import read_record_of

    if game:
        read_record_of(game, record)
    page = out or record.parent / f"{record.stem}.html"
    print(f"Wrote {library.replay(record, page, agent, seat, all_hands, force)}")
