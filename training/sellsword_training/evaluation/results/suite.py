"""The result of `score_suite`."""

from collections.abc import Iterator
from typing import Any, Literal

from sellsword_training.evaluation.results.base import Interval, Result, percent, usage_rows
from sellsword_training.evaluation.results.evaluation import Evaluation
from sellsword_training.tabulating.frames import beside
from sellsword_training.tabulating.tables import TextTable


class SuiteScore(Result):
    """Win rates on the tasks of a suite. `to_frame` gives a row for each task that was played."""

    kind: Literal["suite"] = "suite"
    suite: str
    tasks: dict[str, Evaluation]
    skipped: tuple[str, ...]  # Tasks of a game that none of the given agents plays.
    mean_win_rate: float  # If no task is skipped, this is the overall score.
    mean_win_rate_ci: Interval | None = None

    def tables(self) -> list[TextTable]:
        rows = [
            (name, task.agent.name, str(task.rate), f"{task.par:.1%}" if task.par else "")
            for name, task in self.tasks.items()
        ]
        rows += [(name, "", "skipped: no agent for this game", "") for name in self.skipped]
        rows.append((self._label(), "", percent(self.mean_win_rate, self.mean_win_rate_ci), ""))
        scores = TextTable(
            f"{self.suite}, {self.play} play", rows, ("task", "agent", "win rate (95% interval)", "par")
        )
        usage = usage_rows({name: task.usage for name, task in self.tasks.items()})
        return [scores, *([TextTable("The model's calls", usage)] if usage else [])]

    def _label(self) -> str:
        return f"mean of {len(self.tasks)} tasks only" if self.skipped else "overall score"

    def _headline(self) -> str:
        return f"{self.suite}, {self._label()} {percent(self.mean_win_rate, self.mean_win_rate_ci)}"

    def _frame_rows(self) -> Iterator[dict[str, Any]]:
        for name, task in self.tasks.items():
            yield from (beside({"task": name}, row) for row in task._frame_rows())
