"""A run, as `train` returns it and as `load_runs` opens it again. Neither needs torch, nor imports a user's code."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path

from sellsword.agents.networks.checkpoint import MAX_BYTES
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, read_bytes
from sellsword.support.tensors import read_tensors
from sellsword.support.wording import joined, shortened
from sellsword_training.evaluation.results import Evaluation, read_result
from sellsword_training.extras import needing_extra
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.storage.log import read_log, with_times_apart
from sellsword_training.storage.run_folder import OWN_WEIGHTS, RunFolder
from sellsword_training.storage.sweep_folder import SweepFolder
from sellsword_training.tabulating.frames import DataFrame, pandas

_FIRST_COLUMNS = ("steps", "seconds", "training_seconds", "evaluation_seconds", "steps_per_second")


@dataclass(frozen=True, repr=False)
class Run:
    """A run folder. It names its agent wherever a path does."""

    folder: Path
    recipe: Recipe
    steps: int
    seconds: float
    evaluations: tuple[Evaluation, ...]  # The final ones.

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        steps = f"{self.steps:,}" if self.is_finished else f"{self.steps:,} of {self.recipe.total_steps:,}"
        return f"<Run {shortened(str(self.folder))}: {steps} steps in {self.seconds:.0f} s>"

    @property
    def checkpoint(self) -> Path:
        """The file of its newest agent."""
        return RunFolder(self.folder).agent_file()

    @property
    def is_finished(self) -> bool:
        """Whether it has played its `total_steps`."""
        return self.steps >= self.recipe.total_steps

    @property
    def snapshots(self) -> list[Path]:
        """The files of its earlier agents, oldest first."""
        return RunFolder(self.folder).snapshots()

    @property
    def num_weights(self) -> int:
        """How many numbers its agent's network holds."""
        if self.checkpoint.suffix != ".onnx":
            return sum(one.size for one in read_tensors(self.checkpoint, "checkpoint", MAX_BYTES)[0].values())
        with needing_extra("train", "reading an ONNX file"):
            import onnx
        graph = onnx.load_from_string(read_bytes(self.checkpoint, "ONNX file", MAX_BYTES)).graph
        return sum(math.prod(one.dims) for one in graph.initializer if one.name.startswith(OWN_WEIGHTS))

    @property
    def progress(self) -> DataFrame:
        """Its log, with a row for each update. A figure that an update didn't have is NaN."""
        log = RunFolder(self.folder).log
        frame = pandas().DataFrame(with_times_apart(read_log(log)) if log.is_file() else [])
        others = sorted(frame.columns.difference(_FIRST_COLUMNS))
        return frame.reindex(columns=[*_FIRST_COLUMNS, *others]).astype({"steps": "int64"})


def load_runs(folder: PathLike) -> dict[str, Run]:
    """The runs in a folder, at any depth, by their paths from there. A run's own folder gives that run by its name."""
    root = as_path(folder)
    runs = {}
    for run in folders_of_runs(root):
        identity, results = RunIdentity(run), map(read_result, run.results())
        seconds = identity.log[-1].get("seconds", 0.0) if identity.log else 0.0
        evaluations = tuple(one for one in results if isinstance(one, Evaluation))
        name = run.path.relative_to(root).as_posix() if run.path != root else root.resolve().name
        runs[name] = Run(run.path, identity.recipe(), identity.steps, seconds, evaluations)
    return runs


def folders_of_runs(root: Path) -> list[RunFolder]:
    """A sweep's come in its own order."""
    begun = (run for run in RunFolder.under(root) if run.state.is_file() or run.log.is_file())
    if not (found := [run for run in begun if run.holds_a_run()]):
        raise InputError(f"{root} is no run folder, and holds none")
    if not (sweep := SweepFolder(root)).holds_a_sweep():
        return found
    order, paths = [root / name for name in sweep.listed().runs], {run.path: run for run in found}
    if waiting := [path.name for path in order if path not in paths]:
        warnings.warn(f"the sweep in {root} has not begun {joined(waiting)}", stacklevel=3)
    return [paths[path] for path in dict.fromkeys([*order, *paths]) if path in paths]
