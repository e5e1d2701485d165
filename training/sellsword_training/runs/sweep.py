"""`sweep`: a run for each combination of settings."""

from __future__ import annotations

import itertools
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from stable_baselines3.common.type_aliases import MaybeCallback

from sellsword.support.checks import InputError, integer, is_list
from sellsword.support.files import PathLike, as_path, exists
from sellsword.support.keywords import listing_keywords
from sellsword.support.machine import available_cores, memory_limit
from sellsword.support.wording import joined
from sellsword_training.cluster import connected
from sellsword_training.distributed.torchrun import refuse_torchrun
from sellsword_training.ppo.building import find_device
from sellsword_training.recipes.combinations import MAX_RUNS, combinations, varied
from sellsword_training.recipes.recipe import Recipe
from sellsword_training.recipes.request import RecipeLike, Request, read_request
from sellsword_training.recipes.resolve import resolve
from sellsword_training.recipes.setting_names import Settings
from sellsword_training.runs import memory
from sellsword_training.runs.job import (
    Job,
    OnEvaluation,
    Stored,
    as_stored_run,
    make_job,
    read_stored,
)
from sellsword_training.runs.launch import run_in_processes
from sellsword_training.runs.on_ray import run_on_cluster
from sellsword_training.runs.running import how_to_resume
from sellsword_training.runs.stopping import Interrupted, deadline_after
from sellsword_training.runs.train import folder_to_start_or_resume
from sellsword_training.storage.manifest import Manifest
from sellsword_training.storage.run_folder import RunFolder, default_folder
from sellsword_training.storage.sweep_folder import SweepFolder
from sellsword_training.studies.run import Run


@listing_keywords(Settings)
def sweep(
    config: RecipeLike,
    out: PathLike | None = None,
    resume: bool = False,
    quiet: bool = False,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    processes: int | None = None,
    callback: MaybeCallback = None,
    accept_changes: bool = False,
    on_evaluation: OnEvaluation | None = None,
    start_or_resume: bool = False,
    max_minutes: float | None = None,
    **settings: Unpack[Settings],
) -> dict[str, Run]:
    """Like `train`, with lists such as `seed=[0, 1, 2]`. Returns the runs by the names of their subfolders.

    They share this machine's cores, `processes` at a time, or the cluster at the address `ray`. If one fails
    the others still finish, and its error is raised then. With `resume`, `config` may be the sweep's folder.
    A run that is added then has the settings of the others. Each run gets a copy of `callback` and `on_evaluation`.
    `max_minutes` is for the whole sweep.
    """
    refuse_torchrun("a sweep")
    deadline = deadline_after(max_minutes)
    if start_or_resume:
        resume = SweepFolder(folder_to_start_or_resume(out, resume)).holds_a_sweep()
        accept_changes &= resume
    folder, jobs = _plan(config, out, resume, {**(overrides or {}), **settings}, callback, accept_changes)
    jobs = [job.steered(on_evaluation, deadline) for job in jobs]
    if processes is not None:
        processes = integer(processes, "processes", 1, MAX_RUNS)
    if ray is None:
        processes = _processes_that_fit(jobs, processes)
    elif processes is not None:
        warnings.warn("processes has no effect with ray: the cluster decides what runs at once", stacklevel=2)
    for job in jobs:
        job.give_notice(quiet)
    by_name = {job.folder.path.name: job for job in jobs}
    try:
        with nullcontext() if ray is None else connected(ray):  # A wrong address must leave no folder behind.
            folder.add(
                {name: job.recipe.plain() for name, job in by_name.items()},
                {name: job.manifest for name, job in by_name.items()},
            )
            outcomes = run_in_processes(processes or 1, jobs) if ray is None else run_on_cluster(ray, jobs)
            with closing(outcomes):
                runs = _gather(outcomes, list(by_name), folder.path, quiet)
    except KeyboardInterrupt:
        raise Interrupted(f"Stopped. To go on: {how_to_resume(folder.path, jobs)}") from None
    return {name: runs[name] for name in by_name}


def is_sweep(config: str, changes: Mapping[str, Any]) -> bool:
    if SweepFolder(config).holds_a_sweep():
        return True
    is_one_run = RunFolder(config).holds_a_run() or not any(map(is_list, changes.values()))
    return not is_one_run and bool(varied(read_request(config, changes)))


