"""`train`: from a request to one run, here, under torchrun or on a cluster."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack, cast

from stable_baselines3.common.type_aliases import MaybeCallback

from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, exists
from sellsword.support.keywords import listing_keywords
from sellsword_training.distributed.together import serve
from sellsword_training.distributed.torchrun import (
    refuse_torchrun,
    telling_the_other_workers,
    torchrun_launch,
    torchrun_workers,
)
from sellsword_training.recipes.request import RecipeLike, read_request
from sellsword_training.recipes.resolve import resolve
from sellsword_training.recipes.setting_names import Settings
from sellsword_training.runs.job import Job, OnEvaluation, make_job, read_stored
from sellsword_training.runs.on_ray import run_on_cluster
from sellsword_training.runs.running import run
from sellsword_training.runs.stopping import Interrupted, deadline_after
from sellsword_training.runs.updates import Stop
from sellsword_training.storage.run_folder import RunFolder, default_folder
from sellsword_training.studies.run import Run


@listing_keywords(Settings)
def train(
    config: RecipeLike,
    out: PathLike | None = None,
    resume: bool = False,
    quiet: bool = False,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    callback: MaybeCallback = None,
    accept_changes: bool = False,
    on_evaluation: OnEvaluation | None = None,
    start_or_resume: bool = False,
    max_minutes: float | None = None,
    **settings: Unpack[Settings],
) -> Run:
    """Train an agent. `config` is a recipe's name, file or settings, or with `resume` a run folder.

    `settings`, such as `seed=1`, replace the recipe's. `overrides` does the same for keys with dots in them.
    `network` and `algorithm` may be classes, and `opponents` agents in any form. `ray` is the address of a
    cluster to train on. A run is not resumed with code or agents that have changed, unless `accept_changes`.

    `callback` is one of SB3's, and `on_evaluation(steps, results)` gets the run's regular evaluations. If either
    returns False, the run is saved and ends. `start_or_resume` resumes if `out` holds a run, and else starts one.
    Within `max_minutes` the run saves and returns, and its `is_finished` says whether that was enough.
    """
    deadline, changes = deadline_after(max_minutes), {**(overrides or {}), **settings}
    if ray is not None:
        refuse_torchrun("a run on Ray")
    if (launch := torchrun_launch()) and launch.rank:  # The first worker makes the plan, and sends it.
        with torchrun_workers(launch) as workers:
            finished, stop = serve(workers)
        if stop == Stop.SIGNAL:
            raise Interrupted("Stopped and saved.")
        return cast(Run, finished)
    with telling_the_other_workers():
        if start_or_resume:
            resume = RunFolder(folder_to_start_or_resume(out, resume)).holds_a_run()
            accept_changes &= resume
        job = _plan(config, out, resume, changes, callback, ray is not None, accept_changes)
        job = job.steered(on_evaluation, deadline)
        if ray is None:
            return run(job, quiet)
    job.give_notice(quiet)
    [(_, outcome)] = run_on_cluster(ray, [job])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def folder_to_start_or_resume(out: PathLike | None, resume: bool) -> PathLike:
    if resume:
        raise InputError("give --resume or --start-or-resume, not both")
    if out is None:
        raise InputError("--start-or-resume needs --out, so that the same command always means the same run")
    return out


def _plan(
    config: RecipeLike,
    out: PathLike | None,
    resume: bool,
    changes: Mapping[str, Any],
    callback: MaybeCallback,
    shares_a_machine: bool,
    accept_changes: bool = False,
) -> Job:
    is_the_run = resume and isinstance(config, str | os.PathLike) and exists(RunFolder(config).config)
    request = read_request(None if is_the_run else config, changes)
    if is_the_run:
        folder = RunFolder(cast(PathLike, config))
        if out is not None and as_path(out).resolve() != folder.path.resolve():
            raise InputError(f"the run in {folder} goes on in that folder: leave out --out")
        folder.check_usable(resume)
    else:
        folder = RunFolder(default_folder(request.title, resume) if out is None else out)
    stored, manifest = (resume and read_stored(folder)) or (None, None)
    recipe = resolve(replace(request, title=str(folder)) if stored else request, stored)
    if shares_a_machine and not (recipe.threads or (manifest and manifest.default_threads)):
        recipe = recipe.model_copy(update={"threads": 1})
    return make_job(recipe, folder, resume, manifest, request.code, callback, accept_changes)
