"""A game in words, for a language model: its rules, and one seat's turn."""

from collections.abc import Sequence
from itertools import takewhile

from sellsword.display.help import help_for
from sellsword.display.menu import Menu
from sellsword.kernel.options import Options
from sellsword.kernel.spec import Facts, GameSpec, Move
from sellsword.support.wording import verdict


def rules_in_words(spec: GameSpec, options: Options) -> str:
    kind = "play as one team" if spec.cooperative else "each play to win"
    opening = (
        f"{spec.title}, for {options.num_players} seats that {kind}. They are numbered clockwise from 0."
    )
    rules = spec.rules_text(spec.blank(options)[0]) if callable(spec.rules_text) else spec.rules_text
    parts = [opening, rules or _help_of(spec, options), _legend_of(spec)]
    return "\n\n".join(part.strip() for part in parts if part)


def turn_in_words(
    spec: GameSpec, view: Facts, table: str, history: tuple[Move, ...], legal: Sequence[int]
) -> str:
    """A seat's turn: the moves since its last, the `table` as it sees it, and its `legal` moves."""
    seat = view["seat"]
    parts = [f"You are seat {seat}.", _news(history, seat), table]
    if view["result"]:
        parts.append(f"{verdict(view['result'], spec.cooperative)}.")
    elif seat != view["to_act"]:
        parts.append(f"Seat {view['to_act']} is to act.")
    else:
        menu = Menu(spec, legal)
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


def _help_of(spec: GameSpec, options: Options) -> str:
    """The next best thing, for a game that has no `rules_text`."""
    topics = [f"{topic}: {text}" for part in help_for(spec, options) for topic, text in part.items()]
    return "\n".join(topics) or f"The moves are: {', '.join(spec.actions)}."


def _legend_of(spec: GameSpec) -> str:
    """A game without a view shows its observation."""
    pieces = [f"- `{name}`: {piece.meaning}" for name, piece in spec.layout.pieces.items()]
    return "" if spec.view else "\n".join(["The table is shown as numbers from 0 to 1:", *pieces])
