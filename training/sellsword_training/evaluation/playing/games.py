"""The games of one part of a match, in play."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sellsword.agents.base import Usage
from sellsword.engine.batch import Batch
from sellsword.engine.state import State
from sellsword.seating.asking import AgentError
from sellsword.seating.line_up import CALLER, LineUp
from sellsword.seating.receipts import Receipts
from sellsword.support.arrays import Array
from sellsword.support.files import write_json
from sellsword_training.evaluation.playing.match import MOST_GAMES_WITH_MOVES, EvaluationError, Part
from sellsword_training.evaluation.playing.rows import MOVES, Row

# Columns of a game's row.
OWN_USAGE = Usage._fields
OTHERS_USAGE = tuple(f"others_{name}" for name in OWN_USAGE)
PLAYER = "player_"  # Before a seat's number.


class SoFar(NamedTuple):
    """All that it takes to go on with unfinished games as if they had never stopped."""

    actions: list[list[str]]  # By table.
    generator: dict[str, Any]
    spawned: int  # How many generators the agents have made from it, which its state leaves out.
    usage: list[Any] | None = None  # The line-up's, if an agent makes calls.


class Games:
    """A table for each game. `rows` has the row of each table whose game has ended."""

    def __init__(self, part: Part, receipts: Receipts | None = None) -> None:
        self._part, self._match = part, part.match
        match, tables = part.match, np.arange(len(part.games))
        self.rows: dict[int, Row] = {}
        self._deals = np.array(part.games) // match.games_per_deal
        self._seeds = part.seeds.repeat(match.rotations)
        self._actions = np.zeros(len(tables), np.int64)
        self._batch = Batch(match.spec, len(tables), seed=0, **match.options.plain())
        self._batch.reset(self._seeds)
        self._own_seats = tables % match.rotations
        if match.positions:
            starts = [match.positions.starts[deal] for deal in self._deals]
            self._batch.start_from({table: start.game for table, start in enumerate(starts)})
            self._own_seats = np.array([start.seat for start in starts])

        clockwise = [match.agent, *(match.others or [match.agent] * (match.options.num_players - 1))]
        self._line_up = line_up = LineUp(self._batch, clockwise, keeps_history=True)
        line_up.asker.receipts = receipts
        self._stream = part.stream()
        self._rng = np.random.default_rng(self._stream)
        line_up.draw_from(self._rng)
        sizes = self._batch.num_players.tolist()
        by_size = {size: line_up.clockwise(clockwise[:size]) for size in set(sizes)}
        line_up.seat(tables, np.array([by_size[sizes[table]][self._own_seats[table]] for table in tables]))
        self._seated = line_up.by_seat.copy()  # The line-up forgets a table's when its game ends.
        seated = match.seated
        self._numbers = [None if one is None else seated.index(one) for one in line_up.agents]

    def __len__(self) -> int:
        return len(self._seeds)

    @cached_property
    def _players(self) -> list[dict[str, Any]]:
        """What a record says of each of the match's `seated`."""
        named = zip(self._match.seated, self._match.names, strict=True)
        return [agent.identity().named(name).plain() for agent, name in named]

    @property
    def moves_played(self) -> int:
        """The number of moves at each table that is still playing."""
        playing = (table for table in range(len(self)) if table not in self.rows)
        return len(self._line_up.log.moves(next(playing, 0)))

    @property
    def can_go_on_later(self) -> bool:
        """An agent's memory can't be kept, so its games start again. Of a pool, only the drawn members count."""
        agents = (self._line_up.agents[index] for index in np.unique(self._seated) if index != CALLER)
        return not any(agent and agent.has_memory() for agent in agents)

    def play_on(self) -> bool:
        """Play a few rounds. Returns False once all the games have ended."""
        try:
            ended = self._line_up.play(self._actions)
        except AgentError as error:
            raise self._failure(error) from error.__cause__
        if ended is not None:
            self._score(ended)
        return ended is not None

    def so_far(self) -> SoFar:
        actions = [[move.action for move in self._line_up.log.moves(table)] for table in range(len(self))]
        usage = self._line_up.asker.usage.tolist() if self._match.makes_calls else None
        return SoFar(actions, dict(self._rng.bit_generator.state), self._stream.n_children_spawned, usage)

    def catch_up(self, so_far: SoFar) -> None:
        """Play the moves that the agents chose earlier, without asking them again."""
        number_of = self._match.spec.action_number
        self._line_up.asker.usage[:] = so_far.usage or 0
        lengths = np.array([len(actions) for actions in so_far.actions])
        for move in range(lengths.max()):
            tables = (lengths > move).nonzero()[0]
            self._actions[tables] = [number_of(so_far.actions[table][move]) for table in tables]
            self._batch.refuse_illegal(self._actions, tables)
            self._score(self._line_up.step(self._actions, tables))
        self._rng.bit_generator.state = so_far.generator
        self._stream.spawn(so_far.spawned - self._stream.n_children_spawned)

    def _score(self, ended: Array) -> None:
        match = self._match
        for table in ended.tolist():
            deal, seat = int(self._deals[table]), int(self._own_seats[table])
            result = self._batch.final_game(table).result or {}
            winners = result.pop("winners")
            del result["forfeited"]
            share = 1.0 if match.spec.cooperative else 1 / max(len(winners), 1)
            self.rows[table] = {
                "deal": deal,
                **self._origin(table),
                "seat": seat if match.others else None,
                "win": share if seat in winners else 0.0,
                "return": round(float(self._batch.rewards[table, seat]), 6),
                **{name: value for name, value in result.items() if not isinstance(value, list | dict)},
                **self._usage(table, seat),
                **self.players_at(table),
            }
            if match.keeps_moves and match.size <= MOST_GAMES_WITH_MOVES:
                self.rows[table][MOVES] = "".join(map(chr, self._line_up.log.actions(table).tolist()))
            if file := match.record_of(self._part.games[table]):
                players = [self._players[number] for number in self.players_at(table).values()]
                write_json(file, {**self._replayed(table).record(), "players": players})

    def players_at(self, table: int) -> Row:
        """Who has each seat, as an index in the match's `seated`."""
        numbers = (self._numbers[index] for index in self._seated[table].tolist() if index != CALLER)
        return {f"{PLAYER}{seat}": number for seat, number in enumerate(numbers)}

    def _usage(self, table: int, seat: int) -> Row:
        """The calls of the agent and of the others, as far as they make calls."""
        match, by_seat, columns = self._match, self._line_up.asker.usage[table], Row()
        own = by_seat[seat] if match.others else by_seat.sum(axis=0)
        if match.agent.makes_calls:
            columns |= dict(zip(OWN_USAGE, own.tolist(), strict=True))
        if any(other.makes_calls for other in match.others):
            columns |= dict(zip(OTHERS_USAGE, (by_seat.sum(axis=0) - own).tolist(), strict=True))
        return columns

    def _origin(self, table: int) -> dict[str, Any]:
        if positions := self._match.positions:
            return {"position": positions.starts[self._deals[table]].name}
        return {"seed": int(self._seeds[table])}

    def _replayed(self, table: int) -> State:
        game = self._match.start(self._deals[table], int(self._seeds[table]))
        for move in self._line_up.log.moves(table):
            game.apply(move.action)
        return game

    def _failure(self, error: AgentError) -> EvaluationError:
        game, origin = self._replayed(error.table), self._origin(error.table)
        start = f"the deal with seed {origin['seed']}" if "seed" in origin else origin["position"]
        where = f"in seat {game.current_seat}, after {len(game.history)} actions of {start}"
        return EvaluationError(f"{error} ({where}; evaluation seed {self._match.seed})", game.record())


def is_player(column: str) -> bool:
    return column.startswith(PLAYER) and column.removeprefix(PLAYER).isdigit()
