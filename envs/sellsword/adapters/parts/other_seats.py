"""Where a Gymnasium environment's learner sits, and which agents take the other seats."""

from collections.abc import Sequence

import numpy as np

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import Others, load_others
from sellsword.agents.versions import default_opponent
from sellsword.seating.line_up import LineUp
from sellsword.seating.roster import Roster
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, integer


class Seating:
    """Each table has its others, clockwise from the learner, for the games to come. Solo play has none."""

    def __init__(
        self, line_up: LineUp, num_players: int, opponents: Others, teammates: Others, seat: int | None
    ) -> None:
        spec = line_up.tables.spec
        others, misnamed = (teammates, opponents) if spec.cooperative else (opponents, teammates)
        if misnamed is not None:
            raise InputError(f"the other seats of {spec.name} are given as {spec.others}=")
        if others is None and not spec.cooperative:
            others = default_opponent(spec, version=0)  # An id's seeded games never change.
        self.line_up, self.num_players = line_up, num_players
        self.seat = None if seat is None else integer(seat, "seat", 0, num_players - 1)
        loaded = load_others(others, spec, num_players)
        self.is_solo = not loaded
        if self.is_solo and seat is not None:
            raise InputError("a fixed seat needs teammates=. Without them the caller plays every seat")
        self._choices: list[Sequence[BaseAgent | None]] = [loaded or [None] * (num_players - 1)]
        self._choice_at = np.zeros(len(line_up.tables), np.int64)  # By table.
        self.roster = Roster()
        self.players = np.zeros(
            (len(line_up.tables), num_players), np.int64
        )  # By their numbers in the roster.
        self._assign_indices()

    def replace_others(self, others: Others, where: Array) -> None:
        """Seat other agents in the games that begin from now on at the tables `where` is true."""
        spec = self.line_up.tables.spec
        if self.is_solo:
            raise InputError(
                "this environment is for solo play: make it with teammates= to change them later"
            )
        if others is None:
            raise InputError(f"name the new {spec.others}: one agent, or a list with one for each other seat")
        choices = [*self._choices, load_others(others, spec, self.num_players)]
        used, self._choice_at = np.unique(
            np.where(where, len(choices) - 1, self._choice_at), return_inverse=True
        )
        self._choices = [choices[number] for number in used]
        self._assign_indices()

    def draw(self, rng: np.random.Generator) -> tuple[int, np.random.Generator]:
        """Draw the learner's seat for one game, and the others' generator."""
        seat = int(rng.integers(self.num_players)) if self.seat is None else self.seat
        return seat, np.random.default_rng(rng.integers(2**63))  # Not `rng` itself, whose seed is the deal's.

    def take_seats(self, rows: Array, seats: Array) -> None:
        """New games begin at `rows`, with the learners in these `seats`."""
        line_up = self.line_up
        line_up.seat(rows, self._by_learners_seat[self._choice_at[rows], seats])
        self.players[rows] = self._numbers[line_up.by_seat[rows, : self.num_players]]
        if len(line_up.agents) > self._staying > line_up.by_seat.max():  # The replaced agents have finished.
            self._assign_indices()

    def _assign_indices(self) -> None:
        self._staying = self.line_up.keep_only([agent for choice in self._choices for agent in choice])
        self._by_learners_seat = np.array([self.line_up.clockwise([None, *one]) for one in self._choices])
        numbers = iter(self.roster.numbers_of([agent for agent in self.line_up.agents if agent is not None]))
        self._numbers = np.array(
            [0 if agent is None else next(numbers) for agent in (*self.line_up.agents, None)]
        )
