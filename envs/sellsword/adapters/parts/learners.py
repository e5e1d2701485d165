"""One learner at each table of a batch, with agents in the other seats. Both vector environments run on this."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sellsword.adapters.parts.other_seats import Seating
from sellsword.adapters.parts.settings import (
    MOST_DEALS,
    OnIllegal,
    agent_has_failed,
    never_asked,
    position_ended,
)
from sellsword.agents.loading import Others
from sellsword.engine.batch import Batch
from sellsword.engine.loops import Cause
from sellsword.engine.state import State
from sellsword.kernel.jit.generators import address_of, next_below
from sellsword.seating.line_up import NO_ROWS
from sellsword.support.arrays import Array, integers
from sellsword.support.checks import InputError


def draw_seats(generator: int, players: int, seats: Array) -> None:
    """What `rng.integers(players, size=len(seats))` draws. That call costs more than dealing the games."""
    for index in range(len(seats)):
        seats[index] = next_below(generator, players)


class Finals:
    """How the learner's last game at each table ended."""

    def __init__(self, batch: Batch, players: Array, keeps_games: bool) -> None:
        self.observations, self.masks = np.zeros_like(batch.observations), np.ones_like(batch.masks)
        self.seats, self.players = np.zeros(len(batch), np.int64), players.copy()
        self.won, self.forfeited = np.zeros(len(batch), np.bool_), np.zeros(len(batch), np.bool_)
        self.games: dict[int, State] | None = {} if keeps_games else None

    def note(self, batch: Batch, rows: Array, seats: Array, players: Array, forfeited: Array) -> None:
        """The batch's last step has ended the games at `rows`, in which the learners had these `seats`."""
        self.observations[rows] = batch.final_observations(seats)
        self.seats[rows], self.forfeited[rows] = seats[rows], forfeited[rows]
        self.players[rows] = players[rows]
        self.won[rows] = batch.final_winners() >> seats[rows] & 1
        if self.games is not None:
            self.games |= {table: batch.final_game(table) for table in rows.tolist()}


