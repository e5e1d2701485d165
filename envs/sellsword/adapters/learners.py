"""One learner at each table of a batch, with agents in the other seats. Both vector environments run on this."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sellsword.adapters.settings import (
    MOST_DEALS,
    OnIllegal,
    Seating,
    agent_has_failed,
    never_asked,
    position_ended,
)
from sellsword.agents.line_up import LineUp
from sellsword.engine.batch import Batch
from sellsword.engine.state import State
from sellsword.support.arrays import Array, integers
from sellsword.support.checks import InputError


class Outcome:
    """Of one step, by table."""

    def __init__(self, tables: int) -> None:
        self.rewards = np.zeros(tables)
        self.terminated, self.truncated = np.zeros(tables, np.bool_), np.zeros(tables, np.bool_)


class Finals:
    """By table, how the learner's last game ended."""

    def __init__(self, batch: Batch, keeps_games: bool) -> None:
        self.observations, self.masks = np.zeros_like(batch.observations), np.ones_like(batch.masks)
        self.seats = np.zeros(len(batch), np.int64)
        self.won, self.forfeited = np.zeros(len(batch), np.bool_), np.zeros(len(batch), np.bool_)
        self.games: dict[int, State] | None = {} if keeps_games else None

    def note(self, batch: Batch, ended: Array, counts: Array, seats: Array) -> None:
        """Of the games that the batch has just `ended`, those that `counts` picks."""
        rows = ended[counts]
        self.observations[rows], self.masks[rows] = batch.final_observations(seats)[counts], 1
        self.seats[rows], self.forfeited[rows] = seats[rows], False
        self.won[rows] = batch.final_winners()[counts] >> seats[rows] & 1
        if self.games is not None:
            self.games |= {table: batch.final_game(table) for table in rows.tolist()}


class Learners:
    """Between calls, every table waits for its learner. A game that ends is followed at once by the next."""

    def __init__(
        self, batch: Batch, seating: Seating, on_illegal: OnIllegal, limit: int | None, keeps_games: bool
    ) -> None:
        """A learner's game is cut off after `limit` of its own steps."""
        self.batch = batch
        self.finals = Finals(batch, keeps_games)
        self.is_dealt = False
        self._seating, self._on_illegal, self._limit = seating, on_illegal, limit
        self._line_up = LineUp(batch, seating.others)
        self._by_learners_seat = self._line_up.clockwise(seating.clockwise)
        self._seats, self._lengths = np.zeros(len(batch), np.int64), np.zeros(len(batch), np.int64)
        self._is_stuck = False
        self._rng = np.random.default_rng(0)
        self._own_rngs: list[np.random.Generator] = []

    def draw_from(self, rng: np.random.Generator) -> None:
        """One generator seats all learners and drives all agents, which is fastest."""
        self._rng, self._own_rngs = rng, []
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
        self._take_seats(where.nonzero()[0])
        self._lengths[where], self.is_dealt = 0, True
        started = np.array(list(starts), np.int64)
        if starts:
            self.batch.start_from(starts)
            if self._seating.seat is None:
                self._seat(started, self.batch.seats[started])
        if self._play_to_learners(Outcome(len(self.batch)), np.zeros_like(where))[started].any():
            raise position_ended()

    def step(self, actions: ArrayLike, where: Array) -> Outcome:
        if not self.is_dealt:
            raise InputError("no games have been dealt: call reset() first")
        if self._is_stuck:
            raise agent_has_failed()
        batch, outcome = self.batch, Outcome(len(self.batch))
        chosen = integers(actions, "actions", len(batch))
        illegal = where & ~batch.are_legal(chosen)
        if any_illegal := illegal.any():
            self._refuse_or_warn(chosen, illegal)
        unfinished = where.copy()
        ended = self._line_up.step(chosen.astype(np.int64), (where ^ illegal).nonzero()[0])
        self._close_games(ended, outcome, unfinished)
        if any_illegal:
            batch.forfeit(illegal)
            self._close_games(illegal.nonzero()[0], outcome, unfinished)
            self.finals.forfeited[illegal] = True
        self._play_to_learners(outcome, unfinished)
        if self._limit:
            self._cut_off(where, outcome, unfinished, self._limit)
        return outcome

    def _refuse_or_warn(self, actions: Array, illegal: Array) -> None:
        """An action that does not exist is always refused."""
        exists = (actions >= 0) & (actions < self.batch.masks.shape[1])
        self.batch.refuse_illegal(actions, (illegal & ~(exists & self._on_illegal.forfeits)).nonzero()[0])
        first = int(illegal.argmax())
        self._on_illegal.raise_or_warn(self.batch.game(first).refusal(int(actions[first])))

    def _cut_off(self, stepped: Array, outcome: Outcome, unfinished: Array, limit: int) -> None:
        """As Gymnasium's `TimeLimit` does."""
        self._lengths += stepped
        at_limit = self._lengths >= limit
        if (cut := at_limit & unfinished).any():
            masks = self.batch.masks[cut]
            self.batch.truncate(cut)
            self._close_games(cut.nonzero()[0], outcome, unfinished)
            self._play_to_learners(outcome, unfinished)
            self.finals.masks[cut] = masks
        outcome.truncated |= at_limit
        self._lengths[stepped & ~unfinished] = 0

    def _play_to_learners(self, outcome: Outcome, unfinished: Array) -> Array:
        """Returns how many games ended at each table on the way."""
        actions, endings = np.zeros((2, len(self.batch)), np.int64)
        if self._seating.is_solo:
            self._seats[:] = self.batch.seats
            return endings
        self._is_stuck = True
        while (ended := self._line_up.play(actions)) is not None:
            if len(ended):
                self._close_games(ended, outcome, unfinished)
                endings[ended] += 1
                if endings[ended].max() > MOST_DEALS:
                    raise never_asked()
        self._is_stuck = False
        return endings

    def _close_games(self, ended: Array, outcome: Outcome, unfinished: Array) -> None:
        """Note the games that the batch has just ended. One in which the learner never acted is passed over."""
        if not len(ended):
            return
        batch, counts = self.batch, unfinished[ended]
        rows = ended[counts]
        self.finals.note(batch, ended, counts, self._seats)
        outcome.rewards[rows] = batch.rewards[rows, self._seats[rows]]
        outcome.terminated[rows], outcome.truncated[rows] = batch.terminated[rows], batch.truncated[rows]
        unfinished[rows] = False
        self._take_seats(ended)

    def _take_seats(self, rows: Array) -> None:
        seating = self._seating
        seats = np.full(len(rows), seating.seat or 0)
        if self._own_rngs and not seating.is_solo:
            for place, table in enumerate(rows.tolist()):
                seats[place], rng = seating.draw(self._own_rngs[table])
                self._line_up.draw_at(table, rng)
        elif seating.seat is None and not seating.is_solo:
            seats = self._rng.integers(seating.num_players, size=len(rows))
        self._seat(rows, seats)

    def _seat(self, rows: Array, seats: Array) -> None:
        self._seats[rows] = seats
        self._line_up.seat(rows, self._by_learners_seat[seats])
