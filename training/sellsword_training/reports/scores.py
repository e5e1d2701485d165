"""Win rates by run and task, for rliable: an array for each algorithm, or one CSV of all runs."""

import re
import struct
import zipfile
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sellsword.agents.identity import told_apart
from sellsword.engine.records import Player
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, check_replaceable, whole_file, write_csv
from sellsword_training.evaluation.results import Evaluation, Result, SuiteScore
from sellsword_training.evaluation.suite import load_suite, suite_names
from sellsword_training.reports.tables import line_up, setting

# A name, and what tells apart two things that have it.
Named = tuple[str, Hashable]

_ZIP_MARK = struct.pack("<2sH9s", b"Sw", 9, b"Sellsword")  # An extra field, which readers of a zip skip.
_SEED_IN_A_SWEEP = re.compile(r"[/\\+]seed=\d+(?=$|[/\\])|(?<=[/\\+])seed=\d+\+")


@dataclass
class RunScores:
    name: str
    experiment: Named | None = None  # Of a run folder.
    agents: dict[str, Player] = field(default_factory=dict)  # By game.
    win_rates: dict[Named, float] = field(default_factory=dict)  # By task.

    @property
    def algorithm(self) -> Named:
        """Seeds of one experiment share it, as do the agents of a sweep over seeds."""
        if self.experiment:
            return self.experiment
        names = {agent: _SEED_IN_A_SWEEP.sub("", agent.name) for _, agent in sorted(self.agents.items())}
        key = tuple(agent if name == agent.name else agent.greedy for agent, name in names.items())
        return ", ".join(dict.fromkeys(names.values())), key

    def lacks(self, result: Evaluation) -> bool:
        """Whether `result` is this row's agent in a new task. One name, such as `ppo-v0`, may span games."""
        is_same = self.agents.get(_game_of(result), result.agent) == result.agent
        names = {agent.name for agent in self.agents.values()}
        return is_same and names == {result.agent.name} and _task_of(result) not in self.win_rates

    def add(self, task: Named, result: Evaluation) -> None:
        self.agents[_game_of(result)], self.win_rates[task] = result.agent, result.win_rate


@dataclass(frozen=True)
class ScoreMatrix:
    """A row for each run, and a column for each task. rliable needs every cell, so a gap is refused."""

    runs: Sequence[RunScores]

    def __post_init__(self) -> None:
        if not self.runs:
            raise InputError("a score matrix needs finished runs, or results of eval or suite")
        for task, label in self.tasks.items():
            for run in self.runs:
                if task not in run.win_rates:
                    raise InputError(
                        f"the score matrix would have a gap: {run.name} has no result for {label}"
                    )

    @property
    def tasks(self) -> dict[Named, str]:
        tasks = dict.fromkeys(task for run in self.runs for task in run.win_rates)
        return dict(zip(tasks, told_apart(tasks), strict=True))

    def write(self, path: PathLike) -> None:
        (self._write_arrays if Path(path).suffix.lower() == ".npz" else self._write_csv)(path)

    def _write_csv(self, path: PathLike) -> None:
        tasks, names = self.tasks, told_apart((run.name, id(run)) for run in self.runs)
        rows = [
            {"run": name, **{label: run.win_rates[task] for task, label in tasks.items()}}
            for name, run in zip(names, self.runs, strict=True)
        ]
        write_csv(path, lambda: rows)

    def _write_arrays(self, path: PathLike) -> None:
        tasks, arrays = self.tasks, dict[str, list[list[float]]]()
        for algorithm, run in zip(told_apart(run.algorithm for run in self.runs), self.runs, strict=True):
            arrays.setdefault(algorithm, []).append([run.win_rates[task] for task in tasks])
        # np.savez takes the names as keywords, and an agent may be called `file`.
        with whole_file(path) as file, zipfile.ZipFile(file, "w") as archive:
            for algorithm, rows in arrays.items():
                entry = zipfile.ZipInfo(f"{algorithm}.npy")
                entry.extra = _ZIP_MARK
                with archive.open(entry, "w") as member:
                    np.save(member, rows)


def check_scores_file(path: PathLike) -> None:
    suite_tasks = "|".join(re.escape(task) for name in suite_names() for task in load_suite(name).tasks)
    header = rf'run,("?\w+-v\d+ \(|({suite_tasks})\b)'.encode()
    check_replaceable(path, "a score matrix", header + b"|PK.*" + re.escape(_ZIP_MARK))


def score_matrix(results: Mapping[str, Sequence[Result]], experiments: Mapping[str, Hashable]) -> ScoreMatrix:
    """`results` are by source. `experiments` has the sources that are run folders: seeds of one share a key."""
    runs: list[RunScores] = []
    of_agents: list[RunScores] = []
    first_runs: dict[Hashable, str] = {}
    for source, own in results.items():
        run = RunScores(source)
        if (experiment := experiments.get(source)) is not None:
            run.experiment = _SEED_IN_A_SWEEP.sub("", first_runs.setdefault(experiment, source)), experiment
        for result in own:
            if isinstance(result, SuiteScore):
                for name, task in result.tasks.items():
                    run.add((name, _task_of(task)), task)
            elif isinstance(result, Evaluation) and run.experiment:
                run.add(_task_of(result), result)
            elif isinstance(result, Evaluation):
                row = next((row for row in of_agents if row.lacks(result)), run)
                if row is run:
                    is_taken = any(other.name == result.agent.name for other in of_agents)
                    run.name = source if is_taken else result.agent.name
                    of_agents.append(run)
                row.add(_task_of(result), result)
        if run.win_rates:
            runs.append(run)
    return ScoreMatrix(runs)


def _game_of(result: Evaluation) -> str:
    return f"{result.game}-v{result.version}"


def _task_of(result: Evaluation) -> Named:
    """`setting` has the game's version, and `others` each checkpoint's hash."""
    return f"{setting(result)} {line_up(result)}", (
        result.others,
        result.positions and result.positions.sha256,
    )
