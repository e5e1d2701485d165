"""The arguments that several commands share."""

import re
import tomllib
import warnings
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


AGENT_FORMS = (
    "random, heuristic, search[:PLAYOUTS], ppo, population-v0[:NUMBER], a checkpoint, an .onnx file, a run folder, "
    "NETWORK+lookahead[:BUDGET], pool:AGENT,AGENT... or package.module:name"
)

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
AcceptChanges = Annotated[
    bool,
    Option("--accept-changes", help="Resume with code or agents that have changed since, and store that."),
]


def key_values(pairs: Iterable[str] | None) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not equals or not key.strip():
            raise typer.BadParameter(f"{pair!r} is not KEY=VALUE.")
        key, text = key.strip(), text.strip()
        _check_commas(key, text)
        if key in values and values[key] != _value(text):
            warnings.warn(f"{key} is given twice, and the last value counts: {text}", stacklevel=1)
        values[key] = _value(text)
    return values


def game_options(players: int | None, pairs: Iterable[str] | None, game: str) -> dict[str, Any]:
    """The options that were given. They are checked here, so that none can pass for a function's other arguments."""
    from sellsword.engine.registry import find_game

    options = key_values(pairs)
    if players is not None and options.setdefault("num_players", players) != players:
        raise typer.BadParameter("--players and --option num_players differ.")
    checked = find_game(game).parse_options(options).complete()
    return {name: checked[name] for name in options}


def labelled(things: list[Any], labels: list[str] | None) -> Any:
    """A dict by label, if there are labels."""
    if labels and not len(things) == len(labels) == len(set(labels)):
        raise typer.BadParameter(f"give {len(things)} different names with --label, or none.")
    return dict(zip(labels, things, strict=True)) if labels else things


def _check_commas(key: str, text: str) -> None:
    """A comma makes a list, but people also write 0,05 and 1,024. Brackets or quotes settle any doubt."""
    if not re.search(r"\d,\d", text) or not re.fullmatch(r"[][\d.,eE+_ -]+", text):
        return
    from sellsword.kernel.options import Options
    from sellsword_training.recipes.recipe import Recipe

    field = (Recipe.model_fields | Options.model_fields).get(key.rpartition(".")[2])
    default = field.default if field else None
    is_decimal = field and "float" in str(field.annotation) and re.fullmatch(r"\d+,\d+([eE]-?\d+)?", text)
    has_thousands = type(default) is int and default and re.fullmatch(r"[1-9]\d?(,\d{3})+", text)
    has_leading_zero = re.search(r"\d,0\d", text) and not re.match(r"\[?0\d", text)
    if is_decimal or has_thousands or has_leading_zero:
        raise typer.BadParameter(
            f"{key}={text} may be one number with a comma in it. "
            "Write a number without a comma, as in 0.05 or 1024, and a list in brackets, as in [1, 2]."
        )


def _value(text: str) -> Any:
    """TOML, except that a shell's user may leave out the quotes, and the brackets of a list."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        bracketed = text.startswith("[") and text.endswith("]")
        # A pool's commas are its own, up to the next pool.
        items = re.split(r",(?=\s*pool:)", text[1:-1] if bracketed else text)
        items = [
            one for item in items for one in ([item] if item.strip().startswith("pool:") else item.split(","))
        ]
        if bracketed or len(items) > 1:
            return [_value(item.strip()) for item in items]
        return {"true": True, "false": False}.get(text.lower(), text)
