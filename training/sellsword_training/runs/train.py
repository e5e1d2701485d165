"""`train`: a run from start to end, with its evaluations, saves and stops."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

from stable_baselines3.common.type_aliases import MaybeCallback

from sellsword.agents.loading import AgentLike, load_agent
from sellsword.agents.names import parse
from sellsword.support.checks import InputError
from sellsword.support.files import PathLike, as_path, exists
from sellsword.support.keywords import listing_keywords
from sellsword.support.shell import command_line
from sellsword_training.evaluation.evaluate import evaluate
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.ppo.algorithm import SelfPlayPPO, passes_a_multiple
from sellsword_training.ppo.building import find_device, seeded_torch
from sellsword_training.ppo.callbacks import StoppingLate
from sellsword_training.recipes.request import RecipeLike, read_request
from sellsword_training.recipes.resolve import resolve
from sellsword_training.recipes.setting_names import Settings
from sellsword_training.runs import memory
from sellsword_training.runs.job import Job, make_job, read_stored
from sellsword_training.runs.launch import handling, run_on_cluster
from sellsword_training.runs.monitor import Monitor
from sellsword_training.runs.saves import Saves
from sellsword_training.storage.log import WIN_RATE
from sellsword_training.storage.run_folder import RunFolder, default_folder
from sellsword_training.studies.run import Run

# Regular evaluations use other deals than the last one, which therefore chose nothing.
_REGULAR_SEED, _FINAL_SEED = 1, 0


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run, which was saved first."""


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
    **settings: Unpack[Settings],
) -> Run:
    """Train an agent. `config` is a recipe's name, file or settings, or with `resume` a run folder.

    `settings`, such as `seed=1`, replace the recipe's. `overrides` does the same for keys with dots in them.
    `network` and `algorithm` may be classes, and `opponents` agents in any form. `ray` is the address of a
    cluster to train on. If `callback`, one of SB3's, returns False, the run is saved and ends after that update.
    A run is not resumed with code or agents that have changed, unless `accept_changes` says that this is meant.
    """
    changes = {**(overrides or {}), **settings}
    job = _plan(config, out, resume, changes, callback, ray is not None, accept_changes)
    if ray is None:
        return run(job, quiet)
    [(_, outcome)] = run_on_cluster(ray, [job], run)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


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


def run(job: Job, quiet: bool = True, signals: Sequence[int] = (signal.SIGINT, signal.SIGTERM)) -> Run:
    """Each of `signals` stops the run after its update, with a save."""
    recipe, folder = job.recipe, job.folder
    device = find_device(job.device)
    memory.check_memory(recipe)
    with memory.explaining_lack_of_memory(recipe):
        # For a subclass's own layers. The network's get the seed itself.
        with seeded_torch(recipe.seed ^ 1, device):
            model = job.algorithm(job)
        model.agent()  # A network that can't be saved is refused before any file is written.
        with folder.claimed(job.resume):
            saves = Saves(job, model)
            saves.restore()
            if model.steps >= recipe.total_steps + recipe.tables:
                warnings.warn(
                    f"{folder} has already played {model.steps:,} steps, so it trains no further",
                    stacklevel=3,
                )
            folder.begin(recipe.plain(), saves.manifest())
            with (
                Monitor(folder, recipe.total_steps, model.steps, quiet) as monitor,
                _stopping_on(signals) as stop,
            ):
                monitor.say(f"Training {job.spec.id} on {model.device}, in {folder}")
                _learn(job, model, saves, monitor, stop)
            agent = load_agent(saves.agent_file, job.spec)
            agent.name = str((job.home or folder.path) / saves.agent_file.name)
            final = tuple(_evaluate(job, agent, recipe.final_eval_games, _FINAL_SEED).values())
            folder.write_results(final)
    return Run(folder.path, recipe, model.steps, round(saves.seconds, 2), final)


def _learn(job: Job, model: SelfPlayPPO, saves: Saves, monitor: Monitor, stop: threading.Event) -> None:
    recipe, callbacks = job.recipe, StoppingLate(list(job.callbacks))

    def win_rates() -> dict[str, float]:
        results = _evaluate(job, model.agent(), recipe.eval_games, _REGULAR_SEED)
        return {WIN_RATE + name: result.win_rate for name, result in results.items()}

    saves.save()
    started = time.perf_counter()
    if not model.steps and (first := win_rates()):
        saves.seconds = time.perf_counter() - started
        saves.note_update(monitor.log({"steps": 0, "seconds": round(saves.seconds, 2), **first}))
    before, started, last_save = model.steps, time.perf_counter(), time.monotonic()

    def after_update() -> bool:
        nonlocal before, started, last_save
        is_finished = model.steps >= recipe.total_steps
        figures = {
            "steps": model.steps,
            "steps_per_second": (model.steps - before) / (time.perf_counter() - started),
        }
        if passes_a_multiple(before, model.steps, recipe.eval_every) or is_finished:
            figures |= win_rates()
        saves.seconds += time.perf_counter() - started
        saves.note_update(monitor.log({**figures, "seconds": round(saves.seconds, 2)}))

        stopping = stop.is_set() or callbacks.has_asked
        if stopping or is_finished or time.monotonic() - last_save >= recipe.save_seconds:
            saves.save()
            last_save = time.monotonic()
        before, started = model.steps, time.perf_counter()
        return not stopping

    model.after_update = after_update
    model.set_logger(monitor.logger)
    model.learn(
        max(recipe.total_steps - model.steps, 0), callbacks, log_interval=None, reset_num_timesteps=False
    )
    if stop.is_set():
        remedy = how_to_resume(job.folder.path, [job])
        raise Interrupted(f"Stopped and saved at {model.steps:,} steps. To go on: {remedy}")


def how_to_resume(folder: Path, jobs: Sequence[Job]) -> str:
    for job in jobs:
        recipe = job.recipe
        names = [recipe.network, recipe.algorithm, recipe.teacher, *recipe.opponents, *recipe.named_baselines]
        if job.callbacks or any(parse(name).is_given for name in names if name):
            return "make the same call with resume=True"
    return command_line("sellsword", "train", folder, "--resume")


def _evaluate(job: Job, agent: AgentLike, games: int, seed: int) -> dict[str, Evaluation]:
    role = "teammates" if job.spec.cooperative else "against"
    common: dict[str, Any] = {"games": games, "seed": seed, "threads": job.threads, **job.recipe.options}
    return {
        name: evaluate(job.spec, agent, **{**common, role: others})
        for name, others in job.baselines.items()
        if games
    }


@contextmanager
def _stopping_on(signals: Sequence[int]) -> Iterator[threading.Event]:
    """The first signal asks for a stop after this update. Ctrl-C after that stops at once."""
    stop = threading.Event()

    def ask_to_stop(number: int, frame: object) -> None:
        if number == signal.SIGINT:
            if stop.is_set():
                raise KeyboardInterrupt
            with suppress(RuntimeError):  # The signal came in the midst of other output.
                print(
                    "Finishing this update, to save it. Ctrl-C again stops at once.",
                    file=sys.stderr,
                    flush=True,
                )
        stop.set()

    with handling(signals, ask_to_stop):
        yield stop
