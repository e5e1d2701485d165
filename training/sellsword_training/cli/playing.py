"""The commands for people: playing a game, watching one again, and judging its moves."""

import sys
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sellsword_training as library
from sellsword_training.cli.arguments import Game, GameOptions, Json, Players, count_option, game_options
from sellsword_training.cli.output import show
from sellsword_training.extras import needing_extra

_DEFAULT = "[default: ppo, if the game has it]"

OwnGame = Annotated[str | None, Option(metavar="FILE.py:NAME", help="The game, if it is your own.")]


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
    browser: Annotated[bool, Option("--browser", help="Play on a web page. Needs the web extra.")] = False,
    port: Annotated[int | None, count_option("The page's port. [default: 0, which picks a free one]")] = None,
    no_open: Annotated[bool, Option("--no-open", help="Only print the page's address.")] = False,
) -> None:
    """Play in the terminal or in a browser, against or beside agents."""
    from sellsword import InputError, load_agent, new_game
    from sellsword.engine.registry import find_game
    from sellsword_training.play.hints import default_agent
    from sellsword_training.play.next_step import NextStep
    from sellsword_training.play.session import Session
    from sellsword_training.play.terminal import Terminal

    if browser and window:
        raise InputError("the page shows the table itself: leave out --window")
    if not browser and (port is not None or no_open):
        raise InputError("--port and --no-open go with --browser")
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
    named = [
        *zip(cycle(others or ()), session.agents.values()),
        *([(hints, adviser)] if hints and adviser else []),
    ]
    switches = {"--window": window, "--browser": browser, "--no-open": no_open}
    flags = [*(flag for flag, is_on in switches.items() if is_on), *(["--port", port] if port else [])]
    next_step = NextStep(game, flags, named)
    if browser:
        with needing_extra("web", "--browser"):
            from sellsword_training.play.web.server import serve
        from sellsword_training.play.web.lobby import Lobby

        lobby = Lobby(
            next_step, session, adviser, save, is_resumed=resume is not None, is_seeded=seed is not None
        )
        serve(lobby, port or 0, opens=not no_open)
        return
    session.file.check(save)
    if save or session.file.path:
        session.save(save)  # Now, so that no other game can take the file.
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401 (it gives `input` arrow keys and a history)
    Terminal(session, adviser, window).run(next_step)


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
    game: OwnGame = None,
    force: Annotated[bool, Option("--force", help="Replace the file if there is one.")] = False,
    no_review: Annotated[
        bool, Option("--no-review", help="Leave out the slow judging of the moves.")
    ] = False,
) -> None:
    """Turn a game record into a self-contained HTML page, or a GIF."""
    from rich.console import Console

    from sellsword_training.play.session import read_record_of

    if game:
        read_record_of(game, record)
    page = out or record.parent / f"{record.stem}.html"
    with Console(stderr=True).status("Making the replay. A page is quicker with --no-review."):
        written = library.replay(record, page, agent, seat, all_hands, force, not no_review)
    print(f"Wrote {written}")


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
    game: OwnGame = None,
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
