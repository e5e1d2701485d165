"""The result of `compare`."""

from collections.abc import Iterator
from typing import Any, Literal

from sellsword_training.evaluation.results.base import (
    Difference,
    GameResult,
    points,
    provenance_rows,
    usage_rows,
)
from sellsword_training.evaluation.results.evaluation import Evaluation, by_position, games_in_words, unit_of
from sellsword_training.tabulating.frames import with_bounds
from sellsword_training.tabulating.tables import TextTable


class Comparison(Difference, GameResult):
    """Two agents on the same deals, and the win rate of `a` minus that of `b`. `to_frame` gives one row."""

    kind: Literal["compare"] = "compare"
    a: Evaluation
    b: Evaluation
    games_to_settle: int | None  # For each agent, if the difference is as measured. None if that is 0.

    def tables(self) -> list[TextTable]:
        a, b = self.a, self.b
        rows = [
            ("A", f"{a.rate} {a.agent.name}"),
            ("B", f"{b.rate} {b.agent.name}"),
            ("A minus B", f"{points(self.difference, self.difference_ci)}, 95% over paired {unit_of(a)}s"),
            ("verdict", _verdict(self)),
            *([("par", f"{a.par:.1%}")] if a.par else []),
            ("games", f"{games_in_words(a)} for each agent, {a.truncated + b.truncated:,} truncated in all"),
            *usage_rows({"A's model": a.usage, "B's model": b.usage}),
            *provenance_rows(self, [a.agent, b.agent, *a.others]),
        ]
        title = f"{a.agent.name} compared with {b.agent.name}, each {a.line_up}"
        return [TextTable(title, rows), *by_position({"A": a, "B": b})]

    def _headline(self) -> str:
        return (
            f"{self.a.agent.name} minus {self.b.agent.name} is {points(self.difference, self.difference_ci)}"
        )

    def _frame_rows(self) -> Iterator[dict[str, Any]]:
        yield self._with_setting(
            {
                "a": self.a.agent.name,
                "b": self.b.agent.name,
                **self.a._company(),
                **with_bounds("difference", self.difference, self.difference_ci),
                "is_settled": self.is_settled,
                **with_bounds("a_win_rate", self.a.win_rate, self.a.win_rate_ci),
                **with_bounds("b_win_rate", self.b.win_rate, self.b.win_rate_ci),
                "games": self.a.games,
            }
        )


def _verdict(result: Comparison) -> str:
    if result.is_settled:
        return f"{'A' if result.difference > 0 else 'B'} is better"
    if result.games_to_settle is None:
        return "not settled: they won equally often"
    games = int(float(f"{result.games_to_settle:.2g}"))
    if result.a.positions:  # More games of the same positions would not narrow the interval.
        needed = f"{games * result.a.deals // result.a.games:,} positions"
    else:
        needed = f"{games:,} games for each agent"
    return f"not settled: a difference of this size needs about {needed}"