def _plan(
    config: RecipeLike,
    out: PathLike | None,
    resume: bool,
    changes: Mapping[str, Any],
    callback: MaybeCallback,
    accept_changes: bool,
) -> tuple[SweepFolder, list[Job]]:
    """Whatever can be refused is refused here, before any run starts."""
    own = (
        SweepFolder(config)
        if isinstance(config, str | os.PathLike) and SweepFolder(config).holds_a_sweep()
        else None
    )
    if own and out is not None and as_path(out).resolve() != own.path.resolve():
        raise InputError(f"the sweep in {own} goes on in that folder: leave out --out")
    request = replace(read_request(None if own else config, changes), defaults={"threads": 1})
    folder = own or SweepFolder(default_folder(request.title, resume) if out is None else out)
    folder.check_usable(resume)
    earlier = _stored_runs(folder) if resume else {}
    first = next((run.recipe for run in earlier.values()), None)
    wanted = (
        {name: {} for name in earlier} if own and not varied(request, first) else combinations(request, first)
    )

    jobs = []
    for name, values in wanted.items():
        run = RunFolder(folder.path / name)
        asked = replace(request, changes={**request.changes, **values})
        if stored := earlier.get(name) or read_stored(run):
            recipe, manifest = resolve(replace(asked, title=str(run)), stored.recipe), stored.manifest
        elif earlier:
            recipe, manifest = _added_run(name, request, values, folder, earlier)
        else:
            recipe, manifest = resolve(asked), None
        recipe = recipe.model_copy(update={"threads": recipe.threads or 1})  # The runs share the cores.
        jobs.append(make_job(recipe, run, exists(run.path), manifest, request.code, callback, accept_changes))
    return folder, jobs


def _added_run(
    name: str, request: Request, values: Mapping[str, Any], folder: SweepFolder, earlier: Mapping[str, Stored]
) -> tuple[Recipe, Manifest]:
    """It is the most similar stored run with its own `values`, whatever the recipe says today."""
    parts = {run: dict(part.partition("=")[::2] for part in run.split("+")) for run in (*earlier, name)}
    nearest = max(earlier, key=lambda run: len(parts[run].items() & parts[name].items()))
    if missing := parts[nearest].keys() - parts[name].keys():
        raise InputError(f"the runs of {folder} vary {joined(sorted(missing))}: give a list for that too")
    stored, manifest = earlier[nearest]
    shared = {key: value for key, value in request.changes.items() if key not in values}
    differing = {key: value for key, value in values.items() if parts[nearest].get(key) != parts[name][key]}
    # As when that run is resumed, a change that it can't take is refused, and a recipe that differs is reported.
    base = resolve(replace(request, title=str(folder), changes=shared), stored, free=values)
    recipe = resolve(Request(request.title, request.code, base=base.plain(), changes=differing))
    words = (
        manifest.baselines if recipe.pinned(stored).baselines == stored.baselines else recipe.named_baselines
    )
    return recipe.pinned(stored), manifest.model_copy(update={"baselines": words, "changes": ()})


def _processes_that_fit(jobs: Sequence[Job], asked: int | None) -> int:
    for device in {job.device for job in jobs}:
        find_device(device)
    needs = [memory.total_memory(job.recipe, job.num_workers) for job in jobs]
    largest = jobs[needs.index(max(needs))]
    memory.check_memory(largest.recipe, largest.num_workers)
    fit = sum(total <= memory_limit() for total in itertools.accumulate(sorted(needs, reverse=True)))
    if asked and min(asked, len(jobs)) > fit:
        raise InputError(f"the memory holds only {fit} of these runs at once: lower --processes")
    return asked or min(fit, available_cores() // max(job.num_workers * job.threads for job in jobs))


def _gather(
    outcomes: Iterable[tuple[int, Run | Exception]], names: Sequence[str], folder: Path, quiet: bool
) -> dict[str, Run]:
    def say(text: str) -> None:
        if not quiet:
            print(text, file=sys.stderr, flush=True)

    say(f"Training {len(names)} runs in {folder}")
    runs, errors = {}, []
    for number, outcome in outcomes:
        if isinstance(outcome, Exception):
            say(f"{names[number]} failed: {outcome}")
            outcome.add_note(f"In the run {names[number]}.")
            errors.append(outcome)
        else:
            say(f"{names[number]} {'finished' if outcome.is_finished else 'stopped'}")
            runs[names[number]] = outcome
    if errors:
        raise errors[0]
    return runs


def _stored_runs(folder: SweepFolder) -> dict[str, Stored]:
    listed = folder.listed()
    return {
        name: read_stored(RunFolder(folder.path / name))
        or as_stored_run(settings, listed.manifests.get(name), folder.path / name)
        for name, settings in listed.runs.items()
    }
