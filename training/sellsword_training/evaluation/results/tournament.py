"""The result of `tournament`."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from pydantic import Field

from sellsword.engine.records import Player
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, Model
from sellsword_training.evaluation.results.base import (
    Difference,
    GameResult,
    Interval,
    Rate,
    Usage,
    points,
    provenance_rows,
    usage_rows,
)
from sellsword_training.tabulating.frames import with_bounds
from sellsword_training.tabulating.tables import TextTable


class Rating(Model):
    rating: float
    rating_ci: Interval


class Tournament(GameResult):
    """A payoff table. In a cell, the row's agent has one seat and the column's all the others.

    `to_frame` gives a row for each cell that was played.
    """

    kind: Literal["tournament"] = "tournament"
    agents: tuple[Player, ...]
    against: tuple[Player, ...] = ()  # The columns, if they are not the `agents`.
    games: int  # For each cell.
    par: float | None
    matrix: tuple[tuple[Rate | None, ...], ...]
    ratings: tuple[Rating, ...]  # Empty for a co-operative game, and with `against`.
    truncated: int
    differences: tuple[tuple[Difference, ...], ...] = ()  # The row's rating minus the column's.
    usage: tuple[Usage | None, ...] = ()  # Of `agents` and then `against`, if any makes calls.
    # These four are for a square table of rivals at two seats.
    nash: dict[str, float] | None = None
    nash_ci: dict[str, Interval] | None = None
    cyclic_share: float | None = None
    cyclic_share_ci: Interval | None = None
    # These two are for a square table of two or more teammates.
    cross_play_gap: float | None = None
    cross_play_gap_ci: Interval | None = None
    packed_scores: str = Field("", repr=False)

    @property
    def columns(self) -> tuple[Player, ...]:
        """The agents of the matrix's columns."""
        return self.against or self.agents

    @property
    def win_rates(self) -> Array:
        """The matrix as an array. A rival among its own copies is not played, and has par."""
        return np.array([[self.par if one is None else one.win_rate for one in row] for row in self.matrix])

    @property
    def scores(self) -> Array:
        """The row's mean score by row, column and deal. It is NaN where the matrix has no cell."""
        if not self.packed_scores:
            raise InputError("this result is from an earlier release, which kept no scores by deal")
        values = np.frombuffer(zlib.decompress(base64.b64decode(self.packed_scores)), "<f8")
        return values.reshape(len(self.agents), len(self.columns), -1)

    def tables(self) -> list[TextTable]:
        names = [f"{number}. {agent.name}" for number, agent in enumerate(self.agents, start=1)]
        columns = [agent.name for agent in self.against]
        matrix = TextTable(
            f"Win rate of the row's agent {'against' if self.par else 'beside'} the column's in all other seats, "
            "with its 95% interval",
            [[name, *map(_cell, rates)] for name, rates in zip(names, self.matrix, strict=True)],
            ["", *(columns or map(str, range(1, len(names) + 1)))],
            [[rate.win_rate if rate else None for rate in rates] for rates in self.matrix],
        )
        rated = list(zip(self.ratings, names, self.agents, strict=False))
        anchor = next((agent.name for one, _, agent in rated if one.rating_ci == (0, 0)), "the first")
        ratings = TextTable(
            f"Ratings on the Elo scale, with {anchor} at 0",
            [
                (name, f"{one.rating:.0f}", "{:.0f} to {:.0f}".format(*one.rating_ci))
                for one, name, _ in sorted(rated, key=lambda row: -row[0].rating)
            ],
            ("agent", "rating", "95% interval"),
        )
        differences = TextTable(
            "The row's rating minus the column's, with a star where the 95% interval leaves out 0",
            [
                [name, *("" if column == row else _lead(lead) for column, lead in enumerate(leads))]
                for row, (name, leads) in enumerate(zip(names, self.differences, strict=False))
            ],
            matrix.columns,
        )
        nash = TextTable(
            "The Nash mixture, which no agent in it beats",
            [
                (name, f"{weight:.0%}", "{:.0%} to {:.0%}".format(*(self.nash_ci or {})[name]))
                for name, weight in (self.nash or {}).items()
            ],
            ("agent", "weight", "95% interval"),
        )
        facts = [("par", f"{self.par:.1%}")] if self.par else []
        if self.cyclic_share is not None and self.cyclic_share_ci:
            share = "{:.2f} ({:.2f} to {:.2f})".format(self.cyclic_share, *self.cyclic_share_ci)
            facts.append(("cyclic share", f"{share}, 95% over deals"))
        if self.cross_play_gap is not None and self.cross_play_gap_ci:
            gap = points(self.cross_play_gap, self.cross_play_gap_ci)
            facts.append(("cross-play gap", f"{gap}, self-play minus cross-play, 95% over deals"))
        facts += [
            ("games", f"{self.games:,} for each cell, {self.truncated:,} truncated in all"),
            *usage_rows(dict(zip([*names, *columns], self.usage, strict=False))),
            *provenance_rows(self, [*self.agents, *self.against]),
        ]
        return [
            matrix,
            *(table for table in (ratings, differences, nash) if table.rows),
            TextTable("Tournament", facts),
        ]

    def _headline(self) -> str:
        return f"{len(self.agents)} by {len(self.columns)} agents in {self.game_id}"

    def _frame_rows(self) -> Iterator[dict[str, Any]]:
        for agent, cells in zip(self.agents, self.matrix, strict=True):
            for other, cell in zip(self.columns, cells, strict=True):
                if cell:
                    rate = with_bounds("win_rate", cell.win_rate, cell.win_rate_ci)
                    yield self._with_setting(
                        {"agent": agent.name, "others": other.name, **rate, "games": self.games}
                    )


def packed(scores: Array) -> str:
    """Scores take few values, so they are small once compressed."""
    return base64.b64encode(zlib.compress(scores.astype("<f8").tobytes())).decode()


def _lead(lead: Difference) -> str:
    low, high = map(round, lead.difference_ci)
    return f"{round(lead.difference):+}{'*' * lead.is_settled}\n{low:+} to {high:+}"


def _cell(rate: Rate | None) -> str:
    return "" if rate is None else "{:.1%}\n{:.1%} to {:.1%}".format(rate.win_rate, *rate.win_rate_ci)
