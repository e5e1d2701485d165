"""What the evaluations return. Each is also a JSON file with a `kind` and a `format`."""

import base64
import zlib
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, SkipValidation

from sellsword.engine.records import Player
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError, Model, between, check_format, choice
from sellsword.support.files import PathLike, read_json

FORMAT = 3  # The fields that were added since format 1 have defaults, so older results read as they are.

Interval = tuple[float, float]


class Rate(Model):
    win_rate: float
    win_rate_ci: Interval


class Result(Model):
    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    sellsword: str
    play: Literal["sampled", "greedy"]


class GameResult(Result):
    game: str
    version: int
    options: dict[str, Any]
    seed: int


class PositionRates(Model):
    source: str
    sha256: str
    rates: dict[str, Rate]  # By the name of each position's file.


class Usage(Model):
    """What the agents that are paid by the call took, over all the games."""

    calls: int  # Retries included.
    retries: int
    failures: int

    @classmethod
    def of(cls, counts: Iterable[int]) -> Self:
        return cls(**dict(zip(cls.model_fields, counts, strict=True)))


class Evaluation(GameResult):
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


class Difference(Model):
    difference: float
    difference_ci: Interval

    @property
    def is_settled(self) -> bool:
        """Whether the interval leaves out 0."""
        return not self.difference_ci[0] <= 0 <= self.difference_ci[1]


class Comparison(Difference, GameResult):
    """The difference is the win rate of `a` minus that of `b`."""

    kind: Literal["compare"] = "compare"
    a: Evaluation
    b: Evaluation
    games_to_settle: int | None  # For each agent, if the difference is as measured. None if that is 0.


class Rating(Model):
    rating: float
    rating_ci: Interval


class Tournament(GameResult):
    """A payoff table. In a cell, the row's agent has one seat and the column's all the others."""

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


def packed(scores: Array) -> str:
    """Scores take few values, so they are small once compressed."""
    return base64.b64encode(zlib.compress(scores.astype("<f8").tobytes())).decode()


class Exploitation(GameResult):
    kind: Literal["exploit"] = "exploit"
    target: Player
    start: Player | None = None  # Whose weights a warm response began with.
    steps: int
    seconds: float
    par: float  # In a co-operative game, the target's own win rate at every seat.
    gain: float
    gain_ci: Interval
    best_response: Evaluation


class SuiteScore(Result):
    kind: Literal["suite"] = "suite"
    suite: str
    tasks: dict[str, Evaluation]
    skipped: tuple[str, ...]  # Tasks of a game that none of the given agents plays.
    mean_win_rate: float  # If no task is skipped, this is the overall score.
    mean_win_rate_ci: Interval | None = None


KINDS: dict[str, type[Result]] = {
    "eval": Evaluation,
    "compare": Comparison,
    "tournament": Tournament,
    "exploit": Exploitation,
    "suite": SuiteScore,
}


def read_result(path: PathLike) -> Result:
    data = read_json(path, "result")
    check_format(data, f"result {path}", FORMAT)
    kind = choice(data.get("kind") if isinstance(data, dict) else None, f"kind of result in {path}:", KINDS)
    return KINDS[kind].parse(data, f"result {path}")
