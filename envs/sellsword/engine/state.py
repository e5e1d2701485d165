"""One table: whole as a `State`, and as one seat knows it as a `Turn`."""

import json
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from sellsword.display.narration import move_in_words
from sellsword.display.prompts import turn_in_words
from sellsword.engine import flow, loops
from sellsword.engine.history import MAX_HISTORY, as_seen, last_codes
from sellsword.engine.records import FORMAT as RECORD_FORMAT
from sellsword.engine.turns import Turns
from sellsword.kernel.bits import listed
from sellsword.kernel.canvas import Canvas
from sellsword.kernel.options import Options
from sellsword.kernel.position import FORMAT as POSITION_FORMAT
from sellsword.kernel.record import scratch_record
from sellsword.kernel.reports import Report, listen, reports_of
from sellsword.kernel.spec import Facts, GameSpec, Move
from sellsword.kernel.table import NONE, Status
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer, seed_or_random, unknown
from sellsword.support.wording import verdict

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

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows."""
        return _as_png(self, self.current_seat or 0, all_hands=True)

    @property
    def num_players(self) -> int:
        """The number of seats."""
        return self.options.num_players

    @property
    def steps(self) -> int:
        """The number of decisions so far."""
        return int(self._tables["steps"][0])

    @property
    def current_seat(self) -> int | None:
        """The seat to act, or None once the game is over."""
        return None if self._seat == NONE else self._seat

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, in any way."""
        return self._seat == NONE

    @property
    def is_truncated(self) -> bool:
        """Whether it was cut off at `max_steps`."""
        return bool(self._tables["status"].item() == Status.TRUNCATED)

    @property
    def returns(self) -> list[float]:
        """Each seat's reward for the game: zeros until it ends."""
        return list(_returns(self.spec, self.options, self._tables["winners"].item()))

    @property
    def winners(self) -> list[int]:
        """The seats that have won."""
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
        """The numbers of the actions that the seat to act may play."""
        return sorted(self._tables["offers"][0, : self._tables["offered"][0]].tolist())

    def action_name(self, action: int) -> str:
        """The name of the action with that number."""
        return self.spec.actions[self.spec.action_number(action)]

    def action_number(self, action: object) -> int:
        """The number of an action, given by number or by name. For an unknown name, the error lists the legal ones."""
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
        move, tables, steps = last._moves[-1], copy_tables(self._tables), list[tuple[Move, State]]()
        play = self.spec.compiled(loops.play_one_move)
        while (forced := play(tables, self.spec.action_number(move.action), not steps)) != NONE:
            steps.append((move, State(self.spec, self.options, copy_tables(tables), None)))
            move = Move(int(tables["seat"][0]), self.spec.actions[forced])
        return [*steps, (move, last)]

    def narrate(self, action: int | str, seat: int) -> list[str]:
        """What `seat` would see if `action` were played: a line for it, and for each forced move."""
        spec, before, lines = self.spec, self, []
        for move, after in self.unfold(action):
            table, number = copy_tables(before._tables)[0], spec.action_number(move.action)
            reports = reports_of(spec.apply, table, number) if spec.narrate_report else []
            lines.append(move_in_words(spec, before.view(seat), move, after.view(seat), reports))
            before = after
        return [*lines, f"{verdict(before.result, spec.cooperative)}."] if before.result else lines

    def at_each_report(self, action: str) -> "list[tuple[Report, State]]":
        """What the rules would report of one legal move, each with the table at that point, only to look at."""
        tables, heard = copy_tables(self._tables), []

        def hear(report: Report) -> None:
            heard.append((report, State(self.spec, self.options, copy_tables(tables), None)))

        listen(hear, self.spec.apply, tables[0], self.spec.action_number(action))
        return heard

    def opening(self) -> Facts:
        """What the game says of a table that has just been dealt."""
        return self.spec.opening(self._tables[0]) if self.spec.opening else {}

    def reports_of_deal(self) -> list[Report]:
        """What the rules reported before the first decision. A position has no deal."""
        if self._seed is None:
            return []
        return reports_of(flow.deal, copy_tables(_blank(self.spec, self.options))[0], np.uint64(self._seed))

    def reports_of(self, actions: Iterable[int]) -> Iterator[list[Report]]:
        """What the rules would report of each of these legal actions in turn, with the forced moves after it."""
        tables, play = copy_tables(self._tables), self.spec.compiled(loops.play_one_move)
        # Compiled code plays the game, and each move is played again in Python on this one copy.
        table = scratch_record(tables.dtype, memory := bytearray(tables.nbytes))
        for action in actions:
            reports, is_a_decision = [], True
            while action != NONE:
                memory[:] = tables.tobytes()
                reports += reports_of(self.spec.apply, table, action)
                action, is_a_decision = play(tables, action, is_a_decision), False
            yield reports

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
        """What `seat` knows, as a vector for a network."""
        return self.observation_and_mask(seat)[0]

    def observation_and_mask(self, seat: int) -> tuple[Array, Array]:
        """The observation and the mask of `seat`, as fresh arrays. The mask is all zero unless `seat` is to act."""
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
        """The table as `seat` sees it, as RGB bytes of shape (height, width, 3)."""
        from sellsword.display.painting import paint

        return np.array(paint(self.canvas(seat, all_hands)))

    def turn(self, seat: int | None = None) -> "Turn":
        """What an agent gets: the side of `seat`, by default the seat to act."""
        seat = self._acting_seat() if seat is None else self._checked(seat)
        return Turn(self.resample(seat, seed=0), seat)

    def clone(self) -> Self:
        """A copy that plays on identically, and independently."""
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