class Learners:
    """Between calls, every table waits for its learner. A game that ends is followed at once by the next."""

    def __init__(
        self, batch: Batch, seating: Seating, on_illegal: OnIllegal, limit: int, keeps_games: bool
    ) -> None:
        """A learner's game is cut off after `limit` of its own steps, or with -1 never."""
        self.batch = batch
        self.finals = Finals(batch, seating.players, keeps_games)
        self.is_dealt = False
        self._seating, self._on_illegal, self._limit = seating, on_illegal, limit
        self._line_up = seating.line_up
        self._seats, self._lengths = np.zeros(len(batch), np.int64), np.zeros(len(batch), np.int64)
        self._is_stuck = False
        self._rng = np.random.default_rng(0)
        self._own_rngs: list[np.random.Generator] = []
        self._others_seeds: dict[int, Any] = {}  # Of the game at each table that has a generator.

    def draw_from(self, rng: np.random.Generator) -> None:
        """One generator seats all learners and drives all agents, which is fastest."""
        self._rng, self._own_rngs, self._others_seeds = rng, [], {}
        self._line_up.draw_from(rng)

    def draw_by_table(self, rngs: Mapping[int, np.random.Generator]) -> None:
        """From now on each table has a generator, and uses it as the plain environment does."""
        if not self._own_rngs:
            self._line_up.draw_from(*[self._rng] * len(self.batch))
        self._own_rngs = self._own_rngs or [self._rng] * len(self.batch)
        for table, rng in rngs.items():
            self._own_rngs[table] = rng

    def reset(self, seeds: int | Sequence[int], where: Array, starts: Mapping[int, State]) -> None:
        """Deal as `Batch.reset` does, except at the tables that have a game to start from."""
        self.batch.reset(seeds, where)
        self._lengths[where], self.is_dealt = 0, True
        rows, started = where.nonzero()[0], np.array(list(starts), np.int64)
        seats = self._draw_seats(rows)
        if starts:
            self.batch.start_from(starts)
            if self._seating.seat is None:
                seats = np.where(np.isin(rows, started), self.batch.seats[rows], seats)
        self._seat(rows, seats)
        self._play_to_learners()
        if (self.batch.terminated | self.batch.truncated)[started].any():
            raise position_ended()

    def replace_others(self, others: Others, where: Array, unseen: Array) -> None:
        """Seat other agents from each table's next game on. A game that is still `unseen` begins again."""
        self._seating.replace_others(others, where)
        again = where & unseen
        if self._is_stuck or not again.any():
            return
        rows = again.nonzero()[0]
        self.batch.reset(self.batch.seeds, again)
        for table in self._others_seeds.keys() & rows.tolist():
            self._line_up.draw_at(table, np.random.default_rng(self._others_seeds[table]))
        self._seat(rows, self._seats[rows])
        self._play_to_learners()

    def step(self, actions: ArrayLike, where: Array) -> tuple[Array, Array, Array]:
        """Returns rewards, terminated and truncated. A game that ends before the learner decides is passed over."""
        if not self.is_dealt:
            raise InputError("no games have been dealt: call reset() first")
        if self._is_stuck:
            raise agent_has_failed()
        batch, seats, players = self.batch, self._seats.copy(), self._seating.players.copy()
        chosen = integers(actions, "actions", len(batch))
        playing = where & batch.are_legal(chosen)
        rows, illegal = playing.nonzero()[0], where ^ playing
        if any_illegal := np.count_nonzero(illegal):
            self._refuse_or_warn(chosen, illegal)
        if any_illegal or self._seating.is_solo or batch.threads > 1:
            self._take_seats(self._line_up.step(chosen.astype(np.int64), rows))
            if any_illegal:
                self._end(illegal, Cause.FORFEIT)
            self._play_to_learners()
        else:  # The same, with one call less.
            batch.begin_step()
            self._play_to_learners(chosen.astype(np.int64), rows)

        truncated = self._cut_off(where) if self._limit > 0 else batch.truncated.copy()
        rewards, ended = np.zeros(len(seats)), (batch.terminated | truncated).nonzero()[0]
        if len(ended):
            self.finals.note(batch, ended, seats, players, illegal)
            rewards[ended], self._lengths[ended] = batch.rewards[ended, seats[ended]], 0
        return rewards, batch.terminated.copy(), truncated

    def _cut_off(self, stepped: Array) -> Array:
        """End the games that reach the limit, as Gymnasium's `TimeLimit` does. Returns all truncated tables."""
        batch = self.batch
        self._lengths += stepped
        timed_out, ended = self._lengths == self._limit, batch.terminated | batch.truncated
        cut = timed_out & ~ended
        self.finals.masks[ended], self.finals.masks[cut] = 1, batch.masks[cut]
        if cut.any():
            self._end(cut, Cause.TRUNCATION)
            self._play_to_learners()
        truncated: Array = batch.truncated | timed_out
        return truncated

    def _refuse_or_warn(self, actions: Array, illegal: Array) -> None:
        """An action that does not exist is always refused."""
        exists = (actions >= 0) & (actions < self.batch.masks.shape[1])
        self.batch.refuse_illegal(actions, (illegal & ~(exists & self._on_illegal.forfeits)).nonzero()[0])
        first = int(illegal.argmax())
        self._on_illegal.raise_or_warn(self.batch.game(first).refusal(int(actions[first])))

    def _end(self, where: Array, cause: Cause) -> None:
        rows = where.nonzero()[0]
        self.batch.settle(rows, cause)
        self._take_seats(rows)

    def _play_to_learners(self, actions: Array | None = None, rows: Array = NO_ROWS) -> None:
        """The learners at `rows` first play their `actions`."""
        if self._seating.is_solo:
            self._seats[:] = self.batch.seats
            return
        self._is_stuck = True
        actions = np.zeros(len(self.batch), np.int64) if actions is None else actions
        # Of the first table in each call. A table that is never asked gets there.
        endings: dict[int, int] = {}
        while (ended := self._line_up.play(actions, rows)) is not None:
            rows = NO_ROWS
            if len(ended):
                self._take_seats(ended)
                first = int(ended[0])
                endings[first] = endings.get(first, 0) + 1
                if endings[first] > MOST_DEALS:
                    raise never_asked()
        self._is_stuck = False

    def _take_seats(self, rows: Array) -> None:
        if len(rows):
            self._seat(rows, self._draw_seats(rows))

    def _draw_seats(self, rows: Array) -> Array:
        seating = self._seating
        if self._own_rngs and not seating.is_solo:
            seats = np.array([self._draw_at(table) for table in rows.tolist()], np.int64)
        elif seating.is_solo or seating.seat is not None:
            seats = np.full(len(rows), seating.seat or 0)
        else:
            seats = np.empty(len(rows), np.int64)
            self.batch.spec.compiled(draw_seats)(address_of(self._rng), seating.num_players, seats)
        return seats

    def _draw_at(self, table: int) -> int:
        seat, rng = self._seating.draw(self._own_rngs[table])
        self._line_up.draw_at(table, rng)
        self._others_seeds[table] = rng.bit_generator.seed_seq
        return seat

    def _seat(self, rows: Array, seats: Array) -> None:
        self._seats[rows] = seats
        self._seating.take_seats(rows, seats)
