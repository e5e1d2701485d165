"""`sweep`: a run for each combination of settings."""

import inspect
import itertools
import math
import re
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from stable_baselines3.common.type_aliases import MaybeCallback
from torch import nn

from sellsword.support.checks import InputError, Model, between, check_format, integer, is_list, takes_a_list
from sellsword.support.files import PathLike, as_path, check_writable, exists, read_json, write_json
from sellsword.support.machine import available_cores
from sellsword_training.cluster import connected
from sellsword_training.ppo.building import find_device
from sellsword_training.ppo.plan import new_recipe, read_request
from sellsword_training.recipes.recipe import Recipe, RecipeLike, game_of
from sellsword_training.recipes.user_code import OwnCode
from sellsword_training.runs import memory
from sellsword_training.runs.job import (
    Job,
    Loaded,
    Run,
    Stored,
    as_stored_run,
    make_job,
    read_stored,
    resumed_recipe,
)
from sellsword_training.runs.launch import run_in_processes, run_on_cluster
from sellsword_training.runs.train import Interrupted, holds, how_to_resume, run
from sellsword_training.storage.run_folder import CONFIG, Manifest, default_folder

FORMAT = 2
SWEEP = "sweep.json"
MAX_RUNS = 1000


class SweepFile(Model):
    """The recipe and the manifest of each run, which a run that has not begun has nowhere else."""

    format: Annotated[int, between(1, FORMAT)] = FORMAT
    runs: dict[Annotated[str, Field(pattern=r"^\w[\w.=+-]*$")], dict[str, Any]] = Field(min_length=1)
    manifests: dict[str, Manifest] = Field(default_factory=dict)


def sweep(
    config: RecipeLike,
    out: PathLike | None = None,
    resume: bool = False,
    quiet: bool = False,
    overrides: Mapping[str, Any] | None = None,
    ray: str | None = None,
    processes: int | None = None,
    callback: MaybeCallback = None,
    **settings: Any,
) -> dict[str, Run]:
    """Like `train`, with lists such as `seed=[0, 1, 2]`. Returns the runs by the names of their subfolders.

    They share this machine's cores, `processes` at a time, or the cluster at the address `ray`. If one fails
    the others still finish, and its error is raised then. With `resume`, `config` may be the sweep's folder.
    Each run gets a copy of `callback`.
    """
    folder, jobs = _plan(config, out, resume, {**(overrides or {}), **settings}, callback)
    if processes is not None:
        processes = integer(processes, "processes", 1, MAX_RUNS)
    if ray is None:
        processes = _processes_that_fit(jobs, processes)
    elif processes is not None:
        warnings.warn("processes has no effect with ray: the cluster decides what runs at once", stacklevel=2)
    names = [job.folder.name for job in jobs]
    try:
        with nullcontext() if ray is None else connected(ray):  # A wrong address must leave no folder behind.
            _write_sweep(folder, jobs)
            outcomes = (
                run_in_processes(processes or 1, jobs, run) if ray is None else run_on_cluster(ray, jobs, run)
            )
            with closing(outcomes):
                runs = _gather(outcomes, names, folder, quiet)
    except KeyboardInterrupt:
        raise Interrupted(f"Stopped. To go on: {how_to_resume(folder, jobs)}") from None
    return {name: runs[name] for name in names}


def is_sweep(config: RecipeLike, changes: Mapping[str, Any]) -> bool:
    if holds(config, SWEEP):
        return True
    if holds(config, CONFIG) or not any(map(is_list, changes.values())):
        return False
    _, written, changes = read_request(config, changes, code := OwnCode())
    return bool(varied(written, changes, code))


def varied(
    written: Mapping[str, Any], changes: Mapping[str, Any], code: OwnCode, like: Recipe | None = None
) -> list[str]:
    """The changes that give a list for a setting of one value, or a list of lists for a setting that is a list."""
    spec = game_of({**written, **changes}, like)
    options = spec.options.model_fields if spec else {}

    def varies(key: str, values: Any) -> bool:
        field = options.get(key.removeprefix("options.")) or Recipe.model_fields.get(key)
        if not is_list(values) or not (field or key.startswith("network_options.")):
            return False
        is_a_list = (
            takes_a_list(field.annotation) if field else _is_list_option({**written, **changes}, key, code)
        )
        return not is_a_list or (len(values) > 0 and all(map(is_list, values)))

    return [key for key, values in changes.items() if varies(key, values)]


def _is_list_option(settings: Mapping[str, Any], key: str, code: OwnCode) -> bool:
    """By the annotation or the default that a user's network has for it."""
    names = settings.get("network") or []
    for name in names if is_list(names) else [names]:
        parameters = inspect.signature(code.subclass(str(name), nn.Module, "network")).parameters
        own = parameters.get(key.removeprefix("network_options."))
        if own and (is_list(own.default) or re.search("list|tuple|sequence", str(own.annotation).lower())):
            return True
    return False


