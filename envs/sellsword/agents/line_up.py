"""Agents in the seats of a batch."""

from collections.abc import Sequence

import numpy as np

from sellsword.agents.protocol import Agent, BatchAgent, fresh_copy, identity_of
from sellsword.engine.batch import Batch
from sellsword.kernel.spec import Move
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote

CALLER = -1  # In a line-up: a seat that the caller plays.


class AgentError(InputError):
    """An agent raised, or chose an illegal action."""

    def __init__(self, agent: str, problem: str, table: int) -> None:
        super().__init__(agent, problem, table)
        self.agent, self.problem, self.table = agent, problem, table

    def __str__(self) -> str:
        return f"agent {self.agent} {self.problem}"


class Seating:
    """Who plays each seat of each table. `line_ups[table, seat]` is a place in `agents`, or `CALLER`.

    Step the batch through `step`, so that agents who act a turn at a time get their history and their memory.
    """

    def __init__(self, batch: Batch, agents: Sequence[Agent]) -> None:
        self.batch = batch
        # One call then serves all the seats of an agent that is given twice.
        self.agents = list({id(agent): agent for agent in agents}.values())
        self.line_ups = np.full((len(batch), batch.spec.max_players), CALLER)
        self._all_tables = np.arange(len(batch))
        self._histories: dict[int, list[Move]] = {}
        self._seated: dict[int, dict[int, Agent]] = {}

    def seat_clockwise(self, where: Array, first_seats: Array, agents: Sequence[Agent | None]) -> None:
        """Seat `agents` from each table's first seat on. None stands for the caller."""
        places = {id(agent): place for place, agent in enumerate(self.agents)}
        line_up = np.array([CALLER if agent is None else places[id(agent)] for agent in agents])
        self.line_ups[where, : len(agents)] = line_up[
            (np.arange(len(agents)) - first_seats[:, None]) % len(agents)
        ]

    def acting(self) -> Array:
        """Who is to act at each table."""
        acting: Array = self.line_ups[self._all_tables, self.batch.seats]
        return acting

    def choose(self, actions: Array, rng: np.random.Generator, where: Array) -> None:
        """Fill in `actions` at the tables, of those `where` is true, at which an agent is to act."""
        acting = np.where(where, self.acting(), CALLER)
        for number in np.flatnonzero(np.bincount(acting - CALLER)[1:]):
            agent, own = self.agents[number], acting == number
            if isinstance(agent, BatchAgent):
                actions[own] = self._ask_batch(agent, own, rng)
            else:
                actions[own] = [self._ask_one(agent, table, rng) for table in np.flatnonzero(own).tolist()]
            if not (isinstance(agent, BatchAgent) and agent.built_in):
                self._check_legal(agent, actions, own)

    def step(self, actions: Array, where: Array) -> None:
        batch = self.batch
        if all(isinstance(agent, BatchAgent) for agent in self.agents):
            batch.step(actions, where)
            return
        seats = batch.seats.tolist()
        batch.step(actions, where)
        for table in np.flatnonzero(where).tolist():
            self._histories.setdefault(table, []).append(batch.spec.moves[seats[table]][actions[table]])
        self.forget(batch.terminated | batch.truncated)

    def forget(self, where: Array) -> None:
        """New games have been dealt at these tables."""
        for table in np.flatnonzero(where).tolist() if self._histories or self._seated else ():
            self._histories.pop(table, None)
            self._seated.pop(table, None)

    def _ask_batch(self, agent: BatchAgent, where: Array, rng: np.random.Generator) -> Array:
        try:
            return agent.act_batch(self.batch.turns(where), rng)
        except Exception as error:
            table = next(
                (table for table in np.flatnonzero(where) if self._fails_at(agent, table)), where.argmax()
            )
            raise AgentError(agent.name, f"raised {error!r}", int(table)) from error

    def _fails_at(self, agent: BatchAgent, table: object) -> bool:
        try:
            agent.act_batch(self.batch.turns(self._all_tables == table), np.random.default_rng(0))
        except Exception:
            return True
        return False

    def _ask_one(self, agent: Agent, table: int, rng: np.random.Generator) -> int:
        turn = self.batch.game(table, self._histories.get(table, ())).turn()
        seated = self._seated.setdefault(table, {})
        name = identity_of(agent)["name"]
        try:
            if turn.seat not in seated:
                seated[turn.seat] = fresh_copy(agent)
            action = seated[turn.seat].act(turn, rng)
        except Exception as error:
            raise AgentError(name, f"raised {error!r}", table) from error
        try:
            return turn.spec.action_number(action)
        except InputError as error:
            raise AgentError(name, f"played {quote(action)}: {error}", table) from None

    def _check_legal(self, agent: Agent, actions: Array, where: Array) -> None:
        illegal = where & ~self.batch.are_legal(actions)
        if illegal.any():
            table = int(illegal.argmax())
            action = int(actions[table])
            exists = 0 <= action < len(self.batch.spec.actions)
            problem = self.batch.game(table).refusal(action) if exists else "there is no such action"
            raise AgentError(identity_of(agent)["name"], f"played {action}: {problem}", table)