class Turn:
    """One seat's side of a table. It is made from a resampled copy, so it holds nothing that is hidden."""

    def __init__(self, sample: State, seat: int) -> None:
        self.spec = sample.spec
        self.options = sample.options
        self.seat = seat
        self.observation, self.mask = sample.observation_and_mask(seat)
        self._sample = sample

    def __repr__(self) -> str:
        return f"<Turn {self.spec.id}, seat {self.seat} of {self.options.num_players}, {self.mask.sum()} legal actions>"

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows."""
        return _as_png(self._sample, self.seat, all_hands=False)

    @cached_property
    def history(self) -> tuple[Move, ...]:
        """The decisions so far, as this seat saw them."""
        return self._sample.history

    def last_moves(self, length: int) -> Array:
        """The end of `history` as integers of shape (`length`, 2), in the form of `Turns.history`."""
        codes = last_codes(
            self.spec, self.history, integer(length, "the length of a history", 1, MAX_HISTORY)
        )
        seen: Array = as_seen(
            self.spec, codes[None], np.array([self.seat]), np.array([self.options.num_players])
        )
        return seen.reshape(-1, 2)

    def legal_actions(self) -> list[int]:
        """The numbers of the actions that this seat may play."""
        return np.flatnonzero(self.mask).tolist()

    def action_name(self, action: int) -> str:
        """The name of the action with that number."""
        return self._sample.action_name(action)

    def view(self) -> Facts:
        """What this seat knows, as JSON-ready data."""
        return self._sample.view(self.seat)

    def describe(self) -> str:
        """The turn as text: the moves since this seat's last, the table, and the legal moves."""
        table = self._sample.describe(self.seat)
        return turn_in_words(self.spec, self.view(), table, self.history, self.legal_actions())

    def sample_state(self, seed: int | None = None) -> State:
        """A whole table that agrees with all that this seat knows."""
        return self._sample.resample(self.seat, seed)

    def as_batch(self) -> Turns:
        if self._sample.current_seat != self.seat:
            raise InputError(f"seat {self.seat} is not to act")
        only_row = np.zeros(1, np.int64)
        shown = self.observation[None], self.mask[None]
        return Turns(self.spec, self._sample._tables, only_row, *shown, log=self._last_codes)

    def _last_codes(self, rows: Array, length: int) -> Array:
        return last_codes(self.spec, self.history, length)[None]


def _as_png(game: State, seat: int, all_hands: bool) -> bytes | None:
    from sellsword.display.painting import as_png

    return as_png(game.canvas(seat, all_hands)) if game.spec.draw else None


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