def combinations(
    written: Mapping[str, Any], changes: Mapping[str, Any], code: OwnCode, like: Recipe | None = None
) -> dict[str, dict[str, Any]]:
    """Each run's changes, by the name of its folder, such as `seed=0+entropy=0.1`."""
    keys = varied(written, changes, code, like)
    if not keys:
        raise InputError("a sweep needs a list of values for some setting, as in seed=[0, 1, 2]")
    if not 1 <= (size := math.prod(len(changes[key]) for key in keys)) <= MAX_RUNS:
        raise InputError(f"a sweep has 1 to {MAX_RUNS:,} runs, and {', '.join(keys)} would give {size:,}")
    runs = {}
    for values in itertools.product(*(changes[key] for key in keys)):
        own = dict(zip(keys, values, strict=True))
        name = "+".join(f"{key}={_as_word(value)}" for key, value in own.items())
        if name in runs:
            raise InputError(f"the sweep has {name} twice")
        runs[name] = {**changes, **own}
    return runs


def _as_word(value: object) -> str:
    return re.sub(r"[^\w.-]+", "_", str(value)).strip("_")


def _plan(
    config: RecipeLike,
    out: PathLike | None,
    resume: bool,
    changes: Mapping[str, Any],
    callback: MaybeCallback,
) -> tuple[Path, list[Job]]:
    """Whatever can be refused is refused here, before any run starts."""
    title, written, code = "", None, OwnCode()
    if not isinstance(config, Mapping) and holds(config, SWEEP):
        folder, changes = as_path(config), code.name_objects(changes)
        if out is not None and as_path(out).resolve() != folder.resolve():
            raise InputError(f"the sweep in {folder} goes on in that folder: leave out --out")
    else:
        title, written, changes = read_request(config, changes, code)
        folder, written = (
            default_folder(title, resume) if out is None else as_path(out),
            {"threads": 1, **written},
        )
    _check_usable(folder, resume)
    earlier = _stored_runs(folder) if resume else {}
    # A run that is added to a sweep plays the same versions and files as those in it.
    like, siblings = next(iter(earlier.values()), (None, Manifest()))
    wanted = (
        dict.fromkeys(earlier, changes) if written is None else combinations(written, changes, code, like)
    )
    jobs, loaded = [], Loaded()
    for name, own in wanted.items():
        if stored := earlier.get(name) or read_stored(folder / name):
            recipe, manifest = resumed_recipe(stored, written, own, folder / name, code), stored.manifest
        else:
            recipe = new_recipe(written or {}, own, title, code, like)
            words = (
                siblings.baselines if like and like.baselines == recipe.baselines else recipe.named_baselines
            )
            manifest = Manifest(sources=siblings.sources, baselines=words)
        recipe = recipe.model_copy(update={"threads": recipe.threads or 1})  # The runs share the cores.
        jobs.append(make_job(recipe, folder / name, exists(folder / name), manifest, code, callback, loaded))
    return folder, jobs


def _processes_that_fit(jobs: Sequence[Job], asked: int | None) -> int:
    for device in {job.device for job in jobs}:
        find_device(device)
    needs = [sum(memory.memory_needed(job.recipe).values()) + memory.PROCESS_BYTES for job in jobs]
    memory.check_memory(jobs[needs.index(max(needs))].recipe)
    fit = sum(total <= memory.memory_limit() for total in itertools.accumulate(sorted(needs, reverse=True)))
    if asked and min(asked, len(jobs)) > fit:
        raise InputError(f"the memory holds only {fit} of these runs at once: lower --processes")
    return asked or min(fit, available_cores() // max(job.threads for job in jobs))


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
            say(f"{names[number]} finished")
            runs[names[number]] = outcome
    if errors:
        raise errors[0]
    return runs


def _check_usable(folder: Path, resume: bool) -> None:
    if holds(folder, SWEEP):
        if not resume:
            raise InputError(f"{folder} already holds a sweep: go on with --resume, or choose another --out")
    elif resume:
        raise InputError(f"there is no sweep to resume in {folder}")
    elif exists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use, and not by a sweep: choose an empty or new folder for --out")
    check_writable(folder)


def _read_sweep(folder: Path) -> SweepFile:
    data = read_json(folder / SWEEP, "sweep")
    check_format(data, f"sweep {folder}", FORMAT)
    return SweepFile.parse(data, f"sweep {folder}")


def _stored_runs(folder: Path) -> dict[str, Stored]:
    listed = _read_sweep(folder)
    return {
        name: read_stored(folder / name) or as_stored_run(settings, listed.manifests.get(name), folder / name)
        for name, settings in listed.runs.items()
    }


def _write_sweep(folder: Path, jobs: Sequence[Job]) -> None:
    runs = {job.folder.name: job.recipe.plain() for job in jobs}
    manifests = {job.folder.name: job.manifest for job in jobs}
    if holds(folder, SWEEP):
        earlier = _read_sweep(folder)
        runs, manifests = earlier.runs | runs, earlier.manifests | manifests
    write_json(folder / SWEEP, SweepFile(runs=runs, manifests=manifests).model_dump(mode="json"))
