"""Runs in groups, each of which is the seeds of one experiment."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from sellsword.agents.identity import told_apart
from sellsword.support.checks import InputError, quote
from sellsword.support.wording import counted
from sellsword_training.evaluation.results import Evaluation, read_result
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.studies.tasks import Task, tasks_of

_SEED_IN_A_SWEEP = re.compile(r"[/\\+]seed=\d+(?=$|[/\\])|(?<=[/\\+])seed=\d+\+")


class Experiment(NamedTuple):
    name: str
    runs: list[RunIdentity]
    is_labelled: bool

    def in_words(self) -> str:
        runs = ", ".join(map(str, self.runs))
        return f"{self.name} ({counted(len(self.runs), 'seed')}): {runs}" if self.is_labelled else runs


def experiments_of(runs: Mapping[RunIdentity, str | None]) -> list[Experiment]:
    """The runs under each label, or without one of each experiment. Unfinished runs are kept apart."""
    check_seeds_differ({run: label for run, label in runs.items() if label})
    seeds = Counter((run.experiment, run.is_finished, run.seed) for run in runs)
    groups: dict[Hashable, list[RunIdentity]] = defaultdict(list)
    for run, label in runs.items():
        # Of two runs with one seed, nothing says which belongs with the other seeds.
        has_twin = not label and seeds[run.experiment, run.is_finished, run.seed] > 1
        groups[run if has_twin else (label or run.experiment, run.is_finished)].append(run)
    paths = [Path(without_seed(str(own[0].folder.path.resolve()))) for own in groups.values()]
    root = os.path.commonpath([path.parent for path in paths]) if paths else ""
    names = (
        (runs[own[0]] or path.relative_to(root).as_posix()) + " (unfinished)" * (not own[0].is_finished)
        for own, path in zip(groups.values(), paths, strict=True)
    )
    named = zip(told_apart(zip(names, groups, strict=True)), groups.values(), strict=True)
    return [Experiment(name, own, runs[own[0]] is not None) for name, own in named]


def check_seeds_differ(runs: Mapping[RunIdentity, str | None]) -> None:
    first: dict[Hashable, RunIdentity] = {}
    for run, label in runs.items():
        if (twin := first.setdefault((label or run.experiment, run.table, run.seed), run)) is not run:
            problem = (
                f"are both under {quote(label)} with seed {run.seed}, so they are not two seeds of it: "
                "give each experiment a label of its own"
                if label
                else "have one recipe and one seed, so they are not two seeds of an algorithm, and nothing tells "
                "them apart as two algorithms: leave one out"
            )
            raise InputError(f"{twin.folder} and {run.folder} {problem}")


def without_scores(runs: Iterable[RunIdentity]) -> Iterator[str]:
    """A sentence for each run that has no `final_scores`."""
    for run in runs:
        if not final_scores(run):
            yield f"{run} is left out: it {'has no final evaluation' if run.is_finished else 'is unfinished'}"


def final_scores(run: RunIdentity) -> dict[Task, Evaluation]:
    """An unfinished run has none."""
    results = map(read_result, run.folder.results() if run.is_finished else ())
    return dict(tasks_of(run, [one for one in results if isinstance(one, Evaluation)]))


def without_seed(name: str) -> str:
    """The path of a run in a sweep, without the part that says its seed."""
    return _SEED_IN_A_SWEEP.sub("", name)
