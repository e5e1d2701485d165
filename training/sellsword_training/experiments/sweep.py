"""`sweep`: a run for each combination of settings."""

import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from sellsword.engine.threads import available_cores
from sellsword.support.checks import InputError, Model, between, check_format, integer
from sellsword.support.files import PathLike, as_path, read_json, write_json
from sellsword_training.cluster import connected
from sellsword_training.experiments.combinations import MAX_RUNS, SWEEP, combinations, holds
from sellsword_training.experiments.job import Job
from sellsword_training.experiments.planning import plan
from sellsword_training.experiments.processes import run_in_processes
from sellsword_training.experiments.remote import run_on_cluster
from sellsword_training.experiments.running import Interrupted, Run
from sellsword_training.recipe_files import RecipeLike, read_recipe
from sellsword_training.run_folder import default_folder

FORMAT = 1


class Manifest(Model):
    format: Annotated[int, between(1, FORMAT)] = FORMAT
    runs: dict[Annotated[str, Field(pattern=r"^\w[\w.=+-]*$")], dict[str, Any]] = Field(min_length=1)


def sweep(
    config: RecipeLike,
    out: PathLike | None = None,
    resume: bool = False,
    quiet: bool = False,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    processes: int | None = None,
    **settings: Any,
) -> dict[str, Run]:
    """Like `train`, with lists such as `seed=[0, 1, 2]`. Returns the runs by the names of their subfolders.

    They share this machine's cores, `processes` at a time, or the cluster at the address `ray`. If one fails
    the others still finish, and its error is raised then. With `resume`, `config` may be the sweep's folder.
    """
    folder, jobs = _plan_jobs(config, out, resume, {**(overrides or {}), **settings})
    if processes is None:
        processes = max(1, available_cores() // max(job.recipe.threads for job in jobs))
    processes = integer(processes, "processes", 1, MAX_RUNS)
    earlier = _read_manifest(folder).runs if resume else {}
    recipes = {job.folder.name: job.recipe.plain() for job in jobs}
    try:
        with nullcontext() if ray is None else connected(ray):  # A wrong address must leave no folder behind.
            write_json(folder / SWEEP, Manifest(runs=earlier | recipes).model_dump())
            finishing = run_in_processes(processes, jobs) if ray is None else run_on_cluster(ray, jobs)
            with closing(finishing):
                runs = _gather(finishing, list(recipes), folder, quiet)
    except KeyboardInterrupt:
        raise Interrupted(f"Stopped. To go on: sellsword train {shlex.quote(str(folder))} --resume") from None
    return {name: runs[name] for name in recipes}


def _gather(
    finishing: Iterable[tuple[int, Run | Exception]], names: Sequence[str], folder: Path, quiet: bool
) -> dict[str, Run]:
    def say(text: str) -> None:
        if not quiet:
            print(text, file=sys.stderr, flush=True)

    say(f"Training {len(names)} runs in {folder}")
    runs, errors = {}, []
    for number, outcome in finishing:
        if isinstance(outcome, Exception):
            say(f"{names[number]} failed: {outcome}")
            outcome.add_note(f"In the run {names[number]}.")
            errors.append(outcome)
        else:
            say(f"{names[number]} finished")
            runs[names[number]] = outcome
    if errors:
        raise errors[0]
    return runs


def _plan_jobs(
    config: RecipeLike, out: PathLike | None, resume: bool, changes: Mapping[str, Any]
) -> tuple[Path, list[Job]]:
    """Whatever can be refused is refused here, before any run starts."""
    if not isinstance(config, Mapping) and holds(config, SWEEP):
        folder = as_path(config)
        if out is not None and as_path(out).resolve() != folder.resolve():
            raise InputError(f"the sweep in {folder} goes on in that folder: leave out --out")
        wanted = {name: (recipe, changes) for name, recipe in _read_manifest(folder).runs.items()}
    else:
        title, written = read_recipe(config)
        folder = default_folder(title, resume) if out is None else as_path(out)
        wanted = {name: (written, own) for name, own in combinations(written, changes).items()}
    _check_usable(folder, resume)
    jobs = []
    for name, (written, own) in wanted.items():
        has_begun = (folder / name).exists()
        jobs.append(Job.of(*plan({"threads": 1, **written}, folder / name, has_begun, own), has_begun))
    return folder, jobs


def _check_usable(folder: Path, resume: bool) -> None:
    if holds(folder, SWEEP):
        if not resume:
            raise InputError(f"{folder} already holds a sweep: go on with --resume, or choose another --out")
    elif resume:
        raise InputError(f"there is no sweep to resume in {folder}")
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use, and not by a sweep: choose an empty or new folder for --out")


def _read_manifest(folder: Path) -> Manifest:
    data = read_json(folder / SWEEP, "sweep")
    check_format(data, f"sweep {folder}", FORMAT)
    return Manifest.parse(data, f"sweep {folder}")
