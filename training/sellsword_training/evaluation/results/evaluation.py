"""The result of `evaluate`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import Field, SkipValidation

from sellsword.engine.records import Player
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import Model
from sellsword_training.evaluation.results.base import (
    GameResult,
    Interval,
    Rate,
    Usage,
    listing,
    provenance_rows,
    usage_rows,
)
from sellsword_training.tabulating.frames import beside, with_bounds
from sellsword_training.tabulating.tables import TextTable


class PositionRates(Model):
    source: str
    sha256: str
    rates: dict[str, Rate]  # By the name of each position's file.


@dataclass(frozen=True)
class Played:
    """What `game_log` needs to play an evaluation's games again. It is never stored, and never compared."""

    moves: Sequence[str] | None = field(default=None, compare=False)  # By game, a character for each action.
    positions: Sequence[Mapping[str, Any]] = field(default=(), compare=False)
    spec: GameSpec | None = field(default=None, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Played, (self.moves, self.positions)  # Another process finds the game by its name.


class Evaluation(GameResult):
    """One agent's win rate. `to_frame` gives one row, so that several results stack."""

    kind: Literal["eval"] = "eval"
    agent: Player
    others: tuple[Player, ...]  # Clockwise from the agent. Empty when it plays every seat of a team.
    games: int
    deals: int
    win_rate: float  # A win shared by k rivals counts 1/k, and a truncated game 0.
    win_rate_ci: Interval
    par: float | None  # A co-operative game has none, and nor have positions.
    by_seat: tuple[Rate, ...]
    truncated: int
    mean_return: float
    means: dict[str, float]  # Of the numbers in the games' results, over the games that have them.
    counts: dict[str, dict[str, int]]  # Of the words in them.
    games_in_means: dict[str, int] = Field(default_factory=dict)  # How many games have each of those numbers.
    positions: PositionRates | None = None  # If they took the place of deals.
    usage: Usage | None = None  # If the agent makes calls.
    others_usage: Usage | None = None
    rows: SkipValidation[Sequence[dict[str, Any]]] = Field((), exclude=True, repr=False)  # One per game.
    played: Any = Field(Played(), exclude=True, repr=False)

    @property
    def rate(self) -> Rate:
        """The win rate with its interval, which prints as a percentage."""
        return Rate(win_rate=self.win_rate, win_rate_ci=self.win_rate_ci)

    @property
    def line_up(self) -> str:
        """Who else sat at the table, as in `against random`."""
        start = f" from the positions in {self.positions.source}" if self.positions else ""
        relation = "at a table with" if self.positions else "against" if self.par else "beside"
        return f"{relation} {self._others_in_words()}{start}" if self.others else f"as the whole team{start}"

    def tables(self) -> list[TextTable]:
        rows = [
            ("win rate", f"{self.rate}, 95% over {unit_of(self)}s"),
            *([("par", f"{self.par:.1%}")] if self.par else []),
            *((f"in seat {seat}", str(rate)) for seat, rate in enumerate(self.by_seat)),
            ("games", f"{games_in_words(self)}, {self.truncated:,} truncated"),
            *usage_rows({"model": self.usage, "others' models": self.others_usage}),
            *((f"mean {name.replace('_', ' ')}", _mean(self, name)) for name in self.means),
            *(
                (name, listing(f"{word} {n:,}" for word, n in counts.items()))
                for name, counts in self.counts.items()
            ),
            *provenance_rows(self, [self.agent, *self.others]),
        ]
        return [TextTable(f"{self.agent.name} {self.line_up}", rows), *by_position({"win rate": self})]

    def _company(self) -> dict[str, str]:
        """The columns that say with whom it played, and from which positions."""
        positions = {"positions": self.positions.source} if self.positions else {}
        return {"others": self._others_in_words() or "itself", **positions}

    def _others_in_words(self) -> str:
        names = [other.name for other in self.others]
        return listing(names[:1] if len(set(names)) == 1 else names)

    def _headline(self) -> str:
        return f"{self.agent.name} wins {self.rate} {self.line_up}"

    def _frame_rows(self) -> Iterator[dict[str, Any]]:
        figures = {
            "agent": self.agent.name,
            **self._company(),
            **with_bounds("win_rate", self.win_rate, self.win_rate_ci),
            "par": self.par,
            "games": self.games,
            "truncated": self.truncated,
            "mean_return": self.mean_return,
        }
        yield self._with_setting(beside(figures, {f"mean_{name}": mean for name, mean in self.means.items()}))


def unit_of(result: Evaluation) -> str:
    return "position" if result.positions else "deal"


def games_in_words(result: Evaluation) -> str:
    return f"{result.games:,} from {result.deals:,} {unit_of(result)}{'s' * (result.deals > 1)}"


def by_position(results: Mapping[str, Evaluation]) -> list[TextTable]:
    """The win rate from each position, with a column for each result."""
    rates = [result.positions.rates for result in results.values() if result.positions]
    if not rates:
        return []
    rows = [(name, *(str(own[name]) for own in rates)) for name in rates[0]]
    return [TextTable("By position, with 95% intervals over its games", rows, ("position", *results))]


def _mean(result: Evaluation, name: str) -> str:
    """Results before format 3 don't say how many games have the number."""
    games, mean = result.games_in_means.get(name), f"{result.means[name]:.2f}"
    if games is None:
        return f"{mean}, over the games that have one"
    return (
        mean
        if games == result.games
        else f"{mean}, only over the games that have one: {games:,} of {result.games:,}"
    )
