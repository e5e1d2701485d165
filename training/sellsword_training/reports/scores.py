"""Win rates by run and task, for rliable: an array for each algorithm, or one CSV of all runs."""

import re
import struct
import zipfile
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sellsword.agents.identity import one_name_each, told_apart
from sellsword.agents.names import parse
from sellsword.agents.players import key_of
from sellsword.engine.records import Player
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, check_replaceable, whole_file, write_csv
from sellsword.support.hashing import digest_of
from sellsword.support.wording import as_utf8
from sellsword_training.evaluation.results import Evaluation, SuiteScore
from sellsword_training.evaluation.suite import load_suite, suite_names
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.storage.run_folder import RunFolder
from sellsword_training.studies.experiments import check_seeds_differ, final_scores, without_seed
from sellsword_training.studies.sources import Sources
from sellsword_training.studies.tasks import Task, in_common_columns
from sellsword_training.tabulating.tables import Tabulated

_ZIP_MARK = struct.pack("<2sH9s", b"Sw", 9, b"Sellsword")  # An extra field, which readers of a zip skip.


class Row(NamedTuple):
    name: str
    results: dict[Task, Evaluation]
    experiment: str | None = None  # A run folder's.
    label: str | None = None

    def agents(self) -> dict[str, Player]:
        """By game."""
        return {result.game_id: result.agent for result in self.results.values()}

    def algorithm(self) -> tuple[str, Hashable]:
        """Its name, and what its rows have in common."""
        if self.label:
            return self.label, self.label
        if self.experiment:
            return without_seed(self.name), self.experiment
        agents = [agent for _, agent in sorted(self.agents().items())]
        names = dict.fromkeys(without_seed(agent.name) for agent in agents)
        return ", ".join(names), tuple(map(_algorithm_of, agents))

    def lacks(self, result: Evaluation) -> bool:
        """Whether `result` is this row's agent in a new task. One name, such as `ppo-v0`, may span games."""
        if own := self.agents().get(result.game_id):
            return key_of(own) == key_of(result.agent) and Task.of(result) not in self.results
        return any(agent.name == result.agent.name for agent in self.agents().values())


class ScoreMatrix:
    """A row for each run, and a column for each task. rliable needs every cell, so a gap is refused."""

    def __init__(self, sources: Sources) -> None:
        self._rows = [*_rows_of_runs(sources.runs), *_rows_of_files(sources.results, sources.labels)]
        if not self._rows:
            raise InputError("a score matrix needs finished runs, or results of eval or suite")
        by_task = in_common_columns([row.results for row in self._rows])
        tasks = list(dict.fromkeys(task for own in by_task for task in own))
        self._labels = told_apart((task.label, task) for task in tasks)
        for row, own in zip(self._rows, by_task, strict=True):
            if gaps := [label for task, label in zip(tasks, self._labels, strict=True) if task not in own]:
                raise InputError(f"the score matrix would have a gap: {row.name} has no result for {gaps[0]}")
        self._win_rates = [[own[task].win_rate for task in tasks] for own in by_task]

    def write(self, path: PathLike) -> None:
        (self._write_arrays if Path(path).suffix.lower() == ".npz" else self._write_csv)(path)

    def _write_csv(self, path: PathLike) -> None:
        names = told_apart((row.name, number) for number, row in enumerate(self._rows))
        rows = [
            {"run": name, **dict(zip(self._labels, rates, strict=True))}
            for name, rates in zip(names, self._win_rates, strict=True)
        ]
        write_csv(path, lambda: rows)

    def _write_arrays(self, path: PathLike) -> None:
        arrays = defaultdict(list)
        for name, rates in zip(one_name_each(map(Row.algorithm, self._rows)), self._win_rates, strict=True):
            arrays[name].append(rates)
        # np.savez takes the names as keywords, and an agent may be called `file`.
        with whole_file(path) as file, zipfile.ZipFile(file, "w") as archive:
            for name, rows in arrays.items():
                entry = zipfile.ZipInfo(f"{as_utf8(name)}.npy")
                entry.extra = _ZIP_MARK
                with archive.open(entry, "w") as member:
                    np.save(member, rows)


def check_scores_file(path: PathLike) -> None:
    suite_tasks = "|".join(re.escape(task) for name in suite_names() for task in load_suite(name).tasks)
    header = rf'run,("?\w+-v\d+ \(|({suite_tasks})\b)'.encode()
    check_replaceable(path, "a score matrix", header + b"|PK.*" + re.escape(_ZIP_MARK))


def _rows_of_runs(runs: Mapping[RunIdentity, str | None]) -> Iterator[Row]:
    scored = {run: own for run in runs if (own := final_scores(run))}
    check_seeds_differ({run: runs[run] for run in scored})
    for run, own in scored.items():
        yield Row(str(run.folder), own, run.experiment, runs[run])


def _rows_of_files(files: Mapping[str, Tabulated], labels: Mapping[str, str]) -> list[Row]:
    """A suite's result is a row. An agent's evaluations share one, until a task is measured again."""
    rows, of_agents = list[Row](), list[Row]()
    for file, result, tasks in _without_repeats(files):
        label = labels.get(file)
        if not isinstance(result, Evaluation):
            rows.append(Row(file, tasks, label=label))
        elif row := next((row for row in of_agents if row.label == label and row.lacks(result)), None):
            row.results.update(tasks)
        else:
            is_taken = any(row.name == result.agent.name for row in of_agents)
            of_agents.append(Row(file if is_taken or label else result.agent.name, tasks, label=label))
            rows.append(of_agents[-1])
    return rows


def _without_repeats(
    files: Mapping[str, Tabulated],
) -> Iterator[tuple[str, Tabulated, dict[Task, Evaluation]]]:
    """The results that have scores. The same games count once, wherever their checkpoints lay."""
    earlier: dict[Hashable, tuple[str, str]] = {}
    for file, result in files.items():
        suite = result.tasks if isinstance(result, SuiteScore) else {}
        own = {"": result} if isinstance(result, Evaluation) else suite
        tasks = {Task.of(one, name): one for name, one in own.items()}
        deals = tuple((task, key_of(one.agent), one.seed) for task, one in tasks.items())
        games = digest_of([(one.games, one.win_rate, one.means) for one in own.values()])
        first, its_games = earlier.setdefault(deals, (file, games))
        if its_games != games:
            raise InputError(
                f"{first} and {file} are of one agent on the same deals, and differ: leave one out, "
                "or if they are of two variants of your agent, give each a name"
            )
        if tasks and first == file:
            yield file, result, tasks


def _algorithm_of(agent: Player) -> Hashable:
    """The agents of a sweep over seeds share it. Their runs are asked, if they are still there."""
    if not agent.sha256 or (name := without_seed(agent.name)) == agent.name:
        return key_of(agent)
    folders = [RunFolder(file.parent) for part in parse(agent.name).parts() if (file := part.file())]
    runs = [RunIdentity(one) for one in folders if one.log.is_file() and one.agent_sha256() == agent.sha256]
    return name, agent.greedy, *((run.experiment, run.steps) for run in runs)
