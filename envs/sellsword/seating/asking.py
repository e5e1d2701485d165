"""Asking agents for their moves from Python, and checking what they answer."""

from collections.abc import Sequence

import numpy as np

from sellsword.agents.adapted import FunctionAgent
from sellsword.agents.base import Answer, BaseAgent, BatchAgent, Once, Usage, actions_of, every_time, name_of
from sellsword.agents.pool import PoolAgent
from sellsword.engine.turns import Turns
from sellsword.kernel.table import NONE
from sellsword.seating.move_log import MoveLog
from sellsword.seating.receipts import Receipts
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, quote


class AgentError(InputError):
    """An agent raised, or chose an illegal action."""

    def __init__(self, agent: str, problem: str, table: int) -> None:
        super().__init__(agent, problem, table)
        self.agent, self.problem, self.table = agent, problem, table

    def __str__(self) -> str:
        return f"agent {self.agent} {self.problem}"


class Asker:
    """It holds what lasts for a game: each seat's copy of an agent with a memory, and a pool's member."""

    def __init__(self, log: MoveLog) -> None:
        self._log, self._tables = log, log.tables
        self._shape = len(log.tables), log.tables.spec.max_players
        self.rngs: list[np.random.Generator] = []  # One for all tables, or one for each.
        self.usage = np.zeros((*self._shape, len(Usage._fields)), np.int64)  # By table and seat, so far.
        self.receipts: Receipts | None = None
        self.members: dict[str, Array] = {}  # By table and seat, of each pool that is asked and not seated.
        # By table: seat, agent and copy.
        self._copies: dict[int, list[tuple[int, BaseAgent, BaseAgent]]] = {}

    def forget(self, rows: Array) -> None:
        """New games begin at `rows`."""
        for table in rows.tolist() if self._copies else ():
            self._copies.pop(table, None)
        for members in self.members.values():
            members[rows] = NONE

    def ask(self, agent: BaseAgent, actions: Array, where: Array) -> None:
        """Fill in its `actions` at the tables `where` is true, whoever has those seats."""
        if isinstance(agent, BatchAgent):
            actions[where] = self._ask_batch(agent, where)
        elif isinstance(agent, PoolAgent):
            self._ask_members(agent, actions, where.nonzero()[0].tolist())
        elif agent.acts_together:
            self._ask_at(agent, actions, where.nonzero()[0].tolist())
        else:
            for table in where.nonzero()[0].tolist():
                self._ask_at(self._seated(agent, table), actions, [table])
        if not agent.built_in:
            self._check_legal(agent, actions, where)
            if self.receipts and not (agent.makes_calls or agent.has_memory()):
                # It may choose otherwise when asked again, and the replies that followed would be wasted.
                for table in where.nonzero()[0].tolist():
                    actions[table] = self._once(table)(actions[table].item)()

    def _once(self, table: int) -> Once:
        if self.receipts is None:
            return every_time
        return self.receipts.at(table, [move.action for move in self._log.moves(table)])

    def _ask_batch(self, agent: BatchAgent, where: Array) -> Array:
        try:
            if len(self.rngs) == 1 or not agent.built_in:
                return actions_of(agent, self._turns_for(agent, where), self.rngs[0])
            each = zip(where.nonzero()[0], self._log.turns(where).parts(1), strict=True)
            return np.concatenate([agent.act_batch(turn, self.rngs[table]) for table, turn in each])
        except Exception as error:
            raise AgentError(
                name_of(agent), f"raised {error!r}", self._table_at_fault(agent, where)
            ) from error

    def _turns_for(self, agent: BatchAgent, where: Array) -> Turns:
        is_trusted = agent.built_in or isinstance(agent, FunctionAgent)  # A function gets only the arrays.
        return self._log.turns(where) if is_trusted else self._log.turns(where).resampled(agent.history)

    def _table_at_fault(self, agent: BatchAgent, where: Array) -> int:
        """It is found by halving, since each call may be slow."""
        suspects = where.nonzero()[0]
        while len(suspects) > 1:
            first, suspects = np.array_split(suspects, 2)
            try:
                turns = self._turns_for(agent, np.isin(np.arange(len(where)), first))
                actions_of(agent, turns, np.random.default_rng(0))
            except Exception:
                suspects = first
        return int(suspects[0])

    def _ask_members(self, pool: PoolAgent, actions: Array, tables: list[int]) -> None:
        members = self.members.setdefault(pool.identity().digest, np.full(self._shape, NONE))
        for table in tables:
            seat = table, self._tables.seats[table]
            if members[seat] == NONE:
                members[seat] = pool.members_at(self.rngs[table % len(self.rngs)].random(1))[0]
            self._ask_at(self._seated(pool.members[members[seat]], table), actions, [table])

    def _seated(self, agent: BaseAgent, table: int) -> BaseAgent:
        if not agent.has_memory():
            return agent
        copies, seat = self._copies.setdefault(table, []), int(self._tables.seats[table])
        for own_seat, original, own in copies:
            if (own_seat, original) == (seat, agent):
                return own
        copies.append((seat, agent, agent.for_new_game()))
        return copies[-1][2]

    def _ask_at(self, agent: BaseAgent, actions: Array, tables: Sequence[int]) -> None:
        games = [self._log.game(table) for table in tables]
        turns, rngs = [game.turn() for game in games], [self.rngs[table % len(self.rngs)] for table in tables]
        try:
            answers = agent.answer(turns, rngs, [*map(self._once, tables)])
        except Exception as error:
            answers = [Answer(error=error)]
        errors = {table: one.error for table, one in zip(tables, answers, strict=False) if one.error}
        for table, cause in errors.items():
            self._note_failure(agent, table, cause)
        if errors:
            table = min(errors)
            raise AgentError(agent.name, f"raised {errors[table]!r}", table) from errors[table]
        for table, game, answer in zip(tables, games, answers, strict=True):
            if agent.makes_calls:
                self.usage[table, game.current_seat] += answer.usage
            try:
                actions[table] = game.action_number(answer.action)
            except InputError as error:
                self._note_failure(agent, table, error)
                raise AgentError(agent.name, f"played {quote(answer.action)}: {error}", table) from None

    def _check_legal(self, agent: BaseAgent, actions: Array, where: Array) -> None:
        illegal = where & ~self._tables.are_legal(actions)
        if illegal.any():
            table = int(illegal.argmax())
            action = int(actions[table])
            exists = 0 <= action < len(self._tables.spec.actions)
            problem = self._log.game(table).refusal(action) if exists else "there is no such action"
            error = AgentError(name_of(agent), f"played {action}: {problem}", table)
            self._note_failure(agent, table, error)
            raise error

    def _note_failure(self, agent: BaseAgent, table: int, error: Exception) -> None:
        if self.receipts and agent.makes_calls:
            self.receipts.failed(table, error)
