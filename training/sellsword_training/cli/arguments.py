"""The arguments that several commands share."""

import tomllib
from collections.abc import Iterable
from typing import Annotated, Any

import typer
from typer import Argument, Option


def _count(text: str) -> int:
    from sellsword.support.checks import whole

    number = whole(text)
    if not isinstance(number, int):
        raise typer.BadParameter(f"{text!r} is not a whole number.")
    return number


def count_option(meaning: str) -> Any:
    return Option(parser=_count, metavar="N", help=meaning)


AGENT_FORMS = "random, heuristic, search[:PLAYOUTS], ppo, a checkpoint, a run folder or package.module:name"

Game = Annotated[str, Argument(help="A name from `sellsword list`, or file.py:name for a game of your own.")]
Agent = Annotated[str, Argument(help=f"{AGENT_FORMS}.")]
Players = Annotated[int | None, count_option("The number of seats, if not the game's default.")]
GameOptions = Annotated[
    list[str] | None, Option("--option", metavar="KEY=VALUE", help="A game option; repeatable.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A recipe setting; repeatable.")
]
Seed = Annotated[int, count_option("Chooses the deals and the agents' random numbers.")]
Greedy = Annotated[bool, Option("--greedy", help="Networks take their likeliest action instead of sampling.")]
Threads = Annotated[int | None, count_option("By default all cores. The result does not depend on it.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Ray cluster at HOST:PORT, or auto.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of a table.")]
Resume = Annotated[bool, Option("--resume", help="Go on from the run folder's last save.")]


def key_values(pairs: Iterable[str] | None) -> dict[str, Any]:
    values = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise typer.BadParameter(f"{pair!r} is not KEY=VALUE.")
        values[key.strip()] = _value(text.strip())
    return values


def game_options(players: int | None, pairs: Iterable[str] | None, game: str) -> dict[str, Any]:
    """Checked here, so that no key can pass for another argument of the function that takes them."""
    from sellsword.engine.registry import find_game

    options = key_values(pairs)
    if players is not None and options.setdefault("num_players", players) != players:
        raise typer.BadParameter("--players and --option num_players differ.")
    return find_game(game).parse_options(options).plain()


def _value(text: str) -> Any:
    """TOML, except that a shell's user may leave out the quotes, and the brackets of a list."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        bracketed = text.startswith("[") and text.endswith("]")
        if bracketed or "," in text:
            return [_value(item.strip()) for item in (text[1:-1] if bracketed else text).split(",")]
        return {"true": True, "false": False}.get(text.lower(), text)
