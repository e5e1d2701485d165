"""What a run shows of itself: a progress bar, its win rates and TensorBoard's curves."""

from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat
from torch.utils.tensorboard import SummaryWriter

from sellsword_training.distributed.workers import Workers
from sellsword_training.storage.log import WIN_RATE, Row
from sellsword_training.storage.run_folder import RunFolder


class _Board(TensorBoardOutputFormat):
    def __init__(self, folder: Path, steps: int) -> None:
        """The curves that a killed run drew after its last save are dropped."""
        self.writer, self._is_closed = SummaryWriter(str(folder), purge_step=steps + 1), False


class _Numbers(KVWriter):
    """Keeps the numbers that are dumped, by the algorithm or by a callback, for the next row of the log."""

    def __init__(self) -> None:
        self.row: Row = {}

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        for name, value in key_values.items():
            if (number := _as_number(value)) is not None and "csv" not in key_excluded[name]:
                self.row[name] = number

    def close(self) -> None:
        self.row = {}


class Monitor:
    def __init__(
        self, folder: RunFolder, total_steps: int, steps: int, quiet: bool, workers: Workers
    ) -> None:
        self._total_steps, self._workers = total_steps, workers
        self._numbers = _Numbers()
        board = [_Board(folder.tensorboard, steps)] if workers.is_first else []
        self.logger = Logger(str(folder), [self._numbers, *board])
        console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.completed:,.0f} steps, {task.fields[speed]:,.0f} a second,"),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=console,
            auto_refresh=False,
            transient=True,
            disable=quiet or not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=total_steps, completed=steps, speed=0)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self._bar.stop()
        self.logger.close()

    def say(self, text: str) -> None:
        self._bar.console.print(text, soft_wrap=True)

    def log(self, figures: Mapping[str, float]) -> Row:
        """Log the figures, and return them as a row, with the numbers that the logger has been given since the last."""
        steps, speed = int(figures["steps"]), figures.get("steps_per_second", 0)
        self._average_over_workers()
        for name, value in figures.items():
            self.logger.record(name, value)
        self.logger.dump(steps)
        first = {name: figures[name] for name in ("steps", "seconds", "steps_per_second") if name in figures}
        row, self._numbers.row = first | self._numbers.row, {}
        self._bar.update(self._task, completed=steps, speed=speed, refresh=True)
        rates = [
            f"{rate:.1%} {name.removeprefix(WIN_RATE)}"
            for name, rate in row.items()
            if name.startswith(WIN_RATE)
        ]
        if rates:
            left = max(self._total_steps - steps, 0)
            pace = f", {speed:,.0f} a second, {left / speed / 60:.1f} min left" if speed else ""
            self.say(f"{steps:>13,} steps{pace}: wins {', '.join(rates)}")
        return row

    def _average_over_workers(self) -> None:
        logger = self.logger
        numbers = {name: _as_number(value) for name, value in logger.name_to_value.items()}
        own = {name: number for name, number in numbers.items() if number is not None}
        everyone = self._workers.gather(own)
        for name in dict.fromkeys(name for one in everyone[1:] for name in one):
            values = [one[name] for one in everyone if name in one]
            mean = values[0] if len(set(values)) == 1 else sum(values) / len(values)  # A count stays whole.
            logger.record(name, mean, logger.name_to_excluded.get(name))


def _as_number(value: Any) -> float | None:
    number = value.item() if getattr(value, "ndim", None) == 0 else value
    return number + 0 if isinstance(number, int | float) else None  # True would not be read back as a number.
