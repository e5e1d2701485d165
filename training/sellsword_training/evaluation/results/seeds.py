"""The result of `compare_runs`."""

from collections.abc import Iterator
from typing import Any, Literal

from sellsword.support.checks import Model
from sellsword.support.wording import counted
from sellsword_training.evaluation.results.base import Interval, Result, percent, points
from sellsword_training.tabulating.frames import DataFrame, pandas, with_bounds
from sellsword_training.tabulating.tables import TextTable


class SeedScore(Model):
    """An experiment's mean win rate in one task."""

    experiment: str
    task: str
    win_rates: dict[int, float]  # By seed.
    win_rate: float
    win_rate_ci: Interval | None  # One seed has none.


class SeedDifference(Model):
    """The mean win rate of `a` minus that of `b`."""

    task: str
    a: str
    b: str
    difference: float
    difference_ci: Interval | None
    seeds_to_settle: int | None  # For each experiment, if the difference and the spread are as measured.

    @property
    def is_settled(self) -> bool:
        """Whether there is an interval, and it leaves out 0."""
        return self.difference_ci is not None and not self.difference_ci[0] <= 0 <= self.difference_ci[1]

    @property
    def verdict(self) -> str:
        if self.is_settled:
            return f"{self.a if self.difference > 0 else self.b} is better"
        if self.difference_ci is None:
            return "too few seeds to tell: each needs at least two"
        needs = f": this difference needs about {self.seeds_to_settle:,} each" if self.seeds_to_settle else ""
        return f"too few seeds to tell{needs}"


class RunComparison(Result):
    """Experiments over their training seeds. `to_frame` gives a row for each experiment and task."""

    kind: Literal["compare runs"] = "compare runs"
    scores: tuple[SeedScore, ...]
    pairs: tuple[SeedDifference, ...]
    notes: tuple[str, ...] = ()

    @property
    def differences(self) -> DataFrame:
        """A row for each pair of experiments and task."""
        names = "a", "b", "task", "difference", "difference_low", "difference_high", "is_settled", "verdict"
        rows = (
            (
                one.a,
                one.b,
                one.task,
                *with_bounds("", one.difference, one.difference_ci).values(),
                one.is_settled,
                one.verdict,
            )
            for one in self.pairs
        )
        return pandas().DataFrame(rows, columns=names)

    def tables(self) -> list[TextTable]:
        tables = []
        for task in dict.fromkeys(one.task for one in self.scores):
            means = [
                (one.experiment, str(len(one.win_rates)), percent(one.win_rate, one.win_rate_ci))
                for one in self.scores
                if one.task == task
            ]
            leads = [
                (f"{one.a} minus {one.b}", points(one.difference, one.difference_ci), one.verdict)
                for one in self.pairs
                if one.task == task
            ]
            tables.append(TextTable(task, means, ("experiment", "seeds", "win rate (95% over seeds)")))
            tables += [TextTable("Differences, 95% over seeds", leads)] if leads else []
        return tables + ([TextTable("Notes", [(note,) for note in self.notes])] if self.notes else [])

    def _headline(self) -> str:
        experiments, tasks = ({getattr(one, name) for one in self.scores} for name in ("experiment", "task"))
        return f"{counted(len(experiments), 'experiment')} in {counted(len(tasks), 'task')}"

    def _frame_rows(self) -> Iterator[dict[str, Any]]:
        for one in self.scores:
            rate = with_bounds("win_rate", one.win_rate, one.win_rate_ci)
            yield {"experiment": one.experiment, "task": one.task, "seeds": len(one.win_rates), **rate}
