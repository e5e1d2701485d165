"""One learner at each table of a batch, with agents in the other seats. Both vector environments run on this."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sellsword.adapters.company import MOST_DEALS, Company, agent_has_failed, never_asked
from sellsword.adapters.referee import OnIllegal
from sellsword.agents.line_up import CALLER, Seating
from sellsword.agents.names import Others
from sellsword.engine.batch import Batch
from sellsword.engine.registry import find_game
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array, integers
from sellsword.support.checks import InputError


class Outcome(NamedTuple):
    """Of one step, by table. The last two are the learner's, in the games that ended."""

    rewards: Array
    terminated: Array
    truncated: Array
    forfeited: Array
    final_observations: Array
    final_seats: Array

    @property
    def ended(self) -> Array:
        ended: Array = self.terminated | self.truncated
        return ended


class LearnerSeats:
    """Between calls, every table waits for the learner. A game that ends is followed at once by the next."""

    def __init__(
        self,
        game: str | GameSpec,
        num_tables: int,
        opponents: Others = None,
        teammates: Others = None,
        seat: int | None = None,
        on_illegal: str = "forfeit",
        threads: int = 1,
        **options: Any,
    ) -> None:
        spec = find_game(game)
        self._num_players = spec.parse_options(options).num_players
        self._company = Company(spec, self._num_players, opponents, teammates, seat)
        self._on_illegal = OnIllegal(on_illegal)
        self.batch = Batch(spec, num_tables, 0, threads, **options)
        self._seating = Seating(self.batch, self._company.agents)
        self._seats = np.zeros(len(self.batch), np.int64)
        self._rng: np.random.Generator | None = None

    def reset(self, seeds: Any, rng: np.random.Generator) -> None:
        """`seeds` is what `Batch.reset` takes. `rng` seats the learner, and drives the agents."""
        self.batch.reset(seeds)
        self._rng = rng
        everywhere = np.ones(len(self.batch), np.bool_)
        self._seating.forget(everywhere)
        self._take_seats(everywhere, rng)
        self._play_to_learner(self._blank_outcome(), ~everywhere, rng)

    def step(self, actions: ArrayLike, where: Array) -> Outcome:
        if self._rng is None:
            raise InputError("no games have been dealt: call reset() first")
        if (self._seating.acting() != CALLER).any():
            raise agent_has_failed()
        batch, outcome = self.batch, self._blank_outcome()
        chosen = integers(actions, "actions", len(batch))
        illegal = self._illegal(chosen, where) if self._on_illegal.forfeits else outcome.forfeited
        # With on_illegal="raise", the batch refuses here, before anything has changed.
        self._seating.step(chosen, where & ~illegal)
        self._close_games(outcome, where, self._rng)
        if illegal.any():
            first = int(illegal.argmax())
            self._on_illegal.warn_once(batch.game(first).refusal(int(chosen[first])))
            self._seats[illegal] = batch.seats[illegal]
            batch.forfeit(illegal)
            self._seating.forget(illegal)
            self._close_games(outcome, illegal, self._rng)
            outcome.forfeited[:] = illegal
        self._play_to_learner(outcome, where, self._rng)
        return outcome

    def _illegal(self, actions: Array, where: Array) -> Array:
        """An action that does not exist is left for the batch to refuse."""
        exists = (actions >= 0) & (actions < self.batch.masks.shape[1])
        illegal: Array = where & exists & ~self.batch.are_legal(actions)
        return illegal

    def _play_to_learner(self, outcome: Outcome, stepped: Array, rng: np.random.Generator) -> None:
        actions = np.zeros(len(self.batch), np.int64)
        deals = np.zeros(len(self.batch), np.int64)
        while (waiting := self._seating.acting() != CALLER).any():
            self._seating.choose(actions, rng, waiting)
            self._seating.step(actions, waiting)
            deals += self._close_games(outcome, stepped, rng)
            if deals.max() > MOST_DEALS:
                raise never_asked()
        if self._company.is_solo:
            self._seats[:] = self.batch.seats

    def _close_games(self, outcome: Outcome, stepped: Array, rng: np.random.Generator) -> Array:
        """Note the games that the batch just ended. One in which the learner never acted is passed over."""
        batch = self.batch
        over: Array = batch.terminated | batch.truncated
        if over.any():
            counts = over & stepped & ~outcome.ended
            outcome.final_observations[counts] = batch.final_observations(self._seats)[counts[over]]
            outcome.final_seats[counts] = self._seats[counts]
            outcome.rewards[counts] = batch.rewards[counts, self._seats[counts]]
            outcome.terminated[counts], outcome.truncated[counts] = (
                batch.terminated[counts],
                batch.truncated[counts],
            )
            self._take_seats(over, rng)
        return over

    def _take_seats(self, where: Array, rng: np.random.Generator) -> None:
        company, seats = self._company, self._num_players
        if not company.is_solo:
            self._seats[where] = (
                rng.integers(seats, size=where.sum()) if company.seat is None else company.seat
            )
            self._seating.seat_clockwise(where, self._seats[where], [None, *company.agents])

    def _blank_outcome(self) -> Outcome:
        tables = len(self.batch)
        terminated, truncated, forfeited = np.zeros((3, tables), np.bool_)
        # Only the rows of ended games are ever written or read.
        finals = np.empty_like(self.batch.observations)
        return Outcome(np.zeros(tables), terminated, truncated, forfeited, finals, np.zeros(tables, np.int64))
