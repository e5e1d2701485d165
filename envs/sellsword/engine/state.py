"""One table, whole: `State`. It comes from a seed, a position or a record."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Self

import numpy as np

from sellsword.engine import flow, loops
from sellsword.engine.records import FORMAT as RECORD_FORMAT
from sellsword.engine.records import Record, read_record
from sellsword.engine.registry import find_game, registered_game
from sellsword.engine.turn import Turn
from sellsword.kernel.bits import listed
from sellsword.kernel.canvas import Canvas
from sellsword.kernel.options import Options
from sellsword.kernel.position import FORMAT as POSITION_FORMAT
from sellsword.kernel.spec import Facts, GameSpec, Move
from sellsword.kernel.table import NONE, Status
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, check_format, integer, quote, seed_or_random, unknown, whole
from sellsword.support.files import PathLike, data_or_file

_FLOAT, _FLAG = np.dtype(np.float32), np.dtype(np.int8)  # NumPy would look them up on every step.


class IllegalActionError(InputError):
    """An action that exists, but is not legal now."""


class State:
    """The whole truth of one table. `new_game`, `from_position` and `from_record` make one."""

    def __init__(
        self, spec: GameSpec, options: Options, tables: Array, seed: int | None, moves: Iterable[Move] = ()
    ) -> None:
        """`tables` holds one table. `moves` led to it, from the deal of `seed` if that is known."""
        self.spec = spec
        self.options = options
        self._tables = tables
        self._seat = _seat_to_act(tables)
        self._moves = list(moves)
        self._seed = seed
        # Without a seed, a record starts from here.
        self._origin = None if seed is not None else (copy_tables(tables), len(self._moves))

    @classmethod
    def deal(cls, spec: GameSpec, options: Options, seed: int) -> Self:
        tables = copy_tables(_blank(spec, options))
        spec.compiled(loops.deal_one)(tables, np.uint64(seed))
        return cls(spec, options, tables, seed)

    def __repr__(self) -> str:
        moment = "over" if self.is_over else f"seat {self._seat} to act"
        return f"<State {self.spec.id}, {self.num_players} seats, {self.steps} steps, {moment}>"

    @property
    def num_players(self) -> int:
        return self.options.num_players

    @property
    def steps(self) -> int:
        return int(self._tables["steps"][0])

    @property
    def current_seat(self) -> int | None:
        """The seat to act, or None once the game is over."""
        return None if self._seat == NONE else self._seat

    @property
    def is_over(self) -> bool:
        return self._seat == NONE

    @property
    def is_truncated(self) -> bool:
        return bool(self._tables["status"].item() == Status.TRUNCATED)

    @property
    def returns(self) -> list[float]:
        """Each seat's reward for the game: zeros until it ends."""
        return list(_returns(self.spec, self.options, self._tables["winners"].item()))

    @property
    def winners(self) -> list[int]:
        return listed(self._tables["winners"].item())

    @property
    def result(self) -> Facts | None:
        """How the game ended, or None until it does."""
        if not self.is_over:
            return None
        table = self._tables[0]
        return {
            "winners": self.winners,
            "truncated": self.is_truncated,
            "forfeited": bool(table.status == Status.FORFEITED),
            "steps": self.steps,
            **(self.spec.outcome(table) if self.spec.outcome else {}),
        }

    @property
    def history(self) -> tuple[Move, ...]:
        """Every decision so far, secret ones included."""
        return tuple(self._moves)

    def legal_actions(self) -> list[int]:
        return sorted(self._tables["offers"][0, : self._tables["offered"][0]].tolist())

    def action_name(self, action: int) -> str:
        return self.spec.actions[self.spec.action_number(action)]

    def action_number(self, action: object) -> int:
        """Of an action that is given by number or by name. For an unknown name, the error lists the legal ones."""
        try:
            return self.spec.action_number(action)
        except InputError:
            if not isinstance(action, str):
                raise
            self._acting_seat()
            raise unknown("action", action, [*map(self.action_name, self.legal_actions())]) from None

    def apply(self, action: int | str) -> None:
        """Play an action, given by number or by name."""
        spec = self.spec
        number = (
            action if type(action) is int and 0 <= action < len(spec.actions) else self.action_number(action)
        )
        next_seat = spec.compiled(loops.play_one)(self._tables, number)
        if next_seat == loops.ILLEGAL:
            self._acting_seat()  # The better error, if the game is over.
            raise self.refusal(number)
        self._moves.append(spec.moves[self._seat][number])
        self._seat = next_seat

    def catch_up(self, moves: Iterable[Move]) -> None:
        """Take note of `moves`, which compiled code has played on this table."""
        self._moves += moves
        self._seat = _seat_to_act(self._tables)

    def unfold(self, action: int | str) -> "list[tuple[Move, State]]":
        """An action and the forced moves that would follow it, each with the table that it leaves."""
        last = self.clone()
        last.apply(action)
        move, tables, stages = last._moves[-1], copy_tables(self._tables), []
        play = self.spec.compiled(loops.play_one_move)
        while (forced := play(tables, self.spec.action_number(move.action))) != NONE:
            stages.append((move, State(self.spec, self.options, copy_tables(tables), None)))
            move = Move(int(tables["seat"][0]), self.spec.actions[forced])
        return [*stages, (move, last)]

    def refusal(self, action: int) -> IllegalActionError:
        legal = ", ".join(f"{self.spec.actions[number]!r} ({number})" for number in self.legal_actions())
        name = self.action_name(action)
        return IllegalActionError(f"{name!r} ({action}) is illegal for seat {self._seat}. Legal: {legal}")

    def forfeit(self) -> None:
        """End the game as the worst loss for the seat to act."""
        self._acting_seat()
        flow.forfeit(self._tables[0])
        self._seat = NONE

    def observation(self, seat: int) -> Array:
        return self.observation_and_mask(seat)[0]

    def observation_and_mask(self, seat: int) -> tuple[Array, Array]:
        """Fresh arrays. The mask is all zero unless `seat` is to act."""
        spec = self.spec
        observation, mask = np.empty(spec.layout.size, _FLOAT), np.empty(len(spec.actions), _FLAG)
        seat = integer(seat, "seat", 0, self.options.num_players - 1)
        spec.compiled(loops.observe_one)(self._tables, seat, observation, spec.layout.no_records, mask)
        return observation, mask

    def view(self, seat: int) -> Facts:
        """All that `seat` knows, as JSON-ready data."""
        seat = self._checked(seat)
        if self.spec.view:
            facts = self.spec.view(self._tables[0], seat)
        else:
            pieces = self.spec.layout.split(self.observation(seat))
            facts = {name: values.tolist() for name, values in pieces.items()}
        return {
            "game": self.spec.name,
            "options": self.options.plain(),
            "seat": seat,
            "to_act": self.current_seat,
            **facts,
            "result": self.result,
        }

    def describe(self, seat: int, all_hands: bool = False) -> str:
        """The view of `seat` as text. `all_hands` gives those of all seats instead."""
        views = map(self.view, range(self.num_players) if all_hands else [seat])
        return "\n\n".join(dict.fromkeys(map(self.spec.describe or json.dumps, views)))

    def canvas(self, seat: int, all_hands: bool = False) -> Canvas:
        """The view of `seat` as shapes. `all_hands` adds what the other seats see."""
        revealed = [self.view(other) for other in range(self.num_players)] if all_hands else []
        return self.spec.drawing()(self.view(seat), revealed)

    def picture(self, seat: int, all_hands: bool = False) -> Array:
        """The canvas as RGB bytes, of shape (height, width, 3)."""
        from sellsword.display.painting import paint

        return np.array(paint(self.canvas(seat, all_hands)))

    def turn(self, seat: int | None = None) -> Turn:
        """What an agent gets: the side of `seat`, by default the seat to act."""
        seat = self._acting_seat() if seat is None else self._checked(seat)
        return Turn(self.resample(seat, seed=0), seat)

    def clone(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _tables=copy_tables(self._tables), _moves=self._moves.copy())
        return twin

    __copy__ = clone

    def __deepcopy__(self, memo: object) -> Self:
        return self.clone()

    def resample(self, seat: int, seed: int | None = None) -> Self:
        """A copy with all that `seat` can't see dealt anew, future random numbers included."""
        seat = self._checked(seat)
        tables = copy_tables(self._tables)
        self.spec.compiled(loops.resample_one)(tables, seat, np.uint64(seed_or_random(seed)))
        seen = [self.spec.as_seen(move, seat) for move in self._moves]
        return type(self)(self.spec, self.options, tables, None, seen)

    def position(self) -> Facts:
        """The table as plain data, hidden cards included, for `from_position`."""
        return self._position_of(self._tables)

    def record(self) -> Facts:
        """The game so far as plain data, for `from_record`."""
        if self._origin is None:
            start: Facts = {"seed": self._seed}
            moves = self._moves
        else:
            start = {"position": self._position_of(self._origin[0])}
            moves = self._moves[self._origin[1] :]
        ending = {"forfeited": True} if self._tables["status"][0] == Status.FORFEITED else {}
        return {**self._heading(RECORD_FORMAT), **start, "actions": [move.action for move in moves], **ending}

    def _position_of(self, tables: Array) -> Facts:
        return {**self._heading(POSITION_FORMAT), **self.spec.position_format().read(tables[0])}

    def _heading(self, file_format: int) -> Facts:
        game = self.spec
        return {
            "format": file_format,
            "game": game.name,
            "version": game.version,
            "options": self.options.plain(),
        }

    def _checked(self, seat: object) -> int:
        return integer(seat, "seat", 0, self.options.num_players - 1)

    def _acting_seat(self) -> int:
        if self._seat == NONE:
            raise InputError("the game is over: no seat is to act. Start a new game")
        return self._seat


def _seat_to_act(tables: Array) -> int:
    return NONE if tables["status"].item() else int(tables["seat"].item())


def copy_tables(tables: Array) -> Any:
    # NumPy copies a structured array field by field, which is several times slower.
    return np.ndarray(len(tables), tables.dtype, bytearray(tables.tobytes()))


# Working on a record in Python is slow, and these two are needed once in every game.


@lru_cache(maxsize=256)
def _blank(spec: GameSpec, options: Options) -> Array:
    return spec.blank(options)


@lru_cache(maxsize=4096)
def _returns(spec: GameSpec, options: Options, winners: int) -> tuple[float, ...]:
    table = spec.blank(options)[0]
    table.winners = winners
    return tuple(float(flow.payoff(table, seat)) for seat in range(options.num_players))


def new_game(game: str | GameSpec, seed: int | None = None, **options: Any) -> State:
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
    for number, action in enumerate(parsed.actions, start=1):
        try:
            state.apply(action)
        except InputError as error:
            raise InputError(f"record: action {number}: {error}") from None
    if parsed.forfeited and not state.is_over:
        state.forfeit()
    return state
