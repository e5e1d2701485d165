"""What a run shows of itself: a progress bar, its win rates and TensorBoard's curves."""

from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from torch.utils.tensorboard import SummaryWriter

from sellsword_training.run_folder import TENSORBOARD, WIN_RATE


class Monitor:
    def __init__(self, folder: Path, total_steps: int, steps: int, quiet: bool) -> None:
        self._total_steps = total_steps
        self._board = SummaryWriter(str(folder / TENSORBOARD), purge_step=steps + 1)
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
        self._board.close()

    def say(self, text: str) -> None:
        self._bar.console.print(text, soft_wrap=True)

    def log(self, row: Mapping[str, float]) -> None:
        steps, speed = int(row["steps"]), row["steps_per_second"]
        for name, value in row.items():
            self._board.add_scalar(name, value, steps)
        self._bar.update(self._task, completed=steps, speed=speed, refresh=True)
        rates = [
            f"{rate:.1%} {name.removeprefix(WIN_RATE)}"
            for name, rate in row.items()
            if name.startswith(WIN_RATE)
        ]
        if rates:
            minutes = max(self._total_steps - steps, 0) / speed / 60
            self.say(
                f"{steps:>13,} steps, {speed:,.0f} a second, {minutes:.1f} min left: wins {', '.join(rates)}"
            )
