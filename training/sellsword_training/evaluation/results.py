"""What the evaluations return. Each is also a JSON file with a `kind` and a `format`."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SkipValidation

from sellsword.engine.records import Player
from sellsword.support.checks import Model, between, check_format, choice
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
    kind: Literal["tournament"] = "tournament"
    agents: tuple[Player, ...]
    games: int  # For each cell.
    par: float | None
    matrix: tuple[tuple[Rate | None, ...], ...]  # The row's agent in one seat, the column's in all others.
    ratings: tuple[Rating, ...]  # Empty for a co-operative game.
    truncated: int
    differences: tuple[tuple[Difference, ...], ...] = ()  # The row's rating minus the column's.
    usage: tuple[Usage | None, ...] = ()  # By agent, if any makes calls.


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
