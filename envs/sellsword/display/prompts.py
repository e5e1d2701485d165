"""A game in words, for a language model: its rules, and one seat's turn."""

from itertools import takewhile
from typing import TYPE_CHECKING, Any

from sellsword.display.menu import Menu
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec, Move
from sellsword.support.wording import verdict

if TYPE_CHECKING:
    from sellsword.engine.state import State


def rules_text(game: str | GameSpec, **options: Any) -> str:
    """A game's rules for these options, as Markdown."""
    spec = find_game(game)
    parsed = spec.parse_options(options)
    kind = "play as one team" if spec.cooperative else "each play to win"
    opening = f"{spec.title}, for {parsed.num_players} seats that {kind}. They are numbered clockwise from 0."
    rules = spec.rules_text(spec.blank(parsed)[0]) if callable(spec.rules_text) else spec.rules_text
    parts = [opening, rules or _help_of(spec), _legend_of(spec)]
    return "\n\n".join(part.strip() for part in parts if part)


def describe_turn(game: "State", seat: int) -> str:
    """`game` holds only what `seat` knows, so the text can give nothing away."""
    view, spec = game.view(seat), game.spec
    parts = [f"You are seat {seat}.", _news(game.history, seat), game.describe(seat)]
    if game.result:
        parts.append(f"{verdict(game.result, spec.cooperative)}.")
    elif seat != game.current_seat:
        parts.append(f"Seat {game.current_seat} is to act.")
    else:
        menu = Menu(spec, game.legal_actions())
        moves = [f"{number}. {name}{note and f' ({note})'}" for number, name, note in menu.entries(view)]
        parts.append("\n".join([*([spec.prompt(view)] if spec.prompt else []), "Your legal moves:", *moves]))
    return "\n\n".join(filter(None, parts))


def _news(history: tuple[Move, ...], seat: int) -> str:
    since = [*takewhile(lambda move: move.seat != seat, reversed(history))][::-1]
    lines = [f"- Seat {move.seat}: {move.action}" for move in since]
    if len(since) < len(history):
        own = f"Your last move was: {history[-len(since) - 1].action}."
        return "\n".join([f"{own} Since then:", *lines]) if since else own
    return "\n".join(["The moves so far:", *lines]) if since else ""


def _help_of(spec: GameSpec) -> str:
    """The next best thing, for a game that has no `rules_text`."""
    topics = [f"{topic}: {text}" for topic, text in (*spec.guide.items(), *spec.glossary.items())]
    return "\n".join(topics) or f"The moves are: {', '.join(spec.actions)}."


def _legend_of(spec: GameSpec) -> str:
    """A game without a view shows its observation."""
    pieces = [f"- `{name}`: {piece.meaning}" for name, piece in spec.layout.pieces.items()]
    return "" if spec.view else "\n".join(["The table is shown as numbers from 0 to 1:", *pieces])
