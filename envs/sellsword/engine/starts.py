"""The ways to start a game: from a seed, a position or a record."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Unpack

from sellsword.engine import loops
from sellsword.engine.records import Record, read_record
from sellsword.engine.registry import find_game, registered_game
from sellsword.engine.state import State
from sellsword.kernel.options import Options
from sellsword.kernel.position import FORMAT as POSITION_FORMAT
from sellsword.kernel.spec import GameSpec
from sellsword.kernel.table import NONE
from sellsword.support.checks import InputError, check_format, quote, seed_or_random, whole
from sellsword.support.files import PathLike, data_or_file
from sellsword.support.keywords import listing_keywords
from sellsword.support.option_names import GameOptions


@listing_keywords(GameOptions)
def new_game(game: str | GameSpec, seed: int | None = None, **options: Unpack[GameOptions]) -> State:
    """Deal a game. The same seed and options give the same game everywhere."""
    found = find_game(game)
    return State.deal(found, found.parse_options(options), seed_or_random(seed))


def from_position(position: Mapping[str, Any] | PathLike) -> State:
    """Set up a table from what `State.position` gives, or from a JSON file of it.

    If the seat to act has only one legal action, the rules play on to the next real decision.
    """
    data = read_position(position)
    return set_up_position(registered_game(data["game"], whole(data.get("version")), "position"), data)


def read_position(position: object) -> Mapping[str, Any]:
    data = data_or_file(position, "position")
    if not isinstance(data, Mapping) or "game" not in data:
        raise InputError(f'a position is a mapping with a "game" key, not {quote(data)}')
    check_format(data, "position", POSITION_FORMAT)
    return data


def set_up_position(game: GameSpec, data: Mapping[str, Any], defaults: Options | None = None) -> State:
    """A position as a table of `game`. `defaults` has the options that the position leaves out."""
    if str(data["game"]).strip().lower() not in (game.name, game.id):
        raise InputError(f"the position is of {quote(data['game'])}, not {game.id}")
    parsed = game.position_format().parse(data, "position")
    game.check_version(parsed.version, "position")
    # One that names every other option, as `position()` does, means the dials that it leaves out to be untouched.
    is_whole = game.options.model_fields.keys() <= {*parsed.options, *game.options.dials}
    options = game.parse_options((defaults.plain() if defaults and not is_whole else {}) | parsed.options)
    tables = game.blank(options)
    parsed.write(tables[0])
    game.compiled(loops.play_one)(tables, NONE)
    return State(game, options, tables, None)


def from_record(record: Record | Mapping[str, Any] | PathLike) -> State:
    """Replay what `State.record` gives, or a JSON file of it."""
    parsed = read_record(record)
    state = start_of(parsed)
    for number, action in enumerate(parsed.actions, start=1):
        try:
            state.apply(action)
        except InputError as error:
            raise InputError(f"record: action {number}: {error}") from None
    if parsed.forfeited and not state.is_over:
        state.forfeit()
    return state


def start_of(parsed: Record) -> State:
    """A record's game before its first action."""
    game = registered_game(parsed.game, parsed.version, "record")
    if (parsed.seed is None) == (parsed.position is None):
        raise InputError("record: must have either a seed or a position")
    if parsed.position is None:
        state = State.deal(game, game.parse_options(parsed.options), seed_or_random(parsed.seed))
    else:
        state = set_up_position(game, read_position(parsed.position))
        if parsed.options and game.parse_options(parsed.options).plain() != state.options.plain():
            raise InputError("record: its position has other options")
    if len(parsed.players) not in (0, state.num_players):
        raise InputError(f"record: players has {len(parsed.players)} entries, for {state.num_players} seats")
    if any(stint.seat >= len(parsed.players) for stint in parsed.replaced):
        raise InputError("record: replaced has a seat that players lacks")
    return state
