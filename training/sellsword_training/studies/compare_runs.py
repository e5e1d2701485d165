"""`compare_runs`: experiments' win rates with intervals over their training seeds."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

import sellsword
from sellsword.agents.identity import told_apart
from sellsword.support.arrays import Array
from sellsword.support.checks import InputError
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.evaluation.results.base import Interval, Rate
from sellsword_training.evaluation.results.seeds import RunComparison, SeedDifference, SeedScore
from sellsword_training.evaluation.statistics import interval_of_mean
from sellsword_training.recipes.experiment import RunIdentity
from sellsword_training.studies.experiments import (
    check_seeds_differ,
    experiments_of,
    final_scores,
    without_scores,
)
from sellsword_training.studies.seed_statistics import (
    margin_of_difference,
    margin_over_seeds,
    seeds_to_settle,
)
from sellsword_training.studies.sources import SourcesLike, read_sources
from sellsword_training.studies.tasks import Task, in_common_columns


def compare_runs(runs: SourcesLike) -> RunComparison:
    """Each experiment's final win rates, with intervals over its seeds, and the differences between experiments.

    `runs` is a folder of runs, or runs or folders in a list, or what `sweep` and `load_runs` return. Runs that differ
    only in their seed are then one experiment. A dict of any of those by label makes each label one experiment.
    """
    sources = read_sources(runs)
    if sources.results:
        raise InputError(
            f"compare_runs takes runs and folders of them, and {next(iter(sources.results))} is a result"
        )
    scored = {run: own for run in sources.runs if (own := final_scores(run))}
    notes = list(without_scores(sources.runs))
    if not scored:
        raise InputError("none of the runs has finished with a final evaluation")
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return compared({run: sources.runs[run] for run in scored}, scored, notes)


def compared(
    labels: Mapping[RunIdentity, str | None],
    scored: Mapping[RunIdentity, Mapping[Task, Evaluation]],
    notes: Sequence[str] = (),
) -> RunComparison:
    check_seeds_differ(labels)
    results = dict(zip(scored, in_common_columns([*scored.values()]), strict=True))
    by_task: dict[Task, dict[str, dict[int, Rate]]] = defaultdict(lambda: defaultdict(dict))
    for experiment in (experiments := experiments_of(labels)):
        for run in experiment.runs:
            for task, result in results[run].items():
                by_task[task][experiment.name][run.seed] = result.rate
    scores, pairs = [], []
    for label, own in zip(told_apart((task.label, task) for task in by_task), by_task.values(), strict=True):
        scores += [score_over_seeds(name, label, rates) for name, rates in own.items()]
        pairs += [
            difference_over_seeds(label, a, b, [*own[a].values()], [*own[b].values()])
            for a, b in combinations(own, 2)
        ]
    mixed = [
        one.name
        for one in experiments
        if len({run.experiment for run in one.runs}) > len({run.table for run in one.runs})
    ]
    return RunComparison(
        sellsword=sellsword.__version__,
        play="sampled",
        scores=tuple(scores),
        pairs=tuple(pairs),
        notes=(*notes, *(f"the runs of {name} differ in more than their seeds" for name in mixed)),
    )


def score_over_seeds(experiment: str, task: str, by_seed: Mapping[int, Rate]) -> SeedScore:
    rates = _win_rates(runs := [*by_seed.values()])
    bounds = (
        _around(rates.mean(), np.maximum(margin_over_seeds(rates), _luck(runs)), 0) if len(runs) > 1 else None
    )
    by_number = dict(zip(by_seed, rates.tolist(), strict=True))
    return SeedScore(
        experiment=experiment, task=task, win_rates=by_number, win_rate=rates.mean(), win_rate_ci=bounds
    )


def difference_over_seeds(
    task: str, a: str, b: str, of_a: Sequence[Rate], of_b: Sequence[Rate]
) -> SeedDifference:
    rates = _win_rates(of_a), _win_rates(of_b)
    difference, bounds, seeds = rates[0].mean() - rates[1].mean(), None, None
    if min(map(len, rates)) > 1:
        margins = np.maximum(margin_of_difference(*rates), np.hypot(_luck(of_a), _luck(of_b)[::-1]))
        bounds = _around(difference, margins, -1)
        seeds = seeds_to_settle(*rates) if bounds[0] <= 0 <= bounds[1] else None
    return SeedDifference(
        task=task, a=a, b=b, difference=difference, difference_ci=bounds, seeds_to_settle=seeds
    )


def _win_rates(runs: Sequence[Rate]) -> Array:
    return np.array([run.win_rate for run in runs])


def _luck(runs: Sequence[Rate]) -> Array:
    """The margins below and above that the games alone give. Seeds that agree by chance must not narrow those."""
    bounds = interval_of_mean([run.win_rate for run in runs], [run.win_rate_ci for run in runs])
    margins: Array = np.abs(np.array(bounds) - _win_rates(runs).mean())
    return margins


def _around(figure: float, margins: Array, least: float) -> Interval:
    return max(float(figure - margins[0]), least), min(float(figure + margins[1]), 1.0)
