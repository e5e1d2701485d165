"""Agents in their seats. The environments, evaluation, training and play all seat them this way."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sellsword.agents.base import (
    Agent,
    BatchAgent,
    FunctionAgent,
    actions_of,
    fresh_copy,
    is_built_in,
    name_of,
)
from sellsword.agents.networks.agent import CheckpointAgent, NetworkAgent, sampling_scratch
from sellsword.agents.networks.compiled import PackedNetworks
from sellsword.agents.pool import Pool
from sellsword.agents.scripted import HeuristicAgent, RandomAgent
from sellsword.agents.text.agent import TextAgent, Usage
from sellsword.engine.history import last_codes
from sellsword.engine.state import State
from sellsword.engine.tables import OneTable, Tables
from sellsword.engine.threads import FEWEST_ROWS_PER_THREAD
from sellsword.engine.turns import Turns
from sellsword.kernel.jit.generators import address_of
from sellsword.kernel.spec import Move
from sellsword.kernel.table import NONE
from sellsword.seating.rounds import AGENT, NOTE, WAITING, Kind, Stop, play_rounds
from sellsword.seating.rounds import CALLER as CALLER
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote

_FIRST_LOG_SIZE = 128
_POOL_STREAM = 0x9001
NO_ROWS = np.zeros(0, np.int64)


class AgentError(InputError):
    """An agent raised, or chose an illegal action."""

    def __init__(self, agent: str, problem: str, table: int) -> None:
        super().__init__(agent, problem, table)
        self.agent, self.problem, self.table = agent, problem, table

    def __str__(self) -> str:
        return f"agent {self.agent} {self.problem}"


class LineUp:
    """Who plays each seat of each table: `by_seat[table, seat]` is an index in `agents`, or `CALLER`.

    Move only through `step` and `play`. They write an observation only where someone will read it. Once a
    table's game has ended, all its seats are the caller's until `seat` gives it the line-up of its next game.
    A `Pool` has an index, which is empty in `agents`: `seat` draws one of its members instead.
    """

    def __init__(self, tables: Tables, agents: Sequence[Agent], keeps_history: bool = False) -> None:
        self.tables = tables
        self.agents: list[Agent | None] = []
        self.by_seat = np.full((len(tables), tables.spec.max_players), CALLER)
        self.usage = np.zeros((*self.by_seat.shape, len(Usage._fields)), np.int64)  # Of text agents, so far.
        self._notes = np.zeros(len(tables), NOTE)
        self._log = np.zeros((len(tables), _FIRST_LOG_SIZE if keeps_history else 0), np.int32)
        self._ended = np.zeros(len(tables), np.bool_)  # Since the last call.
        self._queue = np.zeros(len(tables), WAITING)
        self._all_rows = np.arange(len(tables))
        self._rngs: list[np.random.Generator] = []  # One for all tables, or one for each.
        self._pools: dict[int, tuple[Pool, Array]] = {}  # By index, each with the indices of its members.
        self._with_memory: dict[int, dict[int, tuple[Agent, Agent]]] = {}  # By table and seat, with a copy.
        self.keep_only(agents)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.draw_from(*self._rngs)  # A copy's generators lie elsewhere.

    def index_of(self, agent: Agent | None) -> int:
        """None stands for the caller. An agent has one index, so one call serves all its seats."""
        known, index = len(self.agents), self._index(agent)
        if len(self.agents) > known:
            self._pack([])
        return index

    def keep_only(self, agents: Sequence[Agent | None]) -> int:
        """Give `agents` the first indices, and return how many that takes. Others stay only if they have a seat."""
        before, self.agents, self._pools = self.agents, [], {}
        for agent in agents:
            self._index(agent)
        taken = len(self.agents)
        is_seated = np.isin(np.arange(len(before)), self.by_seat)
        indices = [
            self._index(agent if stays else None) for agent, stays in zip(before, is_seated, strict=True)
        ]
        self.by_seat[:] = np.array([*indices, CALLER])[self.by_seat]
        self._pack([])
        return taken

    def dismiss(self, index: int) -> None:
        """Let go of an agent that has no seat any more. The others keep their indices."""
        self.agents[index] = None
        self._pack([])

    def draw_from(self, *rngs: np.random.Generator) -> None:
        """The agents' random numbers: one PCG64 generator for all tables, or one for each."""
        self._rngs = list(rngs)
        self._notes["generator"] = [*map(address_of, rngs)] or 0

    def draw_at(self, table: int, rng: np.random.Generator) -> None:
        """Replace a table's own generator."""
        self._rngs[table], self._notes["generator"][table] = rng, address_of(rng)

    def seat(self, rows: Array, by_seat: Array | int) -> None:
        """New games begin at `rows`, each with a row of `by_seat`. A pool needs `draw_from` to come first."""
        self.by_seat[rows] = by_seat
        if self._pools:
            self._draw_members(rows)
        if self._log.size:
            self._notes["logged"][rows] = 0
        for table in rows.tolist() if self._with_memory else ():
            self._with_memory.pop(table, None)

    def clockwise(self, agents: Sequence[Agent | None]) -> Array:
        """For each seat, the row of `by_seat` that has `agents` clockwise from that seat on."""
        indices, seats = [self.index_of(agent) for agent in agents], len(agents)
        absent = [CALLER] * (self.by_seat.shape[1] - seats)
        return np.array([[*np.roll(indices, first), *absent] for first in range(seats)])

    def acting(self) -> Array:
        """Who is to act at each table."""
        acting: Array = self.by_seat[self._all_rows, self.tables.seats]
        return acting

    def history(self, table: int) -> list[Move]:
        """The moves of the table's game, or of the one that has just ended there."""
        moves, actions = self.tables.spec.moves, self.tables.masks.shape[1]
        logged = self._log[table, : self._notes["logged"][table]].tolist()
        return [moves[code // actions][code % actions] for code in logged]

    def turns(self, where: Array) -> Turns:
        return self.tables.turns(where, self._last_codes if self._log.size else None)

    def log_state(self) -> dict[str, Array]:
        """The moves of the games in play, if they are kept, for `load_log_state`."""
        return {"log": self._log.copy(), "logged": self._notes["logged"].copy()} if self._log.size else {}

    def load_log_state(self, arrays: Mapping[str, Array]) -> None:
        if "log" in arrays:
            self._log, self._notes["logged"] = arrays["log"].copy(), arrays["logged"]
            self._pack([])

    def choose(self, actions: Array, acting: Array | None = None) -> Array:
        """Fill in `actions` at the tables where an agent is `acting`, and return those tables."""
        acting = self.acting() if acting is None else acting
        for index in np.bincount(acting - CALLER)[1:].nonzero()[0].tolist():
            agent = self.agents[index]
            assert agent is not None
            self.ask(agent, actions, acting == index)
        rows: Array = (acting != CALLER).nonzero()[0]
        return rows

    def ask(self, agent: Agent, actions: Array, where: Array) -> None:
        """Fill in its `actions` at the tables `where` is true, whoever has those seats."""
        if isinstance(agent, BatchAgent):
            actions[where] = self._ask_batch(agent, where)
        elif isinstance(agent, TextAgent) and agent.acts_together:
            self._ask_together(agent, actions, where.nonzero()[0].tolist())
        else:
            actions[where] = [self._ask_one(agent, table) for table in where.nonzero()[0].tolist()]
        if not is_built_in(agent):
            self._check_legal(agent, actions, where)

    def step(self, actions: Array, rows: Array) -> Array:
        """Begin a step of the tables with a legal action at each of `rows`. Returns those whose games ended."""
        self.tables.begin_step()
        return self._play_one_round(actions, rows)

    def play(self, actions: Array, rows: Array = NO_ROWS) -> Array | None:
        """Play the caller's `actions` at `rows`, and then the agents' moves, which are written into `actions` too.

        It returns None once no table waits for an agent. Earlier, it returns the tables whose games have ended,
        which may be none: call it again.
        """
        if self._unpacked:
            self._pack(self._unpacked)
        stop = self._run_rounds(actions, rows)
        if stop == Stop.FOR_PYTHON:
            return self._play_one_round(actions, self.choose(actions, self._next_to_ask()))
        return None if stop == Stop.DONE else self._close()

    def _next_to_ask(self) -> Array:
        """Text agents wait until no other agent is to act, so that as many calls as can be run at once."""
        acting = self.acting()
        slow = [index for index, agent in enumerate(self.agents) if isinstance(agent, TextAgent)]
        quick = np.where(np.isin(acting, slow), CALLER, acting) if slow else acting
        return quick if (quick != CALLER).any() else acting

    def _index(self, agent: Agent | None) -> int:
        if agent is None:
            return CALLER
        if isinstance(agent, Pool):
            return self._index_of_pool(agent)
        for index, known in enumerate(self.agents):
            if known is agent:
                return index
        if isinstance(agent, NetworkAgent):
            agent.check_game(self.tables.spec)
        if (not isinstance(agent, BatchAgent) or agent.history) and not self._log.size:
            self._log = np.zeros((len(self.tables), _FIRST_LOG_SIZE), np.int32)  # Its turns have a history.
        self.agents.append(agent)
        return len(self.agents) - 1

    def _index_of_pool(self, pool: Pool) -> int:
        for index, (known, _) in self._pools.items():
            if known is pool:
                return index
        members = np.array([self._index(member) for member in pool.members])
        self._pools[len(self.agents)] = pool, members
        self.agents.append(None)
        return len(self.agents) - 1

    def _draw_members(self, rows: Array) -> None:
        rows = rows[np.isin(self.by_seat[rows], list(self._pools)).any(axis=1)]
        indices = self.by_seat[rows]
        if len(self._rngs) == 1:
            draws = self._rngs[0].random(indices.shape)
        else:
            draws = np.reshape([self._rngs[row].random(indices.shape[1]) for row in rows], indices.shape)
        for index, (pool, members) in self._pools.items():
            own = indices == index
            indices[own] = members[pool.members_at(draws[own])]
        self.by_seat[rows] = indices

    def _play_one_round(self, actions: Array, rows: Array) -> Array:
        self.tables.run(play_rounds, rows, actions, 0, self._seating, self._networks, shared=True)
        return self._close()

    def _run_rounds(self, actions: Array, rows: Array) -> int:
        tables, most = self.tables, self._most_waiting
        if len(self._rngs) > 1:
            most = sys.maxsize  # Only compiled code can go from one table's generator to the next at no cost.
        stop: int = tables.run(play_rounds, rows, actions, most, self._seating, self._networks)
        if stop == Stop.ILLEGAL:
            tables.refuse_illegal(actions, rows)
        return stop

    def _close(self) -> Array:
        if self._log.size and self._notes["logged"].max() == self._log.shape[1]:
            self._log = np.hstack([self._log, np.zeros_like(self._log)])
            self._seating = self.by_seat, self._described, self._notes, self._log, self._ended, self._queue
        rows: Array = self._ended.nonzero()[0]
        if len(rows):
            self._ended.fill(False)
            self.tables.settle(rows)
        return rows

    def _pack(self, networks: Sequence[CheckpointAgent]) -> None:
        """Describe the agents to compiled code. Training only steps, so networks are packed when first played."""
        spec = self.tables.spec
        packed = PackedNetworks([agent.network for agent in networks], spec.layout.size)
        starts = dict(zip(map(id, networks), packed.starts, strict=True))
        self._described = np.array(
            [(self._kind(agent), starts.get(id(agent), 0)) for agent in self.agents], AGENT
        )
        self._unpacked = (
            [] if networks else [agent for agent in self.agents if type(agent) is CheckpointAgent]
        )
        self._seating = self.by_seat, self._described, self._notes, self._log, self._ended, self._queue
        self._networks = packed.workspace(), np.zeros(len(spec.actions), np.float32), sampling_scratch(spec)
        # Larger rounds go faster through BLAS, or shared out among threads.
        shared = 2 * FEWEST_ROWS_PER_THREAD if self.tables.threads > 1 else sys.maxsize
        self._most_waiting = min(packed.few_rows, shared) if networks else shared

    def _kind(self, agent: Agent | None) -> Kind:
        if type(agent) is CheckpointAgent:
            return Kind.GREEDY if agent.greedy else Kind.SAMPLING
        if type(agent) is HeuristicAgent and self.tables.spec.heuristic:
            return Kind.HEURISTIC
        return Kind.RANDOM if type(agent) is RandomAgent else Kind.IN_PYTHON

    def _ask_batch(self, agent: BatchAgent, where: Array) -> Array:
        try:
            if len(self._rngs) == 1 or not agent.built_in:
                return actions_of(agent, self._turns_for(agent, where), self._rngs[0])
            each = zip(where.nonzero()[0], self.turns(where).parts(1), strict=True)
            return np.concatenate([agent.act_batch(turn, self._rngs[table]) for table, turn in each])
        except Exception as error:
            raise AgentError(
                name_of(agent), f"raised {error!r}", self._table_at_fault(agent, where)
            ) from error

    def _turns_for(self, agent: BatchAgent, where: Array) -> Turns:
        is_trusted = agent.built_in or isinstance(agent, FunctionAgent)  # A function gets only the arrays.
        return self.turns(where) if is_trusted else self.turns(where).resampled(agent.history)

    def _table_at_fault(self, agent: BatchAgent, where: Array) -> int:
        """Found by halving, since each call may be slow or cost money."""
        suspects = where.nonzero()[0]
        while len(suspects) > 1:
            first, suspects = np.array_split(suspects, 2)
            try:
                actions_of(
                    agent, self._turns_for(agent, np.isin(self._all_rows, first)), np.random.default_rng(0)
                )
            except Exception:
                suspects = first
        return int(suspects[0])

    def _ask_one(self, agent: Agent, table: int) -> int:
        game, name = self._game(table), name_of(agent)
        turn, seated = game.turn(), self._with_memory.setdefault(table, {})
        if turn.seat not in seated or seated[turn.seat][0] is not agent:
            seated[turn.seat] = agent, fresh_copy(agent)
        before = agent.usage if isinstance(agent, TextAgent) else None
        try:
            action = seated[turn.seat][1].act(turn, self._rngs[table % len(self._rngs)])
        except Exception as error:
            raise AgentError(name, f"raised {error!r}", table) from error
        if before and isinstance(agent, TextAgent):
            self.usage[table, turn.seat] += np.subtract(agent.usage, before)
        try:
            return game.action_number(action)
        except InputError as error:
            raise AgentError(name, f"played {quote(action)}: {error}", table) from None

    def _ask_together(self, agent: TextAgent, actions: Array, tables: list[int]) -> None:
        turns = [self._game(table).turn() for table in tables]
        rngs = [self._rngs[table % len(self._rngs)] for table in tables]
        for table, turn, answer in zip(tables, turns, agent.answer(turns, rngs), strict=True):
            if answer.error:
                raise AgentError(agent.name, f"raised {answer.error!r}", table) from answer.error
            actions[table] = NONE if answer.action is None else answer.action  # A later table has the error.
            self.usage[table, turn.seat] += answer.usage

    def _check_legal(self, agent: Agent, actions: Array, where: Array) -> None:
        illegal = where & ~self.tables.are_legal(actions)
        if illegal.any():
            table = int(illegal.argmax())
            action = int(actions[table])
            exists = 0 <= action < len(self.tables.spec.actions)
            problem = self._game(table).refusal(action) if exists else "there is no such action"
            raise AgentError(name_of(agent), f"played {action}: {problem}", table)

    def _game(self, table: int) -> State:
        return self.tables.game(table, self.history(table))

    def _last_codes(self, rows: Array, length: int) -> Array:
        indices = self._notes["logged"][rows, None] + np.arange(-length, 0)
        return np.where(indices >= 0, self._log[rows[:, None], indices.clip(0)], NONE)


class TableLineUp(LineUp):
    """The line-up of one `State` at a time, which holds the history."""

    tables: OneTable

    def __init__(self, game: State) -> None:
        super().__init__(OneTable(game), [], keeps_history=True)
        self._action = np.zeros(1, np.int64)

    def begin_with(self, game: State, agents: Mapping[int, Agent]) -> None:
        """`agents` are by seat, and the caller plays the others. A saved game goes on with a pool's same members."""
        indices = [self.index_of(agents.get(seat)) for seat in range(self.by_seat.shape[1])]
        self.tables.hold(game)
        self.draw_from(np.random.default_rng([_POOL_STREAM, game.record().get("seed", 0)]))
        self.seat(self._all_rows, np.array(indices))

    def next_action(self) -> int:
        """What the agent to act would play. The caller may then play it on the `State` itself."""
        self.tables.show()
        self.choose(self._action)
        return int(self._action[0])

    def play_on(self, action: int | None = None) -> None:
        """Play the caller's legal action, if any, and then the agents' moves up to its turn or the end."""
        rows = NO_ROWS if action is None else self._all_rows
        self._action[0] = action or 0
        try:
            while self.play(self._action, rows) is not None:
                rows = NO_ROWS
        finally:
            self._game(0)

    def _game(self, table: int) -> State:
        game = super()._game(table)
        self._notes["logged"] = 0
        return game

    def _last_codes(self, rows: Array, length: int) -> Array:
        return last_codes(self.tables.spec, self._game(0).history, length)[None]
