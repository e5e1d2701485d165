"""Agents in their seats. The environments, evaluation, training and play all seat them this way."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sellsword.agents.base import BaseAgent, BatchAgent
from sellsword.agents.networks.agent import CheckpointAgent, sampling_scratch
from sellsword.agents.networks.packing import PackedNetworks
from sellsword.agents.pool import PoolAgent
from sellsword.agents.scripted import HeuristicAgent, RandomAgent
from sellsword.engine.state import State
from sellsword.engine.tables import OneTable, Tables
from sellsword.engine.threads import FEWEST_ROWS_PER_THREAD
from sellsword.kernel.jit.generators import address_of
from sellsword.seating.asking import Asker
from sellsword.seating.move_log import MoveLog, StateLog
from sellsword.seating.rounds import AGENT, WAITING, Kind, Stop, play_rounds
from sellsword.seating.rounds import CALLER as CALLER
from sellsword.support.arrays import Array

_POOL_STREAM = 0x9001
NO_ROWS = np.zeros(0, np.int64)


class LineUp:
    """Who plays each seat of each table: `by_seat[table, seat]` is an index in `agents`, or `CALLER`.

    Move only through `step` and `play`. They write an observation only where someone will read it. Once a
    table's game has ended, all its seats are the caller's until `seat` gives it the line-up of its next game.
    A pool has an index, which is empty in `agents`: `seat` draws one of its members instead.
    """

    _log_kind = MoveLog

    def __init__(self, tables: Tables, agents: Sequence[BaseAgent], keeps_history: bool = False) -> None:
        self.tables = tables
        self.agents: list[BaseAgent | None] = []
        self.by_seat = np.full((len(tables), tables.spec.max_players), CALLER)
        self.log = self._log_kind(tables)
        self.asker = Asker(self.log)
        if keeps_history:
            self.log.keep()
        self._ended = np.zeros(len(tables), np.bool_)  # Since the last call.
        self._queue = np.zeros(len(tables), WAITING)
        self._all_rows = np.arange(len(tables))
        self._pools: dict[int, tuple[PoolAgent, Array]] = {}  # By index, each with its members' indices.
        self.keep_only(agents)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.draw_from(*self.asker.rngs)  # A copy's generators lie elsewhere.

    def index_of(self, agent: BaseAgent | None) -> int:
        """An agent's index in `agents`. It has only one, so one call serves all its seats. None is the caller."""
        known, index = len(self.agents), self._index(agent)
        if len(self.agents) > known:
            self._pack()
        return index

    def keep_only(self, agents: Sequence[BaseAgent | None]) -> int:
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
        self._pack()
        return taken

    def draw_from(self, *rngs: np.random.Generator) -> None:
        """The agents' random numbers: one PCG64 generator for all tables, or one for each."""
        self.asker.rngs = list(rngs)
        self.log.notes["generator"] = [*map(address_of, rngs)] or 0

    def draw_at(self, table: int, rng: np.random.Generator) -> None:
        """Replace a table's own generator."""
        self.asker.rngs[table], self.log.notes["generator"][table] = rng, address_of(rng)

    def seat(self, rows: Array, by_seat: Array | int) -> None:
        """New games begin at `rows`, each with a row of `by_seat`. A pool needs `draw_from` to come first."""
        self.by_seat[rows] = by_seat
        if self._pools:
            self._draw_members(rows)
        if self.log.codes.size:
            self.log.notes["logged"][rows] = 0
        self.asker.forget(rows)

    def clockwise(self, agents: Sequence[BaseAgent | None]) -> Array:
        """For each seat, the row of `by_seat` that has `agents` clockwise from that seat on."""
        indices, seats = [self.index_of(agent) for agent in agents], len(agents)
        absent = [CALLER] * (self.by_seat.shape[1] - seats)
        return np.array([[*np.roll(indices, first), *absent] for first in range(seats)])

    def acting(self) -> Array:
        """Who is to act at each table."""
        acting: Array = self.by_seat[self._all_rows, self.tables.seats]
        return acting

    def state(self) -> dict[str, Array]:
        """What the games in play need beside `by_seat`: their moves, and the members of pools that were asked."""
        return self.log.state() | {f"members.{pool}": one.copy() for pool, one in self.asker.members.items()}

    def load_state(self, arrays: Mapping[str, Array]) -> None:
        self.log.load_state(arrays)
        saved = (name for name in arrays if name.startswith("members."))
        self.asker.members = {name.removeprefix("members."): arrays[name].copy() for name in saved}
        self._pack()

    def choose(self, actions: Array, acting: Array | None = None) -> Array:
        """Fill in `actions` at the tables where an agent is `acting`, and return those tables."""
        acting = self.acting() if acting is None else acting
        for index in np.bincount(acting - CALLER)[1:].nonzero()[0].tolist():
            agent = self.agents[index]
            assert agent is not None
            self.asker.ask(agent, actions, acting == index)
        rows: Array = (acting != CALLER).nonzero()[0]
        return rows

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
        """Agents that make calls wait until no other agent is to act, so that as many calls as can be run at once."""
        acting = self.acting()
        slow = [index for index, agent in enumerate(self.agents) if agent and agent.makes_calls]
        quick = np.where(np.isin(acting, slow), CALLER, acting) if slow else acting
        return quick if (quick != CALLER).any() else acting

    def _index(self, agent: BaseAgent | None) -> int:
        if agent is None:
            return CALLER
        if isinstance(agent, PoolAgent):
            return self._index_of_pool(agent)
        for index, known in enumerate(self.agents):
            if known == agent:
                return index
        agent.for_game(self.tables.spec, greedy=False)  # It refuses another game than its own.
        if not isinstance(agent, BatchAgent) or agent.history:
            self.log.keep()
        self.agents.append(agent)
        return len(self.agents) - 1

    def _index_of_pool(self, pool: PoolAgent) -> int:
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
        if len(self.asker.rngs) == 1:
            draws = self.asker.rngs[0].random(indices.shape)
        else:
            draws = np.reshape([self.asker.rngs[row].random(indices.shape[1]) for row in rows], indices.shape)
        for index, (pool, members) in self._pools.items():
            own = indices == index
            indices[own] = members[pool.members_at(draws[own])]
        self.by_seat[rows] = indices

    def _play_one_round(self, actions: Array, rows: Array) -> Array:
        self.tables.run(play_rounds, rows, actions, 0, self._seating, self._networks, shared=True)
        return self._close()

    def _run_rounds(self, actions: Array, rows: Array) -> int:
        tables, most = self.tables, self._most_waiting
        if len(self.asker.rngs) > 1:
            most = sys.maxsize  # Only compiled code can go from one table's generator to the next at no cost.
        stop: int = tables.run(play_rounds, rows, actions, most, self._seating, self._networks)
        if stop == Stop.ILLEGAL:
            tables.refuse_illegal(actions, rows)
        return stop

    def _close(self) -> Array:
        if self.log.grow_if_full():
            self._gather()
        rows: Array = self._ended.nonzero()[0]
        if len(rows):
            self._ended.fill(False)
            self.tables.settle(rows)
        return rows

    def _pack(self, networks: Sequence[CheckpointAgent] = ()) -> None:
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
        self._gather()
        self._networks = packed.workspace(), np.zeros(len(spec.actions), np.float32), sampling_scratch(spec)
        # Larger rounds go faster through BLAS, or shared out among threads.
        shared = 2 * FEWEST_ROWS_PER_THREAD if self.tables.threads > 1 else sys.maxsize
        self._most_waiting = min(packed.few_rows, shared) if networks else shared

    def _gather(self) -> None:
        log = self.log
        self._seating = self.by_seat, self._described, log.notes, log.codes, self._ended, self._queue

    def _kind(self, agent: BaseAgent | None) -> Kind:
        if type(agent) is CheckpointAgent:
            return Kind.GREEDY if agent.greedy else Kind.SAMPLING
        if type(agent) is HeuristicAgent and self.tables.spec.heuristic:
            return Kind.HEURISTIC
        return Kind.RANDOM if type(agent) is RandomAgent else Kind.IN_PYTHON


class TableLineUp(LineUp):
    """The line-up of one `State` at a time, which holds the history."""

    tables: OneTable
    _log_kind = StateLog

    def __init__(self, game: State) -> None:
        super().__init__(OneTable(game), [], keeps_history=True)
        self._action = np.zeros(1, np.int64)

    def begin_with(self, game: State, agents: Mapping[int, BaseAgent]) -> None:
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
            self.log.game(0)
